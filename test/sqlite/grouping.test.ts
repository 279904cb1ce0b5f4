import { sql, type FluensMigration, type MigrationFailedError } from "@fluens/migrations";
import { addTable, creating, failureOf, historyOf, migration, migratorOn } from "../runner/fixtures";
import { sqliteTarget } from "../support/targets/sqlite";

type Column = ReturnType<ReturnType<FluensMigration["create"]["column"]>["onTable"]>;

const adding = (version: number, finish: (column: Column) => unknown) =>
  migration(version, (m) => finish(m.create.column(`c${version}`).onTable("t1")));

test("migrations that share a commit leave what they leave one by one", async () => {
  const migrations = [
    creating(1),
    migration(2, (m) => m.insert.intoTable("t1").row({ id: 1 })),
    adding(3, (column) => column.asString(20).nullable().withColumnDescription("it's a note")),
    adding(4, (column) => column.asEnum(["a", "b"]).withDefaultValue("a").indexed()),
    adding(5, (column) => column.asInt32().setExistingRowsTo(5)),
    migration(6, (m) => m.execute.sql("DROP TABLE t1; CREATE TABLE t1 (id INT) STRICT; INSERT INTO t1 VALUES (2)")),
    adding(7, (column) => column.asInt32().withDefaultValue(7)),
    adding(8, (column) => column.asString(20).withDefaultValue(sql`upper('x')`)),
    adding(9, (column) => column.asDecimal().nullable()),
  ];
  for (const last of [5, 9]) {
    const [together, singly] = [await sqliteTarget.createDatabase(), await sqliteTarget.createDatabase()];
    await migratorOn(together, migrations).up({ to: last });
    for (let to = 1; to <= last; to++) await migratorOn(singly, migrations).up({ to });

    for (const query of ["SELECT sql FROM sqlite_master ORDER BY name", "SELECT * FROM t1"])
      expect(await together.query(query)).toEqual(await singly.query(query));
    expect(await historyOf(together)).toHaveLength(last);
  }
});

test("a column that the rows refuse fails its own migration, and those before it stay", async () => {
  const db = await sqliteTarget.createDatabase();
  const filled = migration(1, (m) => {
    addTable(m, "t1");
    m.insert.intoTable("t1").row({ id: 1 });
  });
  const migrations = [filled, adding(2, (c) => c.asInt32().nullable()), adding(3, (c) => c.asInt32()), creating(4)];

  expect((await failureOf<MigrationFailedError>(migratorOn(db, migrations).up())).migration.version).toBe(3n);
  expect(await historyOf(db)).toEqual([1, 2]);
  expect(await db.query("SELECT name FROM pragma_table_info('t1')")).toEqual([{ name: "id" }, { name: "c2" }]);
});
