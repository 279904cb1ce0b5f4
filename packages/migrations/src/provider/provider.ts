import type { Knex } from "knex";
import type { GeneratedOperation, Operation } from "../operations/operation";
import type { ObjectName } from "../operations/values";
import type { SchemaModel, TableModel } from "../schema/model";
import type { BatchAccess } from "./batch-access";
import type { Inventory } from "./inventory";
import type { OnlineAccess } from "./online-access";
import type { Dialect, Hazard } from "./dialect";
import type { ScratchDatabase, Template } from "./scratch";

/** A result row that no type parser has touched: every value is text, and booleans are "1" and "0". */
export type TextRow = Readonly<Record<string, string | null>>;

export type Release = () => Promise<void>;

/** What an operation works on, as the catalog has it before the earlier operations run. */
export interface PresentTarget {
  /** `undefined` if it is yet to be made, and so is `column`. */
  readonly table: ObjectName | undefined;
  readonly column: string | undefined;
  /** The type that an earlier operation gives the column, if one does. */
  readonly type?: string | undefined;
}

export interface KeyUsage {
  readonly table: ObjectName;
  readonly column: string;
  /** The latest number given out, as a share of the greatest that the column can hold. */
  readonly used: number;
}

/** SQL as the catalog spells it, and as a migration does. */
export interface SqlPair {
  readonly kind: "type" | "expression" | "query";
  readonly actual: string;
  readonly expected: string;
  /** For an expression: the columns that it may use, and the type that its value is stored as, if it is. */
  readonly columns?: readonly { readonly name: string; readonly type: string }[];
  readonly type?: string | undefined;
}

/** Reads what is in the database. Read access is enough. */
export interface Catalog {
  /** Where one of Fluens's own tables is or, if it is missing, where it is to be made. */
  locate(table: string): Promise<{ readonly table: ObjectName; readonly exists: boolean }>;
  /** One answer for each name, in order: `undefined` where there is no such table. */
  tables(names: readonly ObjectName[]): Promise<readonly (TableModel | undefined)[]>;
  /** Everything that users made, in every schema. Objects of the default schema have none in their names. Fluens's own tables may be left out, unless they are asked for. */
  schema(options?: { readonly withOwnTables?: boolean }): Promise<SchemaModel>;
  /** Whether the sides of each pair mean the same; `undefined` where that cannot be told. Absent where SQL is kept as written. */
  sameSql?(pairs: readonly SqlPair[]): Promise<readonly (boolean | undefined)[]>;
  /** What `fluens pull` writes: the schema with all that the model leaves out, and without Fluens's own objects. */
  inventory?(): Promise<Inventory>;
  /** Bytes on disk, with indexes and partitions; 0 for a missing table. Absent where size never changes the plan. */
  sizes?(names: readonly ObjectName[]): Promise<readonly number[]>;
  /** Like `Dialect.hazard`, with the database to ask. */
  hazard?(operation: GeneratedOperation, now: PresentTarget): Promise<Hazard | undefined>;
  /** How full each integer column is that the database numbers, or that refers to one. It scans no table. */
  keyUsage?(): Promise<readonly KeyUsage[]>;
}

/** One pinned connection. SQL text reaches the driver unchanged, and a failed statement rejects with a `StatementError`. */
export interface Session {
  readonly catalog: Catalog;
  /** Runs SQL, which may hold several statements. */
  execute(sql: string): Promise<void>;
  /** Runs one statement and returns its rows. */
  query(sql: string): Promise<readonly TextRow[]>;
  /**
   * Resolves only if the work was committed. Otherwise it rolls back and rejects. `operations` are all that the work
   * may carry out, for a database that must choose its settings before a transaction begins.
   */
  transaction<Result>(work: () => Promise<Result>, operations?: readonly Operation[]): Promise<Result>;
  /**
   * Runs `work`, which is one `transaction()` or statements outside any. Once its waits for locks add up to `ms`, or it
   * loses a deadlock, it rejects with a `BlockedError`. With `Infinity`, no timeout of the server cuts it short either.
   */
  withLockWaits?<Result>(ms: number, work: () => Promise<Result>): Promise<Result>;
  /** Commits several transactions at the cost of about one. On an error any number of the first ones may have committed. */
  commitEach?(transactions: readonly (readonly string[])[]): Promise<void>;
  /** Runs a user's SQL or code, and rejects if that ended or spoiled the transaction that was open around it. */
  guardTransaction(work: () => Promise<void>): Promise<void>;
  /** Runs `work`, then undoes the changes that it made to the connection's settings. */
  keepSettings(work: () => Promise<void>): Promise<void>;
  /** Lends a Knex that runs on this connection, inside its open transaction if there is one. */
  withKnex(work: (knex: Knex) => unknown): Promise<void>;
  /** For work in batches. It is loaded on first use. */
  batchAccess(): BatchAccess;
  /** Absent where a large table cannot be tracked or rebuilt. It is loaded on first use. */
  onlineAccess?(): OnlineAccess;
  /** Takes the one migration lock of the database if it is free. It is released when the process dies. */
  tryLock(): Promise<Release | undefined>;
  release(): Promise<void>;
}

/** A database that Fluens can migrate. Making one opens nothing. */
export interface Provider {
  readonly dialect: Dialect;
  /** How many sessions can be open at once, where there is a limit. Further ones wait. */
  readonly maxSessions?: number | undefined;
  /** Rejects with a `connection-failed` FluensError that holds no password. */
  connect(): Promise<Session>;
  /** A Knex on this database: the app's own if it gave one. For an embedded database it is the way in. */
  knex(): Knex;
  /** The name to hand to knex for a table in a schema: `orders.outbox`, or `orders_outbox` where there are no schemas. */
  tableName(table: string, schema?: string): string;
  /** For tests: a new database beside this one, which is a copy of the template, or else empty. */
  scratchDatabase?(template?: Template): Promise<ScratchDatabase>;
  /** Closes what the provider opened, and nothing that it was given. It opens again if it is used again. */
  close(): Promise<void>;
}
