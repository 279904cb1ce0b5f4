import type { Knex } from "knex";
import type { Operation, TableOperation } from "./operation";
import type { ObjectName, Row, SqlExpression } from "./values";

/** Tuning, which does not count in the checksum. */
export interface LongWorkOptions {
  /** Rows in a batch. By default the size follows the time that batches take. */
  readonly batchSize?: number | undefined;
  /** How many key ranges can be worked on at once; 8 by default. */
  readonly partitions?: number | undefined;
  /** How long each connection rests between its batches; 0 by default. */
  readonly intervalMs?: number | undefined;
  /** How often a failing batch is tried before its failing rows are sought; 3 by default. */
  readonly maxAttempts?: number | undefined;
  /** For `trackChanges()`: with "manual" there are no triggers, and the application calls `enqueue(keys)`. */
  readonly capture?: "triggers" | "manual" | undefined;
}

/** The limits of the numeric options, in a migration and from an operator alike. */
export const OPTION_RANGES: Record<
  Exclude<keyof LongWorkOptions, "capture">,
  readonly [least: number, most: number]
> = {
  batchSize: [1, 1_000_000],
  partitions: [1, 256],
  intervalMs: [0, 86_400_000],
  maxAttempts: [1, 100],
};

/** What `inBatches` receives. */
export interface BatchContext {
  /** Runs inside the batch's transaction. */
  readonly knex: Knex;
  /** A query over the batch's rows. Each read of this property gives a new one. */
  readonly batch: Knex.QueryBuilder;
}

export type RowChange =
  | { readonly kind: "set"; readonly set: Row }
  | { readonly kind: "transform"; readonly transform: (row: Record<string, unknown>) => unknown }
  | { readonly kind: "batches"; readonly run: (context: BatchContext) => unknown };

export interface Backfill {
  readonly kind: "backfill";
  readonly name: string;
  readonly table: ObjectName;
  readonly visits: "once" | "trackChanges";
  readonly change: RowChange;
  readonly where?: SqlExpression;
  readonly options: LongWorkOptions;
}

export interface Rebuild {
  readonly kind: "rebuild";
  readonly name: string;
  readonly table: ObjectName;
  readonly reshape: readonly TableOperation[];
  readonly change?: Exclude<RowChange, { readonly kind: "batches" }>;
  readonly options: LongWorkOptions;
}

/** Becomes a rebuild for each table that the database shows to be concerned. */
export interface ConvertToBigint {
  readonly kind: "convertToBigint";
  readonly name: string;
  readonly table: ObjectName;
  readonly column: string;
  readonly options: LongWorkOptions;
}

export interface EnsureFinished {
  readonly kind: "ensureFinished";
  readonly name: string;
}

/** The operations that the background engine carries out. */
export type LongWork = Backfill | Rebuild | ConvertToBigint | EnsureFinished;

const KINDS: ReadonlySet<string> = new Set<LongWork["kind"]>([
  "backfill",
  "rebuild",
  "convertToBigint",
  "ensureFinished",
]);

export function isLongWork(operation: { readonly kind: string }): operation is LongWork {
  return KINDS.has(operation.kind);
}

const BESIDE_REBUILDS: ReadonlySet<string> = new Set<Operation["kind"]>([
  "createTable",
  "describeTable",
  "backfill",
  "insertRows",
  "updateRows",
  "deleteRows",
]);

/** Whether an operation on a table must come after the cutover of that table's rebuild. */
export function endsRebuild({ kind }: Operation, isConversion: boolean): boolean {
  // Conversions of related tables take turns, so that declaring one does not make another visible.
  return kind === "convertToBigint" ? !isConversion : !BESIDE_REBUILDS.has(kind);
}
