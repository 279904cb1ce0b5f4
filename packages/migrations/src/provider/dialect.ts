import type { ProviderConventions } from "../operations/conventions";
import type { ColumnType, ExistenceTarget } from "../operations/definitions";
import type { GeneratedOperation } from "../operations/operation";
import type { ObjectName, SystemMethod, Value } from "../operations/values";
import type { Session } from "./provider";
import type { SchemaSoFar, SqlReader } from "./sql-reader";

/** A value as providers see it: JSON is already text. */
export type Scalar = null | boolean | number | bigint | string | Date | Uint8Array;

/** How a provider spells names and values. The shared SQL writers need nothing more. */
export interface SqlSyntax {
  /** Quotes one name. Throws for a name that the database would cut short. */
  identifier(name: string): string;
  objectName(name: ObjectName): string;
  literal(value: Scalar): string;
  system(method: SystemMethod): string;
}

/** Work that needs the live database to decide what to send. A script needs a rehearsal or a preview of it. */
export interface Procedure {
  readonly description: string;
  run(session: Session): Promise<void>;
  /** What it comes to on a table that Fluens has just made, where that is known without asking the database. */
  readonly onNewTable?: string | undefined;
  /** Finished lines of a script that do the same. It only reads `live`, on which the earlier steps have not run. */
  preview?(live: Session | undefined): Promise<readonly string[]>;
}

/** SQL for one round trip, with no closing semicolon, or a procedure. */
export type Statement = string | Procedure;

/** Statements that commit together, or each by itself. */
export interface Commit<Kind extends Statement = string> {
  readonly statements: readonly Kind[];
  /**
   * In a transaction they may take locks that stop the application, so they wait briefly and are tried again. Outside
   * one they must block nobody and be safe to run again, and they are never cut short.
   */
  readonly transactional: boolean;
}

/** A part of an online operation. */
export interface Phase extends Commit<Statement> {
  /**
   * Removes what the earlier phases did, and whatever part of this one has run. It is stored with the progress, must be
   * safe to run again, and lets the step be edited or reverted. Without it, the step can only be finished.
   */
  readonly undo?: readonly Commit[];
  /** For scripts: the strongest lock that it takes, and what that blocks. */
  readonly lock?: string;
}

/** Why an operation stops the application on a large table, in any form. Both are whole sentences. */
export interface Hazard {
  readonly reason: string;
  /** The safe way. */
  readonly remedy: string;
}

/** A scratch database with no rows, which keeps the statements that it is sent. */
export interface Rehearsal {
  readonly session: Session;
  /** Whether boolean SQL holds. The script will stop where the real database gives another answer. */
  decide(test: string): Promise<boolean>;
  /** The statements sent since the last call. */
  take(): readonly string[];
  close(): Promise<void>;
}

/** What a script needs to commit step by step, and to record its progress, as the runner does. */
export interface StepwiseSyntax {
  /** A condition that the client decides, around finished lines, which may commit. */
  branch(test: string, then: readonly string[], otherwise: readonly string[]): readonly string[];
  /** SQL for a JSON object as text: `journal`, with the `steps` of the column `progress` followed by these. */
  advance(journal: string, steps: string): string;
}

/** How a script for the database's own command-line client is written. */
export interface ScriptSyntax {
  /** Opens the script, and makes the client stop at the first error. */
  readonly preamble: string;
  readonly begin: string;
  readonly commit: string;
  /** Ends a statement or a batch. It may be raw SQL that ends in a semicolon or a comment. */
  terminate(statement: string): string;
  /** Statements that run `statements` only where the boolean SQL `test` holds. */
  when(test: string, statements: readonly string[]): readonly string[];
  readonly stepwise?: StepwiseSyntax;
  /** Present where a script is found by trying it, on the schema of `live` or on none. Procedures are then scripted too. */
  rehearse?(live: Session | undefined): Promise<Rehearsal>;
}

/** TypeScript source for the values of a column. */
export interface ValueType {
  /** What the driver returns. */
  readonly read: string;
  /** What it takes, where that is something else. */
  readonly write?: string;
}

/** How knex and the driver present a database. */
export interface RowTypes {
  tableName(table: string, schema?: string): string;
  /** `undefined` for a type that the provider does not know. */
  valueType(sqlType: string): ValueType | undefined;
}

/** The half of a provider that needs no connection. What it cannot do, it throws as an `unsupported` FluensError. */
export interface Dialect {
  readonly conventions: ProviderConventions;
  readonly syntax: SqlSyntax;
  readonly script: ScriptSyntax;
  /** The SQL type, spelled as introspection reports it. */
  columnType(type: ColumnType): string;
  /** A column's default, where its type decides how that is spelled. */
  defaultSql?(value: Value, type: string): string;
  /** Whether the rule RESTRICT is stored as NO ACTION. */
  readonly lacksRestrict?: boolean;
  /** Whether a unique index leaves out NULL keys by itself, so that the catalog omits such terms of its filter. */
  readonly filtersNullKeys?: boolean;
  /** Whether an index always keeps NULL below every value. */
  readonly sortsNullsLow?: boolean;
  /** Whether the second SQL type is the first or a longer form of it, so that running code sees no difference. */
  isLengthening(from: string, to: string): boolean;
  /** The plain form of an operation, which runs inside the migration's transaction. */
  statements(operation: GeneratedOperation): readonly Statement[];
  /** Refuses what only the operations of a migration together show that the database cannot do. */
  review?(operations: readonly GeneratedOperation[]): void;
  /** What only some servers can do. Each `test` is boolean SQL: unless it holds, `unmet` refuses the run before it starts. */
  requirements?(operation: GeneratedOperation): readonly { readonly test: string; readonly unmet: string }[];
  /** The form of an operation that does not block the application, where that takes several commits. */
  onlinePhases?(operation: GeneratedOperation): readonly Phase[] | undefined;
  /** Judged by the code alone. `oldType` is that of the column which is altered, where it is known. */
  hazard?(operation: GeneratedOperation, oldType: string | undefined): Hazard | undefined;
  /** For scripts: the strongest lock that the plain form takes, and what that blocks. */
  lockOf?(operation: GeneratedOperation): string;
  /** Keeps others out of a table until the transaction ends. Absent where a transaction locks the whole database. */
  lockTable?(table: ObjectName): string;
  /**
   * Present where a plain read may wait for a writer. Both queries give all columns: `settled` of the rows that nobody
   * is writing, and `latest` of at least the others, committed or not.
   */
  readPastWriters?(table: ObjectName): { readonly settled: string; readonly latest: string };
  /** Present where the linter can read raw SQL. */
  sqlReader?(schema: SchemaSoFar): Promise<SqlReader>;
  /** For `fluens types`. `rawSql` is that of the whole history, which may define types. */
  rowTypes?(rawSql: readonly string[]): RowTypes;
  /** Splits raw SQL into what is sent at once, leaving the text unchanged. */
  batches(sql: string): readonly string[];
  /** Boolean SQL that holds when the target exists, and never fails when it does not. */
  exists(target: ExistenceTarget): string;
}
