// What migrations and hosts use. Each name here is a promise, and a test pins the list.

import type { ScriptOptions } from "./runner/script";
import type { LintOptions, LintReport } from "./tooling/lint/report";

// Writing a migration.
export { FluensMigration, type MigrationClass, type MigrationConventions } from "./dsl/migration";
export { sql, type SqlSource, SystemMethods } from "./dsl/sql";
export type { RowPatch } from "./dsl/backfill";
export type { ColumnReference, IdentityOptions } from "./dsl/column-options";
export type { DatabaseName, Recording } from "./dsl/dsl";
export type { IndexMethod } from "./dsl/indexes";
export type { RowValues } from "./dsl/rows";
export type { ProviderConventions } from "./operations/conventions";
export type { ColumnType, ExistenceTarget, ReferentialRule } from "./operations/definitions";
export type { BatchContext, LongWorkOptions } from "./operations/long-work";
export type { ObjectName, SqlExpression, SystemMethod, Value } from "./operations/values";

// The steps of a chain that a helper of one's own may take and return.
export type { AddedColumn, AlteredColumn, ColumnOptions, NewColumn } from "./dsl/column-options";
export type { ColumnTypes } from "./dsl/column-types";
export type { ReferentialRules } from "./dsl/foreign-keys";
export type { IndexOptions } from "./dsl/indexes";
export type { Reshaping } from "./dsl/rebuild";
export type { AlterTableBuilder, CreateTableBuilder, TableChanges, TableColumns } from "./dsl/table-builders";

// The host.
export { createMigrator } from "./runner/create-migrator";
export { defineConfig } from "./runner/options";
export { mintSeq } from "./tables/mint-seq";
export type { Dialect } from "./provider/dialect";
export type { Provider } from "./provider/provider";
export type {
  BaselineResult,
  MigrationInfo,
  MigrationState,
  MigrationStatus,
  Migrator,
  VerifyResult,
} from "./runner/migrator";
export type {
  DownOptions,
  InspectOptions,
  Logger,
  LogMessage,
  MessagingOptions,
  MigrationsOption,
  MigratorOptions,
  ScriptRange,
  TakeOverOptions,
  UpOptions,
  VerifyOptions,
  Version,
} from "./runner/options";

// Errors.
export { FluensError, type FluensErrorCode } from "./errors";
export {
  DataLossError,
  MigrationFailedError,
  SchemaVerificationError,
  type VerificationProblem,
} from "./runner/errors";

// Long work.
export type {
  Background,
  BackgroundDetails,
  BackgroundMigration,
  BackgroundState,
  BackgroundStatus,
  BackgroundTuning,
  BatchRecord,
  KeyValue,
  WorkerSettings,
  WorkEvent,
  WorkOptions,
  WorkSummary,
} from "./background/types";
export type {
  AttemptOutcome,
  ClaimOptions,
  OutboxMessage,
  PartitionClaim,
  PartitionState,
  PartitionStore,
  PartitionTransaction,
  Quarantine,
  QuarantinedItem,
} from "./partitions/types";

// What needs no database.
export type { LintFinding, LintNote } from "./tooling/lint/report";
export type { LintOptions, LintReport, ScriptOptions };

/** The migrations as a script for the database's own client, history rows included. It needs no database. */
export function scriptMigrations(options: ScriptOptions): Promise<string> {
  return (require("./runner/script") as typeof import("./runner/script")).scriptMigrations(options);
}

/** What would block the application or break running code, whatever the sizes of the tables. It needs no database. */
export function lintMigrations(options: LintOptions): Promise<LintReport> {
  return (require("./tooling/lint/lint") as typeof import("./tooling/lint/lint")).lintMigrations(options);
}
