import { createMigrator, FluensMigration } from "@fluens/migrations";
import { sqlite, sqliteDialect } from "@fluens/migrations-sqlite";
import { parseSync } from "@swc/core";
import { packages } from "./sources";

// Users' code depends on these names. Adding one is a promise, and removing one is a breaking change.
const PROMISED: Record<string, { values: string; types: string }> = {
  "@fluens/migrations": {
    values: `createMigrator DataLossError defineConfig FluensError FluensMigration lintMigrations MigrationFailedError
      mintSeq SchemaVerificationError scriptMigrations sql SystemMethods`,
    types: `AddedColumn AlteredColumn AlterTableBuilder AttemptOutcome Background BackgroundDetails BackgroundMigration
      BackgroundState BackgroundStatus BackgroundTuning BaselineResult BatchContext BatchRecord ClaimOptions
      ColumnOptions ColumnReference ColumnType ColumnTypes CreateTableBuilder DatabaseName Dialect DownOptions
      ExistenceTarget FluensErrorCode IdentityOptions IndexMethod IndexOptions InspectOptions KeyValue
      LintFinding LintNote LintOptions LintReport Logger LogMessage LongWorkOptions MessagingOptions
      MigrationClass MigrationConventions MigrationInfo MigrationsOption MigrationState MigrationStatus
      Migrator MigratorOptions NewColumn ObjectName OutboxMessage PartitionClaim PartitionState
      PartitionStore PartitionTransaction Provider ProviderConventions Quarantine QuarantinedItem
      Recording ReferentialRule ReferentialRules Reshaping RowPatch RowValues ScriptOptions ScriptRange
      SqlExpression SqlSource SystemMethod TableChanges TableColumns TakeOverOptions UpOptions Value
      VerificationProblem VerifyOptions VerifyResult Version WorkerSettings WorkEvent WorkOptions WorkSummary`,
  },
  "@fluens/migrations/provider": {
    values: `addColumnType alterTableSql bareConnectionString BlockedError brokenTransaction clauses
      connectionFailed constraintSql createKnex createTableSql
      defaultName deleteSql describeBlocker describeOperation displayName driverError enclosedSql
      ENUM_CHECK_SUFFIX enumCheckName enumChecks expressionSql FluensError foreignType identifierList
      indexKeysSql insertBatchSql insertSql isLongerForm isSqlExpression knexOver knexTableName leftOpen
      lendKnex limitedPrecision mentionFinder messageOf nameKey partsOfTable rowBatches selectSql
      sequenceClauses sizedType sqlExpression sqlTokens standardSql StatementError tableConstraints
      TEMPLATE_LIFETIME_MS terminateSql toScalar TRANSACTION_OPT_OUT unquoted unsupported updateSql valueSql wholeMs
      writeBackLists`,
    types: `AddColumn AlterColumn BatchAccess Catalog CellWriter CheckConstraint ColumnChange ColumnDefinition
      ColumnModel ColumnType Commit Constraint ConstraintModel Copy CreateIndex CreateSequence CreateTable
      CreateView Definition DeleteRows Dialect DropIndex ExistenceTarget Fault ForeignKeyConstraint
      GeneratedOperation Hazard Identity IndexDefinition IndexKey IndexKeyModel IndexModel InsertRows Inventory
      Key KeyConstraint KeyOperators KeyQueue KeyUsage LintFault ObjectName Observation OnlineAccess Operation OperationOf
      Phase Piece PresentTarget Procedure Provider ProviderConventions PulledColumn PulledIndex Reading
      ReferentialRule Rehearsal Release Row RowFilter RowTypes Scalar SchemaModel SchemaSoFar ScratchDatabase
      ScriptSyntax Select SequenceModel SequenceOptions Session Shadow SimpleTypeKind SizedType SqlExpression
      SqlPair SqlReader SqlSyntax Statement StringType SystemMethod TableModel TableOperation Template TextRow
      Tracked TransactionLimits UpdateRows Value ValueType ViewModel WriteBack`,
  },
  "@fluens/migrations/testing": {
    values: `checkReversibility createTestDatabase`,
    types: `ReversibilityOptions ReversibilityReport TestDatabase TestDatabaseOptions TestOptions`,
  },
  "@fluens/migrations/contract": {
    values: `contract FEATURES`,
    types: `Behaviour Feature Harness`,
  },
  "@fluens/migrations-postgres": {
    values: `pglite postgres postgresDialect`,
    types: `PGliteDatabase PostgresTarget`,
  },
  "@fluens/migrations-sqlite": {
    values: `sqlite sqliteDialect`,
    types: `SqliteTarget`,
  },
  "@fluens/migrations-sqlserver": {
    values: `sqlserver sqlserverDialect`,
    types: `SqlServerConfig SqlServerTarget`,
  },
};

const words = (text: string) => text.split(/\s+/).filter(Boolean).sort();

const entries = packages.flatMap(({ name, manifest, read }) =>
  Object.entries(manifest.exports)
    .filter(([, file]) => file.startsWith("./dist/"))
    .map(([subpath, file]) => ({
      name: name + subpath.slice(1),
      source: read(file.replace("./dist/", "").replace(/js$/, "ts")),
    })),
);

/** An export that has no name, such as `export *`, stands in the list as its kind. */
function exportsOf(source: string) {
  return parseSync(source, { syntax: "typescript" }).body.flatMap((item) => {
    if (item.type === "ExportNamedDeclaration")
      return item.specifiers.map((each) =>
        each.type === "ExportSpecifier" ? (each.exported ?? each.orig).value : each.type,
      );
    if (item.type !== "ExportDeclaration") return item.type.includes("Export") ? [item.type] : [];
    const { declaration } = item;
    if (declaration.type === "VariableDeclaration")
      return declaration.declarations.map(({ id }) => (id.type === "Identifier" ? id.value : id.type));
    return ["identifier" in declaration ? declaration.identifier.value : declaration.id.value];
  });
}

function membersOf(object: object): string[] {
  if (object === Object.prototype) return [];
  const own = Object.getOwnPropertyNames(object).filter((name) => name !== "constructor");
  return [...own, ...membersOf(Object.getPrototypeOf(object))].sort();
}

test("the packages have the promised entry points, and no other", () => {
  expect(entries.map(({ name }) => name).sort()).toEqual(Object.keys(PROMISED).sort());
});

test.each(entries)("$name exports the promised values and types, and no other", ({ name, source }) => {
  const { values, types } = PROMISED[name]!;
  expect(Object.keys(require(name)).sort()).toEqual(words(values));
  expect(exportsOf(source).sort()).toEqual(words(`${values} ${types}`));
});

test("a migration inherits the promised members, so that any other name is free for its own use", () => {
  class Empty extends FluensMigration {
    up() {}
  }
  expect(membersOf(new Empty(sqliteDialect.conventions))).toEqual(
    words(`up conventions create alter delete rename insert update execute ifExists ifMissing ifDatabase allowBlocking
      backfill rebuild convertToBigint ensureFinished addMintSeqColumns addDeadLetterModuleNameColumn
      createMessagingTables deleteMessagingTables createOutboxTable deleteOutboxTable createOutboxDeliveryTable
      deleteOutboxDeliveryTable createInboxTable deleteInboxTable createIngressOutboxTable deleteIngressOutboxTable
      createDeadLettersTable deleteDeadLettersTable createSagaTable deleteSagaTable createHiLoSequence
      deleteHiLoSequence`),
  );
});

test("a migrator has the promised members, and no other", async () => {
  const migrator = createMigrator({ provider: sqlite(":memory:"), migrations: [] });
  expect(membersOf(migrator)).toEqual(
    words("up down status verify baseline sql repair background partitions umzug close"),
  );
  expect(membersOf(migrator.background)).toEqual(
    words("work list show pause resume abort retry set cleanup cutover get"),
  );
  expect(migrator.umzug).not.toHaveProperty("settings");
  await migrator.close();
});
