import { sameJob, type Job, type Jobs } from "../background/jobs";
import { isLarge, readKeyedTable, type KeyWalker } from "../background/keyed-table";
import type { Following, Method, Selection } from "../background/method";
import { QUEUE_PARTITION } from "../background/frontier";
import { NOW } from "../partitions/own-table";
import { enclosedSql } from "../provider/sql-values";
import { waitingAtMost } from "../provider/waiting";
import { bringUpToDate } from "./copying";
import { start } from "./starting";
import { isFollowing, queuedKeys, trackingOf, type TrackedWork, type Tracking } from "../background/tracking";

/** Whether a job that was put off can still be done in one short transaction. */
export async function isStillSmall({ link }: Jobs, job: Job, largeTableBytes: number): Promise<boolean> {
  if (job.details.deferred !== true || job.details.restarts) return false;
  return job.details.blocking === true || !(await isLarge(link, job.table, largeTableBytes));
}

/** After the swap: checks the foreign keys that it added, which blocks nobody. */
export async function validate(jobs: Jobs, job: Job): Promise<void> {
  const { link } = jobs;
  await waitingAtMost(link, Infinity, () =>
    link.session.transaction(async () => {
      if ((await jobs.find(job, "update"))?.state !== "validating") return;
      await trackingOf(jobs, job).shadow?.validate();
      await jobs.update(job, { state: "finished", finished_at: NOW });
    }),
  );
}

/** Here it may take long, so that little or none of it is left for the cutover. */
async function queueNewcomers(jobs: Jobs, job: Job, lockWaitMs: number): Promise<void> {
  const { link } = jobs;
  if (job.kind !== "backfill" || !(await trackingOf(jobs, job).queue.newcomers?.exist())) return;
  await waitingAtMost(link, lockWaitMs, () =>
    link.session.transaction(async () => {
      // A cutover or an abort holds this lock while it removes the queue.
      const locked = await jobs.find(job, "update");
      if (locked === undefined || !isFollowing(locked)) return;
      await trackingOf(jobs, job, await readKeyedTable(link, job.table, job.keyColumns)).queue.newcomers?.enqueue();
    }),
  );
}

async function tend(
  jobs: Jobs,
  job: Job,
  work: TrackedWork,
  largeTableBytes: number,
  lockWaitMs: number,
): Promise<boolean> {
  const { link } = jobs;
  if (job.state === "validating") return await validate(jobs, job).then(() => true);
  if (job.details.deferred === true) {
    if (await isStillSmall(jobs, job, largeTableBytes)) return false;
    const startOnce = async (): Promise<void> => {
      const locked = await jobs.find(job, "update");
      if (locked?.details.deferred === true && locked.state === job.state) await start(jobs, locked, work);
    };
    await waitingAtMost(link, lockWaitMs, () => link.session.transaction(startOnce));
    return true;
  }
  await queueNewcomers(jobs, job, lockWaitMs);
  if ((await queuedKeys(jobs, job, 1)) === 0) return false;
  const { partitions, namespace } = jobs.partitionsOf(job);
  await partitions.update({ namespace, partition_id: QUEUE_PARTITION, finished: true }, { finished: false });
  return true;
}

/**
 * Backfills that follow one table queue each other's writes. So that they come to rest, a row that is visited again is
 * written only if that changes it, as a transform's always is.
 */
async function withoutEchoes(
  jobs: Jobs,
  job: Job,
  walker: KeyWalker,
  work: TrackedWork,
  selection: Selection,
): Promise<Selection> {
  if (work.kind !== "backfill" || work.change.kind !== "set" || selection.keys === undefined) return selection;
  const isNeighbour = (other: Job): boolean =>
    other.kind === "backfill" && isFollowing(other) && !sameJob(other, job) && jobs.sameTable(other.table, job.table);
  if (!(await jobs.all()).some(isNeighbour)) return selection;
  const { queue } = trackingOf(jobs, job, walker.target);
  const tests = Object.entries(work.change.set).map(([name, value]) => {
    const column = walker.target.columns.get(name);
    return column === undefined ? "1 = 1" : queue.differs(column, value);
  });
  // A value may be an error outside the backfill's rows, and only CASE fixes the order in which tests are made.
  const wanted = work.where === undefined ? "1 = 1" : enclosedSql(jobs.link.dialect.syntax, work.where);
  const changes = `CASE WHEN ${selection.where} AND ${wanted} THEN ${tests.join(" OR ")} END`;
  return { ...selection, where: `${selection.where} AND ${changes}` };
}

/** How the engine runs work that follows writes: the rows by range first, and then the queue. */
export function trackedMethod(job: Job, work: TrackedWork, largeTableBytes: number, lockWaitMs: number): Method {
  const tracking = (jobs: Jobs, walker: KeyWalker): Tracking => trackingOf(jobs, job, walker.target, work);
  const following: Following = {
    queue: (jobs, walker) => tracking(jobs, walker).queue,
    locksRows: work.kind === "backfill",
    prepare: async (jobs, walker) => (await tracking(jobs, walker).shadow?.buildNextIndex()) ?? false,
    tend: (jobs, current) => tend(jobs, current, work, largeTableBytes, lockWaitMs),
  };
  return {
    work,
    async apply(jobs, walker, selection) {
      const needed = await withoutEchoes(jobs, job, walker, work, selection);
      return await bringUpToDate(jobs.link, walker, tracking(jobs, walker), work, needed);
    },
    following,
  };
}
