import { FluensError } from "../errors";
import type { Backfill, Rebuild, LongWorkOptions } from "../operations/long-work";
import { displayName } from "../operations/values";
import type { Link } from "../partitions/link";
import { ensureTables, NOW } from "../partitions/own-table";
import { PARTITION_TABLES } from "../partitions/tables";
import { applyChange } from "./changes";
import { newFrontier, type RangeFrontier } from "./frontier";
import { isOpen, JOB_TABLES, Jobs, type Job, type JobDetails } from "./jobs";
import { isLarge, KeyWalker, readKeyedTable, unworkable, type KeyRange } from "./keyed-table";

const PARTITIONS = 8;

/** The migration that asks for the work. */
export interface Origin {
  readonly history: string;
  readonly version: bigint;
  /** `Infinity` inside `allowBlocking`. */
  readonly largeTableBytes: number;
}

/** Does all the work now. */
export async function applyInline(link: Link, walker: KeyWalker, backfill: Backfill): Promise<RangeFrontier> {
  let changed = 0;
  const { upTo = [], rows } = await walker.eachRange(async (where) => {
    changed += (await applyChange(link, walker, backfill, where)).changed;
  }, backfill.options.batchSize);
  return { after: upTo, upTo, rows, changed };
}

/** Finds at once, and at any size, what would make every batch fail. */
export async function checkedWalker(link: Link, backfill: Backfill): Promise<KeyWalker> {
  const { change, table } = backfill;
  const walker = await walkerOf(link, table);
  const keyColumn = walker.target.key.find(({ name }) => change.kind === "set" && Object.hasOwn(change.set, name));
  if (keyColumn !== undefined)
    throw unworkable(`A backfill cannot set "${keyColumn.name}": the rows are walked by that key.`);
  await applyChange(link, walker, backfill, "1 = 0");
  return walker;
}

/** A walker that will miss no row. */
export async function walkerOf(link: Link, table: Backfill["table"]): Promise<KeyWalker> {
  const walker = new KeyWalker(link, await readKeyedTable(link, table));
  if (!(await walker.hasNullKey())) return walker;
  throw unworkable(`A row of ${displayName(table)} has NULL in its key, and would be missed. Give it a key.`);
}

/** A backfill of `down()`. No worker would find its code once the migration is reverted, so it is done now or refused. */
export async function applyWhileReverting(link: Link, backfill: Backfill, largeTableBytes: number): Promise<void> {
  const { name, table } = backfill;
  const walker = await checkedWalker(link, backfill);
  if ((await walker.lastKey()) === undefined) return;
  const jobs = await Jobs.open(link);
  const waits = (await jobs?.all())?.some((job) => isOpen(job) && jobs?.sameTable(job.table, table));
  if (waits === true || (await isLarge(link, table, largeTableBytes))) {
    throw unworkable(
      `down() cannot leave "${name}" to a worker, and ${displayName(table)} is large or has unfinished work. ` +
        "Make the change in a new migration, or raise largeTableBytes to do it in this transaction.",
    );
  }
  await applyInline(link, walker, backfill);
}

/** Writes a job's row. It `waits` if earlier work on its table must come first. */
export async function registerJob(
  link: Link,
  { kind, name, table, options }: Backfill | Rebuild,
  { history, version }: Origin,
  details: JobDetails,
): Promise<{ jobs: Jobs; job: Job; waits: readonly Job[] }> {
  await ensureTables(link, PARTITION_TABLES);
  const jobs = new Jobs(link, (await ensureTables(link, JOB_TABLES)).schema);
  const all = await jobs.all();
  const twin = all.find((job) => job.history === history && job.name === name);
  if (twin !== undefined) {
    const message = `Migration ${twin.version} already has background work named "${name}". Choose another name.`;
    throw new FluensError("invalid-migration", message);
  }
  await jobs.rows.insert([
    {
      history,
      name,
      version,
      ordinal: (all.at(-1)?.ordinal ?? 0) + 1,
      kind,
      table_schema: table.schema ?? null,
      table_name: table.name,
      key_columns: "[]",
      details: JSON.stringify(details),
      state: "queued",
      batch_size: options.batchSize ?? null,
      interval_ms: options.intervalMs ?? 0,
      enqueued_at: NOW,
    },
  ]);
  const job = (await jobs.find({ history, name })) as Job;
  return { jobs, job, waits: jobs.ahead(job, all) };
}

/** One partition stands for the whole table, until the first worker cuts it up. */
export function addRanges(jobs: Jobs, job: Job, whole: KeyRange, options: LongWorkOptions): Promise<void> {
  return jobs.partitionsOf(job).add([["0", newFrontier(whole, options.partitions ?? PARTITIONS)]]);
}

/** Inside the migration's transaction: does the work on a small table, and writes the rows that track it on a large one. */
export async function enqueue(link: Link, backfill: Backfill, origin: Origin): Promise<void> {
  const { jobs, job, waits } = await registerJob(link, backfill, origin, {});
  const walker = await checkedWalker(link, backfill);
  const key = { key_columns: JSON.stringify(walker.target.key.map((column) => column.name)) };
  const upTo = await walker.lastKey();
  if (upTo !== undefined && (waits.length > 0 || (await isLarge(link, backfill.table, origin.largeTableBytes)))) {
    await addRanges(jobs, job, { upTo }, backfill.options);
    await jobs.update(job, key);
    return;
  }
  const done = await applyInline(link, walker, backfill);
  const { partitions, namespace } = jobs.partitionsOf(job);
  if (upTo !== undefined)
    await partitions.insert([{ namespace, partition_id: "0", frontier: JSON.stringify(done), finished: true }]);
  await jobs.update(job, { ...key, state: "finished", rows_total: done.rows, finished_at: NOW });
}
