import type { PartitionState } from "../partitions/types";
import type { Key } from "../provider/batch-access";
import type { TextRow } from "../provider/provider";
import { commandOn } from "./commands";
import { parseFrontier } from "./frontier";
import { isActive, KEPT_BATCHES, namespaceOf, type Job, type Jobs } from "./jobs";
import { readyMessage } from "./ready";
import { queuedKeys } from "./tracking";
import type { BackgroundDetails, BackgroundStatus, BatchRecord } from "./types";

const RATE_WINDOW_MS = 30_000;
const COUNTED_KEYS = 1_000_000;
const SHOWN_QUARANTINE = 100;
const SHOWN_BATCHES = 20;

/** Records are pruned partition by partition, so the window starts where none of the busy ones has a gap. */
async function rowsPerSecond(jobs: Jobs, job: Job): Promise<number> {
  const { nowMs } = jobs.link.access;
  const rows = await jobs.batches.select(
    [{ namespace: namespaceOf(job) }, `finished_ms > ${nowMs} - ${RATE_WINDOW_MS}`],
    {
      columns: `partition_id, row_count, duration_ms, ${nowMs} - finished_ms AS age_ms`,
      lock: "peek",
    },
  );
  const batches = rows.map((row) => ({
    partition: row.partition_id,
    rows: Number(row.row_count),
    ageMs: Number(row.age_ms),
    startMs: Number(row.age_ms) + Number(row.duration_ms),
  }));
  const oldest = new Map<unknown, { count: number; startMs: number }>();
  for (const { partition, startMs } of batches) {
    const seen = oldest.get(partition) ?? { count: 0, startMs };
    oldest.set(partition, { count: seen.count + 1, startMs: Math.max(seen.startMs, startMs) });
  }
  const starts = [...oldest.values()];
  const pruned = starts.filter(({ count }) => count >= KEPT_BATCHES).map(({ startMs }) => startMs);
  const windowMs = Math.min(Math.max(1, ...starts.map(({ startMs }) => startMs)), ...pruned);
  return (batches.reduce((sum, batch) => sum + (batch.ageMs <= windowMs ? batch.rows : 0), 0) * 1000) / windowMs;
}

async function summarise(jobs: Jobs, job: Job, partitions: readonly PartitionState[]): Promise<BackgroundStatus> {
  const { name, version, kind, table, batchSize, intervalMs, error, enqueuedAt, finishedAt } = job;
  const state = job.state === "ready" && job.details.restarts ? "queued" : job.state;
  const frontiers = partitions.map(({ frontier }) => parseFrontier(frontier));
  const finished = state === "finished";
  const walked = frontiers.reduce((sum, { rows }) => sum + rows, 0);
  const rowsDone = finished && partitions.length === 0 ? (job.rowsTotal ?? 0) : walked;
  const rowsTotal = finished ? rowsDone : job.rowsTotal && Math.max(job.rowsTotal, rowsDone);
  const rate = isActive(job) ? await rowsPerSecond(jobs, job) : 0;
  return {
    name,
    version,
    kind,
    table,
    state,
    rowsDone,
    rowsTotal,
    rowsChanged: frontiers.reduce((sum, { changed }) => sum + changed, 0),
    // The total is an estimate, so only the state can say that all is done.
    progress:
      finished || state === "ready" || state === "validating" ? 1 : Math.min(rowsDone / (rowsTotal || Infinity), 0.99),
    rowsPerSecond: Math.round(rate),
    secondsLeft: rate > 0 && rowsTotal !== undefined ? Math.ceil((rowsTotal - rowsDone) / rate) : undefined,
    queuedKeys: await queuedKeys(jobs, job, COUNTED_KEYS),
    quarantinedRows: await jobs.partitionsOf(job).quarantine.count({ namespace: namespaceOf(job) }),
    message: state === "ready" ? readyMessage(job) : undefined,
    batchSize,
    intervalMs,
    error,
    enqueuedAt,
    finishedAt,
  };
}

export async function statusOf(jobs: Jobs, job: Job): Promise<BackgroundStatus> {
  return await summarise(jobs, job, await jobs.partitionsOf(job).list());
}

function batchRecord(row: TextRow): BatchRecord {
  return {
    partition: row.partition_id ?? "",
    after: row.after_key ? (JSON.parse(row.after_key) as Key) : undefined,
    upTo: JSON.parse(row.last_key ?? "[]") as Key,
    rows: Number(row.row_count),
    attempts: Number(row.attempts),
    durationMs: Number(row.duration_ms),
    error: row.error ?? undefined,
  };
}

export async function detailsOf(jobs: Jobs, job: Job): Promise<BackgroundDetails> {
  const rows = jobs.partitionsOf(job);
  const partitions = (await rows.list()).sort((a, b) => a.id.localeCompare(b.id, "en", { numeric: true }));
  const latest = { orderBy: "finished_ms DESC, batch_number DESC", limit: SHOWN_BATCHES, lock: "peek" } as const;
  return {
    ...(await summarise(jobs, job, partitions)),
    partitions: partitions.map((partition) => {
      const { after, upTo } = parseFrontier(partition.frontier);
      return { ...partition, frontier: after, upTo };
    }),
    quarantine: (await rows.isolated({}, SHOWN_QUARANTINE)).map(({ item, error }) => ({
      key: JSON.parse(item) as Key,
      error,
    })),
    batches: (await jobs.batches.select({ namespace: rows.namespace }, latest)).map(batchRecord),
  };
}

/** Why a job will not finish by itself, and what to run. */
export async function obstacleOf(jobs: Jobs, job: Job): Promise<string | undefined> {
  const command = (verb: string): string => commandOn(job, verb);
  const subject = `The background migration "${job.name}"`;
  switch (job.state) {
    case "paused":
      return `${subject} is paused. Run ${command("resume")}.`;
    case "aborted":
      return `${subject} was aborted. Run ${command("retry")} to take it up again, or ${command("cleanup")} to do without it.`;
    case "discarded":
      return `${subject} was aborted and cleaned up, so it cannot finish. Enqueue the work again, under a new name.`;
    case "failed":
      return `${subject} has failed: ${job.error}\nFix the cause, and run ${command("retry")}.`;
    case "quarantined": {
      const rows = jobs.partitionsOf(job);
      const [first] = await rows.isolated({}, 1);
      const count = await rows.quarantine.count({ namespace: rows.namespace });
      return (
        `${subject} has ${count} ${count === 1 ? "row" : "rows"} in quarantine. The first has the key ${first?.item}: ${first?.error}\n` +
        `${command("show")} lists them. Fix the rows or the code, and run ${command("retry")}.`
      );
    }
    default:
      return undefined;
  }
}
