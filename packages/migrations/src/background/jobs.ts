import { FluensError } from "../errors";
import type { TableOperation } from "../operations/operation";
import { nameKey, type ObjectName, type Row } from "../operations/values";
import { LEASE_MS } from "../partitions/claim";
import { BATCHES_TABLE, JOBS_TABLE } from "../partitions/table-names";
import type { Link } from "../partitions/link";
import { locateTables, NOW, OwnTable, type TableSet } from "../partitions/own-table";
import { RESERVED_PREFIX } from "../partitions/store";
import { MAX_NAME_LENGTH, PartitionRows } from "../partitions/tables";
import type { TextRow } from "../provider/provider";
import { parseFrontier } from "./frontier";
import type { BackgroundState } from "./types";

/** Leaves room, in the name of its partitions' namespace, for that of its history. */
export const MAX_JOB_NAME_LENGTH = 150;

// prettier-ignore
export const JOB_TABLES: TableSet = {
  [JOBS_TABLE]: (table) => table
    .withColumn("history").asString(40).primaryKey()
    .withColumn("name").asString(MAX_JOB_NAME_LENGTH).primaryKey()
    .withColumn("version").asInt64()
    .withColumn("ordinal").asInt64()
    .withColumn("kind").asAnsiString(20)
    .withColumn("table_schema").asString().nullable()
    .withColumn("table_name").asString()
    .withColumn("key_columns").asString()
    .withColumn("details").asString()
    .withColumn("state").asAnsiString(20)
    .withColumn("batch_size").asInt32().nullable()
    .withColumn("interval_ms").asInt32()
    .withColumn("rows_total").asInt64().nullable()
    .withColumn("error").asString().nullable()
    .withColumn("enqueued_at").asDateTimeOffset()
    .withColumn("finished_at").asDateTimeOffset().nullable(),
  [BATCHES_TABLE]: (table) => table
    .withColumn("namespace").asString(MAX_NAME_LENGTH).primaryKey()
    .withColumn("partition_id").asString(20).primaryKey()
    .withColumn("batch_number").asInt64().primaryKey()
    .withColumn("after_key").asString().nullable()
    .withColumn("last_key").asString()
    .withColumn("row_count").asInt32()
    .withColumn("attempts").asInt32()
    .withColumn("duration_ms").asInt32()
    .withColumn("error").asString().nullable()
    .withColumn("finished_ms").asInt64(),
};

/** Each partition keeps between this many batch records and twice as many. */
export const KEPT_BATCHES = 50;

/** What only work that follows writes needs to remember. */
export interface JobDetails {
  readonly tracked?: true | undefined;
  /** Nothing has been made for it, as its table was small. */
  readonly deferred?: true | undefined;
  /** It was aborted after it had begun, so a worker begins it again whatever the table's size. */
  readonly restarts?: true | undefined;
  /** It is inside `allowBlocking` or needs no copy, so its table counts as small for good. */
  readonly blocking?: boolean | undefined;
  /** Of the table's definition when the shadow was made. */
  readonly fingerprint?: string | undefined;
  readonly swapped?: true | undefined;
  /** Whether older code fails once it has finished. */
  readonly breaking?: boolean | undefined;
  /** For a conversion to bigint: the job of the key's own table, and what this one changes. */
  readonly partOf?: string | undefined;
  readonly reshape?: readonly TableOperation[] | undefined;
}

/** A background migration, as its row has it. */
export interface Job {
  /** Empty for the default history. */
  readonly history: string;
  readonly name: string;
  readonly version: bigint;
  /** Its place among all the database's jobs. */
  readonly ordinal: number;
  readonly kind: string;
  readonly table: ObjectName;
  readonly keyColumns: readonly string[];
  readonly details: JobDetails;
  readonly state: BackgroundState;
  readonly batchSize: number | undefined;
  readonly intervalMs: number;
  readonly rowsTotal: number | undefined;
  readonly error: string | undefined;
  readonly enqueuedAt: Date;
  readonly finishedAt: Date | undefined;
}

export type JobName = Pick<Job, "history" | "name">;

function optional<Parsed>(text: string | null | undefined, parse: (text: string) => Parsed): Parsed | undefined {
  return text === null || text === undefined ? undefined : parse(text);
}

function parseJob(row: TextRow): Job {
  return {
    history: row.history ?? "",
    name: row.name ?? "",
    version: BigInt(row.version ?? 0),
    ordinal: Number(row.ordinal),
    kind: row.kind ?? "",
    table: { schema: row.table_schema ?? undefined, name: row.table_name ?? "" },
    keyColumns: JSON.parse(row.key_columns ?? "[]") as string[],
    details: JSON.parse(row.details ?? "{}") as JobDetails,
    state: row.state as BackgroundState,
    batchSize: optional(row.batch_size, Number),
    intervalMs: Number(row.interval_ms),
    rowsTotal: optional(row.rows_total, Number),
    error: row.error ?? undefined,
    enqueuedAt: new Date(row.enqueued_at ?? 0),
    finishedAt: optional(row.finished_at, (text) => new Date(text)),
  };
}

export function namespaceOf({ history, name }: JobName): string {
  return `${RESERVED_PREFIX}${history}:${name}`;
}

const ACTIVE_STATES: readonly BackgroundState[] = ["queued", "running", "ready", "validating"];

/** Whether workers take it up. */
export function isActive({ state }: Job): boolean {
  return ACTIVE_STATES.includes(state);
}

export function sameJob(a: JobName, b: JobName): boolean {
  return a.history === b.history && a.name === b.name;
}

/** Whether later work on its table must wait for it. */
export function isOpen({ state }: Job): boolean {
  return state !== "finished" && state !== "discarded";
}

export function unknownJob(name: string, known: readonly Job[]): FluensError {
  const names = known.length === 0 ? "There are none." : `There are: ${known.map((job) => job.name).join(", ")}.`;
  return new FluensError("background", `No background migration is named "${name}". ${names}`);
}

/** The rows of background migrations, on one session. */
export class Jobs {
  readonly rows: OwnTable;
  readonly batches: OwnTable;

  constructor(
    readonly link: Link,
    readonly schema: string | undefined,
  ) {
    this.rows = new OwnTable(link, { schema, name: JOBS_TABLE });
    this.batches = new OwnTable(link, { schema, name: BATCHES_TABLE });
  }

  /** `undefined` where nothing was ever enqueued. */
  static async open(link: Link): Promise<Jobs | undefined> {
    const { schema, exists } = await locateTables(link, JOB_TABLES);
    return exists ? new Jobs(link, schema) : undefined;
  }

  partitionsOf(job: JobName): PartitionRows {
    return new PartitionRows(this.link, this.schema, namespaceOf(job));
  }

  sameTable(a: ObjectName, b: ObjectName): boolean {
    const full = (table: ObjectName): string => nameKey({ schema: table.schema ?? this.schema, name: table.name });
    return full(a) === full(b);
  }

  /** Of every history, in their order. */
  async all(): Promise<Job[]> {
    return (await this.rows.select({}, { orderBy: "ordinal" })).map(parseJob);
  }

  async find({ history, name }: JobName, lock?: "update"): Promise<Job | undefined> {
    return (await this.rows.select({ history, name }, { lock })).map(parseJob)[0];
  }

  /** The earlier jobs on the same table that this one must wait for. One that has caught up holds back only a second rebuild. */
  ahead(job: Job, all: readonly Job[]): Job[] {
    const holdsBack = (other: Job): boolean =>
      other.state !== "ready" && other.state !== "validating"
        ? isOpen(other)
        : other.kind === "rebuild" && job.kind === "rebuild";
    return all.filter(
      (other) => other.ordinal < job.ordinal && holdsBack(other) && this.sameTable(other.table, job.table),
    );
  }

  /** With `from`, only a job that is in one of those states is changed. */
  update({ history, name }: JobName, set: Row, from?: readonly BackgroundState[]): Promise<boolean> {
    const states = from === undefined ? "1 = 1" : `state IN (${from.map((state) => `'${state}'`).join(", ")})`;
    return this.rows.update([{ history, name }, states], set);
  }

  /** An error that was met before the job cut over or began again says nothing of it now, and is dropped. */
  fail(seen: Job, error: string): Promise<boolean> {
    return this.transaction(async () => {
      const job = await this.find(seen, "update");
      if (job === undefined || !isActive(job) || JSON.stringify(job.details) !== JSON.stringify(seen.details))
        return false;
      return await this.update(job, { state: "failed", error });
    });
  }

  /** A process that freezes in it does not keep a job's row locked. */
  transaction<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.link.access.transaction({ idleMs: LEASE_MS }, work);
  }

  /** Closes an active job whose partitions have all finished, and resolves to its new state if so. */
  settle(name: JobName): Promise<BackgroundState | undefined> {
    return this.transaction(async () => {
      // `retry` reopens partitions under this same lock.
      const job = await this.find(name, "update");
      if (job === undefined || !isActive(job) || job.details.deferred || job.details.swapped) return undefined;
      const { partitions, quarantine, namespace } = this.partitionsOf(job);
      const rows = await partitions.select({ namespace });
      if (rows.some(({ finished }) => finished !== "1")) return undefined;
      const total = rows.reduce((sum, { frontier }) => sum + parseFrontier(frontier ?? undefined).rows, 0);
      const done = job.details.tracked ? "ready" : "finished";
      const state = (await quarantine.count({ namespace })) > 0 ? "quarantined" : done;
      if (state === job.state) return undefined;
      await this.update(job, { state, error: null, rows_total: total, finished_at: state === "finished" ? NOW : null });
      return state;
    });
  }

  /** Removes a job's working state. Batches under way end first, and their workers are fenced. */
  async clear(job: JobName): Promise<void> {
    await this.partitionsOf(job).remove();
    await this.batches.delete({ namespace: namespaceOf(job) });
  }
}
