import type { ForeignKeyConstraint } from "../operations/definitions";
import type { TableOperation } from "../operations/operation";
import type { ObjectName, Row, Value } from "../operations/values";
import type { ColumnModel } from "../schema/model";
import type { Key, KeyOperators } from "./batch-access";

/** A table whose changes one job follows. */
export interface Tracked {
  /** Twelve hexadecimal digits that stand for the job in the names of what is made for it, all of which begin `fluens_`. */
  readonly id: string;
  /** The schema of Fluens's own tables. */
  readonly home: string | undefined;
  readonly table: ObjectName;
  /** It is the same array for all the batches of one claim, during which the shadow keeps its shape. */
  readonly key: readonly ColumnModel[];
  /** The job only reads the table, so it never calls `muted`, and nothing need let a write go uncaptured. */
  readonly onlyReads?: boolean;
  /** What `BatchAccess.keyOperators` says of the key. */
  readonly operators?: KeyOperators;
}

/** The keys of the rows that were written since they were last visited. A key stands in it once. */
export interface KeyQueue {
  /**
   * Makes the queue and, with `triggers`, what fills it on every insert, update and delete, with both keys where a key
   * changes. A write that commits after this transaction is captured. It may be called again.
   */
  create(triggers: boolean): Promise<void>;
  /** Whether the triggers are still as `create` left them, wherever the table keeps rows. If not, writes may be lost. */
  isCapturing(): Promise<boolean>;
  /** Where rows can join a table and fire no trigger, as those of an attached partition do. */
  readonly newcomers?: {
    /** Whether some may have, since `create` or the last `enqueue`. */
    exist(): Promise<boolean>;
    /** Inside a transaction: queues their keys, and keeps no writer waiting. It gives up, with false, at more than `most`. */
    enqueue(most?: number): Promise<boolean>;
  };
  /** Removes the triggers and the queue, if they are there. */
  drop(): Promise<void>;
  /** Runs work inside the open transaction whose own writes are not captured for this job. */
  muted<Result>(work: () => Promise<Result>): Promise<Result>;
  add(keys: readonly Key[]): Promise<void>;
  /**
   * Removes and returns the first keys in order, or `only` that one, passing over those that an open transaction has
   * written. What is read of their rows afterwards includes every write whose key was removed. With `lockRows`, the
   * table's rows are locked before their keys, and locked ones are passed over, so that no writer meets a deadlock.
   */
  take(options: { readonly limit: number; readonly lockRows: boolean; readonly only?: Key }): Promise<Key[]>;
  /** It stops counting at `most`. */
  count(most: number): Promise<number>;
  /** SQL that holds for the rows with these keys, in the table and in its shadow, and finds them by index. */
  among(keys: readonly Key[]): string;
  /** SQL that holds for the table's rows in which this column is not yet what setting it to `value` would make it. */
  differs(column: ColumnModel, value: Value): string;
  /** Makes writers wait until the open transaction ends. */
  holdWriters(): Promise<void>;
}

/** Rows to copy to the shadow, where none of them is yet. The table's rows are read, and never locked. */
export interface Copy {
  /** SQL over the table. */
  readonly where: string;
  /** New values by the shadow's column names. Expressions read the table's row. */
  readonly set?: Row | undefined;
  /** With these, only their rows are copied. `cells` are as the driver writes them; the other columns never leave the server. */
  readonly patches?: readonly { readonly key: Key; readonly cells: Readonly<Record<string, unknown>> }[] | undefined;
  /**
   * Also removes the shadow's rows whose keys are queued, as of the same moment as the table is read or later, so that a
   * unique value which has moved between rows is no violation.
   */
  readonly evictQueued?: boolean | undefined;
}

/** A second table, of the new shape, that takes the table's place. Unless it says otherwise, each call is inside a transaction. */
export interface Shadow {
  /** A sentence for each thing that could not be carried over, naming it. */
  obstacles(): Promise<string[]>;
  /** Changes when the table's columns, checks, keys or indexes do, or its capture does. What `swap` reads afresh does not count. */
  fingerprint(): Promise<string>;
  /** Makes it empty, with no foreign keys, no triggers and as few indexes as may be. A TRUNCATE of the table empties it too. */
  create(): Promise<void>;
  columns(): Promise<readonly ColumnModel[]>;
  /** Resolves to the number of rows. A value that does not fit its column is an error, as it is in a plain alteration. */
  copy(copy: Copy): Promise<number>;
  /** `where` comes from `KeyQueue.among`. */
  remove(where: string): Promise<void>;
  /** Builds one more index, the key's first, and evicts queued rows before a unique one. False once all are there and analysed. */
  buildNextIndex(): Promise<boolean>;
  /** Outside a transaction: whether a snapshot that is older than this call is still open. The function asks again. */
  olderSnapshots(): Promise<() => Promise<boolean>>;
  /** Outside a transaction: whether one of its rows whose key is not queued would violate this foreign key. */
  hasOrphans(reference: ForeignKeyConstraint): Promise<boolean>;
  /** The table's columns that foreign keys refer to, each with a table that has such a key. */
  referredColumns(): Promise<{ readonly column: string; readonly child: string }[]>;
  /**
   * Whether one of its rows whose key is not queued has another value in this column than the table's row, NULLs of the
   * table aside. `where` is SQL over the table. It may be called outside a transaction.
   */
  replacesValues(column: string, where: string): Promise<boolean>;
  /** Takes every lock that `swap` needs, on the table and on all that is related to it. */
  lock(): Promise<void>;
  /** Puts the shadow in the table's place, with all that the table had, and the table out of the way. It scans nothing. */
  swap(): Promise<void>;
  /** Checks the rows against the foreign keys that `swap` added unchecked. It blocks nobody, and may be called again. */
  validate(): Promise<void>;
  /** Removes the shadow or, after the swap, the old table, and whatever else is left of the job. It may be called again. */
  drop(): Promise<void>;
}

/** A table whose writers are to wait or, with `reshape`, that is to be swapped. */
export interface TableToLock {
  readonly table: ObjectName;
  readonly reshape?: readonly TableOperation[] | undefined;
}

/** What changing a table under load needs of a session. */
export interface OnlineAccess {
  queue(tracked: Tracked): KeyQueue;
  /** Inside a transaction: takes the locks that all of these need, in whatever order writers take them. */
  lockTogether?(tables: readonly TableToLock[]): Promise<void>;
  /** Where widening these integers to 64 bits changes no stored row: a function that does so, inside a transaction. */
  widenInPlace?(table: ObjectName, widening: readonly TableOperation[]): Promise<(() => Promise<void>) | undefined>;
  /** `reshape` adds, alters and drops columns, and adds constraints and indexes, all on `tracked.table`. */
  shadow(tracked: Tracked, reshape: readonly TableOperation[]): Shadow;
}
