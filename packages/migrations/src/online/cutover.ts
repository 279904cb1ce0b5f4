import { commandOn } from "../background/commands";
import { QUEUE_PARTITION } from "../background/frontier";
import type { Job, Jobs } from "../background/jobs";
import { KeyWalker, readKeyedTable, unworkable } from "../background/keyed-table";
import { obstacleOf } from "../background/status";
import { FluensError } from "../errors";
import { displayName } from "../operations/values";
import { blame } from "../partitions/link";
import { NOW } from "../partitions/own-table";
import { NEXT_EPOCH } from "../partitions/tables";
import { waitingAtMost } from "../provider/waiting";
import { bringUpToDate } from "./copying";
import { refuseUncarried, trackingOf, type TrackedWork, type Tracking } from "../background/tracking";

/** With the swap itself, this keeps writers waiting under 250 ms. */
export const CUTOVER_MS = 150;
const DRAIN_BATCH_SIZE = 1000;
/** What is left for the swap, and for a silent client, once the budget has been kept. */
const GRACE_MS = 2000;

/** Lets a caller stand between the stages. Each is awaited while the fence holds. */
export interface Stages {
  fenced(deadline: number): Promise<void>;
  drained(deadline: number): Promise<void>;
}

export function outOfTime(job: Job, budgetMs: number): FluensError {
  const message = `The cutover of "${job.name}" used up its ${budgetMs} ms, and let the writers go on. Nothing has changed.`;
  return blame("timeout", new FluensError("background", message));
}

/** Locks the job's row, and resolves to the job as it is now. */
async function lockReady(jobs: Jobs, job: Job): Promise<Job> {
  const locked = await jobs.find(job, "update");
  if (locked?.state === "ready" && locked.details.deferred !== true) return locked;
  const obstacle = locked && (await obstacleOf(jobs, locked));
  throw unworkable(
    obstacle ??
      `"${job.name}" is ${locked?.state ?? "gone"}, and not ready for its cutover. Let a worker catch up first.`,
  );
}

/** Writers are waiting, so more than a batch is left to the next catching up. */
async function queueLatecomers(job: Job, { queue }: Tracking): Promise<void> {
  if (queue.newcomers === undefined || (await queue.newcomers.enqueue(DRAIN_BATCH_SIZE))) return;
  const message = `Many rows have just joined ${displayName(job.table)}, and "${job.name}" must catch up with them. Nothing has changed.`;
  throw blame("conflict", new FluensError("background", message));
}

async function checkSwappable(jobs: Jobs, job: Job, work: TrackedWork, tracking: Tracking): Promise<void> {
  const startAgain = `again with ${commandOn(job, "abort")} and then \`retry\`.`;
  if (work.options.capture !== "manual" && !(await tracking.queue.isCapturing())) {
    throw unworkable(
      `"${job.name}" may have missed writes, because its triggers on ${displayName(job.table)} were disabled or removed. Start ${startAgain}`,
    );
  }
  const { quarantine, namespace } = jobs.partitionsOf(job);
  if ((await tracking.queue.count(1)) > 0)
    throw blame(
      "conflict",
      new FluensError("background", `Keys of "${job.name}" are still queued, and held by another transaction.`),
    );
  if ((await quarantine.count({ namespace })) > 0)
    throw unworkable(`"${job.name}" has rows in quarantine. Run ${commandOn(job, "show")}.`);
  if ((await tracking.shadow?.fingerprint()) !== job.details.fingerprint) {
    throw unworkable(
      `${displayName(job.table)} has been altered since "${job.name}" began, and its shadow has not. ` +
        `Undo that change, or start ${startAgain}`,
    );
  }
  await refuseUncarried(tracking, job.name);
}

/**
 * One attempt, and one transaction: it fences the writers, drains the queue and completes. If anything fails or the budget
 * runs out, all of it is rolled back, and the job is ready as before.
 */
export async function cutOver(
  jobs: Jobs,
  job: Job,
  work: TrackedWork,
  budgetMs: number,
  stages?: Stages,
): Promise<void> {
  const { link } = jobs;
  const walker = new KeyWalker(link, await readKeyedTable(link, job.table, job.keyColumns));
  const tracking = trackingOf(jobs, job, walker.target, work);
  const { queue, shadow } = tracking;
  const { partitions, namespace } = jobs.partitionsOf(job);

  async function drain(deadline: number): Promise<void> {
    for (let more = true; more;) {
      if (performance.now() > deadline) throw outOfTime(job, budgetMs);
      const keys = await queue.take({ limit: DRAIN_BATCH_SIZE, lockRows: false });
      more = keys.length === DRAIN_BATCH_SIZE;
      if (keys.length === 0) return;
      const { stopped } = await bringUpToDate(link, walker, tracking, work, {
        where: queue.among(keys),
        keys,
        deadline,
        again: more,
      });
      if (stopped !== undefined) throw outOfTime(job, budgetMs);
    }
  }

  async function attempt(): Promise<void> {
    const locked = await lockReady(jobs, job);
    // A worker's batch under way ends first, and no other starts.
    await partitions.update(
      { namespace, partition_id: QUEUE_PARTITION },
      { ...NEXT_EPOCH, owner_name: null, finished: true },
    );
    const deadline = performance.now() + budgetMs;
    await (shadow === undefined ? queue.holdWriters() : shadow.lock());
    await stages?.fenced(deadline);
    if (shadow === undefined) await queueLatecomers(job, tracking);
    await drain(deadline);
    await stages?.drained(deadline);
    await checkSwappable(jobs, locked, work, tracking);
    await queue.drop();
    await shadow?.swap();
    await jobs.update(
      job,
      shadow === undefined
        ? { state: "finished", finished_at: NOW }
        : { state: "validating", details: JSON.stringify({ ...locked.details, swapped: true }) },
    );
  }

  const limits = { idleMs: budgetMs + GRACE_MS, statementMs: budgetMs + GRACE_MS };
  await waitingAtMost(link, budgetMs, () => link.access.transaction(limits, attempt));
}
