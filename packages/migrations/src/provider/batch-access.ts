import type { Knex } from "knex";
import type { ObjectName, Row } from "../operations/values";
import type { ColumnModel } from "../schema/model";

/** Who is to blame for an error. */
export type Fault =
  /** The connection or the server went away, or cannot take work now (full disk, read-only standby). */
  | "connection"
  /** A lock wait, a deadlock or a serialisation failure. */
  | "conflict"
  /** A statement ran too long. */
  | "timeout"
  /** The statement would fail whatever the rows: a missing column, a syntax error, no permission. */
  | "statement"
  /** Anything else, the errors of users' code included. */
  | "row";

/** A row's key: the text of each of its columns, as `keyText` gives it. */
export type Key = readonly string[];

/** For each column of a key, a speller of its comparisons, where a plain `<`, `=` or `>` would not follow ORDER BY. */
export type KeyOperators = readonly (((operator: string) => string) | undefined)[];

/** Every part but `table` is SQL. */
export interface Select {
  readonly columns: string;
  readonly table: ObjectName;
  readonly where: string;
  readonly orderBy?: string;
  /** `limit` needs `orderBy`, and `offset` needs `limit`. */
  readonly limit?: number;
  readonly offset?: number;
  /** `update` keeps writers off the rows until the transaction ends. `peek` never waits, and may see what is uncommitted. */
  readonly lock?: "update" | "peek";
}

/** New values for the same columns of many rows. */
export interface WriteBack {
  readonly table: ObjectName;
  readonly key: readonly ColumnModel[];
  readonly columns: readonly ColumnModel[];
  /** `values` follow `columns`. They are what the driver reads and writes, with arrays and objects for JSON. */
  readonly rows: readonly { readonly key: Key; readonly values: readonly unknown[] }[];
  /** SQL that holds for all of these rows, and lets the server find them by a range of the key. */
  readonly within: string;
}

export interface TransactionLimits {
  /**
   * A client that has frozen or vanished loses its transaction after this long, though slow code in a live one does not.
   * A COMMIT with no reply for this long is given up, with its connection.
   */
  readonly idleMs: number;
  readonly statementMs?: number | undefined;
}

/** What work in batches needs of a session. The engine is written once, on this. */
export interface BatchAccess {
  /** SQL for the database's clock at this moment, in whole milliseconds since 1970. */
  readonly nowMs: string;
  /** Whether `(a, b) > (1, 2)` is understood, and uses the index. */
  readonly comparesRows: boolean;
  /** How long to stay away between batches, where a batch locks the whole database. */
  readonly restMs: number;
  /** SQL for a column's value as text that loses nothing, whatever the session's settings. */
  keyText(column: ColumnModel): string;
  /** SQL for the value that gave this text, comparable with the column through its index. */
  keyValue(column: ColumnModel, text: string): string;
  keyOperators?(key: readonly ColumnModel[]): Promise<KeyOperators>;
  /** What `keyText` would give for a value from the application, where that is not simply `String(value)`. */
  readonly keyTextOf?: (value: string | number | bigint) => string;
  select(query: Select): string;
  /** A query of knex over the rows for which the SQL `where` holds, whatever characters are in it. */
  query(knex: Knex, table: ObjectName, where: string): Knex.QueryBuilder;
  /** Runs one UPDATE or DELETE, and resolves to the number of rows that it matched. */
  change(sql: string): Promise<number>;
  /** Like the operation `updateRows` with an expression, and resolves to the number of rows. */
  update(table: ObjectName, set: Row, where: string): Promise<number>;
  /** Each row's values, in the order selected, as the driver gives them to an application but with no integer rounded. */
  read(sql: string): Promise<unknown[][]>;
  /** A value that does not fit its column is an error. */
  writeBack(writeBack: WriteBack): Promise<void>;
  /** Whether the table, with its indexes, takes at least this many bytes. It does not scan a large one. */
  isLarge(table: ObjectName, bytes: number): Promise<boolean>;
  /** Where there are roles: whether this one is denied SELECT on the table. */
  isUnreadable?(table: ObjectName): Promise<boolean>;
  /** About how many rows there are, and keys in order that cut them into at most `parts` even parts. It reads a sample. */
  survey(
    table: ObjectName,
    key: readonly ColumnModel[],
    parts: number,
  ): Promise<{ readonly rows: number; readonly cuts: readonly Key[] }>;
  /** `Session.transaction`, within limits. */
  transaction<Result>(limits: TransactionLimits, work: () => Promise<Result>): Promise<Result>;
  /** Where the server cannot end an idle transaction by itself: ends those that have held a lock on this table too long. */
  evictIdle?(table: ObjectName, idleMs: number): Promise<void>;
  /** How far the slowest replica is behind; 0 where there is none, or the role may not see. */
  replicationLagMs(): Promise<number>;
  /** For an error that work on this session has just met. */
  faultOf(error: unknown): Fault;
}
