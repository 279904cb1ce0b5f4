// What a provider package builds on. Each name here is a promise, and a test pins the list.

// What a provider implements.
export type { ProviderConventions } from "../operations/conventions";
export type { BatchAccess, Fault, Key, KeyOperators, Select, TransactionLimits, WriteBack } from "./batch-access";
export type {
  Commit,
  Dialect,
  Hazard,
  Phase,
  Procedure,
  Rehearsal,
  RowTypes,
  Scalar,
  ScriptSyntax,
  SqlSyntax,
  Statement,
  ValueType,
} from "./dialect";
export type { Definition, Inventory, Piece, PulledColumn, PulledIndex } from "./inventory";
export type { Copy, KeyQueue, OnlineAccess, Shadow, Tracked } from "./online-access";
export type { Catalog, KeyUsage, PresentTarget, Provider, Release, Session, SqlPair, TextRow } from "./provider";
export { type ScratchDatabase, type Template, TEMPLATE_LIFETIME_MS } from "./scratch";
export type { LintFault, Observation, Reading, SchemaSoFar, SqlReader } from "./sql-reader";
export { addColumnType } from "../dsl/column-types";

// The operations that it is given.
export type {
  CheckConstraint,
  ColumnChange,
  ColumnDefinition,
  ColumnType,
  Constraint,
  ExistenceTarget,
  ForeignKeyConstraint,
  Identity,
  IndexDefinition,
  IndexKey,
  KeyConstraint,
  ReferentialRule,
  SequenceOptions,
  SimpleTypeKind,
  StringType,
} from "../operations/definitions";
export type {
  AddColumn,
  AlterColumn,
  CreateIndex,
  CreateSequence,
  CreateTable,
  CreateView,
  DeleteRows,
  DropIndex,
  GeneratedOperation,
  InsertRows,
  Operation,
  OperationOf,
  RowFilter,
  TableOperation,
  UpdateRows,
} from "../operations/operation";
export type { ObjectName, Row, SqlExpression, SystemMethod, Value } from "../operations/values";
export { describeOperation } from "../operations/describe";
export { defaultName, ENUM_CHECK_SUFFIX, enumCheckName } from "../operations/names";
export { displayName, isSqlExpression, nameKey, sqlExpression } from "../operations/values";

// The schema that it reports.
export type {
  ColumnModel,
  ConstraintModel,
  IndexKeyModel,
  IndexModel,
  SchemaModel,
  SequenceModel,
  TableModel,
  ViewModel,
} from "../schema/model";
export { mentionFinder, partsOfTable } from "./inventory";

// Its errors.
export { FluensError, messageOf } from "../errors";
export { BlockedError, describeBlocker } from "./blocked-error";
export {
  brokenTransaction,
  connectionFailed,
  foreignType,
  leftOpen,
  limitedPrecision,
  TRANSACTION_OPT_OUT,
  unsupported,
} from "./provider-errors";
export { driverError, StatementError } from "./statement-error";

// Its connection strings and timeouts.
export { wholeMs } from "../limits";
export { bareConnectionString, unquoted } from "./connection-text";

// Knex on its connections.
export { createKnex, knexOver, knexTableName, lendKnex } from "./pinned-knex";

// The SQL that databases share.
export { selectSql, writeBackLists } from "./sql-batches";
export { constraintSql, enumChecks, tableConstraints } from "./sql-constraints";
export { type CellWriter, deleteSql, insertBatchSql, insertSql, rowBatches, updateSql } from "./sql-rows";
export {
  alterTableSql,
  clauses,
  createTableSql,
  indexKeysSql,
  sequenceClauses,
  standardSql,
  terminateSql,
} from "./sql-statements";
export { sqlTokens } from "./sql-tokens";
export { isLongerForm, type SizedType, sizedType } from "./sql-types";
export { enclosedSql, expressionSql, identifierList, toScalar, valueSql } from "./sql-values";
