import { FluensError } from "../errors";
import { OPTION_RANGES } from "../operations/long-work";
import type { Row } from "../operations/values";
import { checkKeys, checkWhole, refuseOption, type Keys } from "../option-checks";
import { NEXT_EPOCH } from "../partitions/tables";
import { waitingAtMost } from "../provider/waiting";
import { retry } from "../retry";
import { commandOn } from "./commands";
import { withJobs, type WorkContext } from "./context";
import { membersOf } from "./finishing";
import { Jobs, unknownJob, type Job } from "./jobs";
import { obstacleOf, statusOf } from "./status";
import { removeTraces } from "./tracking";
import type { BackgroundState, BackgroundStatus, BackgroundTuning } from "./types";

export function refuse(message: string): never {
  throw new FluensError("background", message);
}

/** Runs `work` on a job of this history, which must exist. */
export function withJob<Result>(
  context: WorkContext,
  name: string,
  work: (jobs: Jobs, job: Job) => Promise<Result>,
): Promise<Result> {
  return context.lend(async (link) => {
    const jobs = await Jobs.open(link);
    const own = ((await jobs?.all()) ?? []).filter(({ history }) => history === context.history);
    const job = own.find((each) => each.name === name);
    if (jobs === undefined || job === undefined) throw unknownJob(name, own);
    return await work(jobs, job);
  });
}

export async function listJobs(context: WorkContext): Promise<BackgroundStatus[]> {
  const statuses: BackgroundStatus[] = [];
  await withJobs(context, async (jobs) => {
    for (const job of await jobs.all()) if (job.history === context.history) statuses.push(await statusOf(jobs, job));
  });
  return statuses;
}

/** Changes a job and its parts under their rows' locks, if it is in one of these states. */
function change(
  context: WorkContext,
  name: string,
  verb: string,
  from: readonly BackgroundState[],
  work: (jobs: Jobs, job: Job) => Promise<unknown>,
): Promise<void> {
  const changeAll = async (jobs: Jobs): Promise<void> => {
    for (const member of membersOf(await jobs.all(), context.history, name)) {
      const job = (await jobs.find(member, "update")) ?? refuse(`"${name}" has just been cancelled.`);
      if (from.includes(job.state)) await work(jobs, job);
      else if (job.name === name)
        refuse(`"${name}" cannot be ${verb}. ${(await obstacleOf(jobs, job)) ?? `It is ${job.state}.`}`);
    }
  };
  // Removing a trigger needs a lock that the application queues behind.
  return retry(
    () =>
      withJob(context, name, (jobs) =>
        waitingAtMost(jobs.link, context.locks.waitMs, () => jobs.transaction(() => changeAll(jobs))),
      ),
    context.locks,
  );
}

function resumed({ details, rowsTotal }: Job): Row {
  if (details.swapped || details.deferred) return { state: details.swapped ? "validating" : "ready", error: null };
  return { state: rowsTotal === undefined ? "queued" : "running", error: null };
}

const GOING: readonly BackgroundState[] = ["queued", "running", "ready", "paused"];
const UNFINISHED: readonly BackgroundState[] = [...GOING, "quarantined", "failed", "aborted"];

export function pauseJob(context: WorkContext, name: string): Promise<void> {
  return change(context, name, "paused", GOING, (jobs, job) => jobs.update(job, { state: "paused" }));
}

export function resumeJob(context: WorkContext, name: string): Promise<void> {
  return change(
    context,
    name,
    "resumed",
    GOING,
    async (jobs, job) => job.state === "paused" && (await jobs.update(job, resumed(job))),
  );
}

/** Work that follows writes loses its triggers, its queue and its shadow, so `retry` begins it again. */
export function abortJob(context: WorkContext, name: string): Promise<void> {
  return change(context, name, "aborted", UNFINISHED, async (jobs, job) => {
    if (job.details.swapped)
      refuse(`"${job.name}" has cut over, so it can only be finished. Run ${commandOn(job, "retry")}.`);
    await jobs.update(job, { state: "aborted" });
    if (job.details.tracked !== true) return;
    await jobs.clear(job);
    await removeTraces(jobs, job);
    if (job.details.deferred) return;
    const details = JSON.stringify({ ...job.details, deferred: true, restarts: true });
    await jobs.update(job, { rows_total: null, details });
  });
}

export function retryJob(context: WorkContext, name: string): Promise<void> {
  return change(context, name, "retried", UNFINISHED, async (jobs, job) => {
    const { partitions, quarantine, namespace } = jobs.partitionsOf(job);
    // Owners are fenced first, so that none can finish a partition without having seen its released rows.
    await partitions.update({ namespace }, { ...NEXT_EPOCH, owner_name: null, finished: false });
    await quarantine.update({ namespace }, { released: true });
    if (job.state !== "paused") await jobs.update(job, resumed(job));
  });
}

export function cleanUpJob(context: WorkContext, name: string): Promise<void> {
  return change(context, name, "cleaned up", ["finished", "aborted", "discarded"], async (jobs, job) => {
    await jobs.clear(job);
    await removeTraces(jobs, job);
    if (job.state === "aborted") await jobs.update(job, { state: "discarded" });
  });
}

const TUNING: Keys<BackgroundTuning> = { batchSize: true, intervalMs: true };

export async function tuneJob(context: WorkContext, name: string, tuning: BackgroundTuning): Promise<void> {
  checkKeys("set", tuning, TUNING);
  const { batchSize, intervalMs } = tuning;
  const set: Record<string, number | null> = {};
  if (batchSize !== undefined)
    set.batch_size = batchSize === "auto" ? null : checkWhole("batchSize", batchSize, ...OPTION_RANGES.batchSize);
  if (intervalMs !== undefined) set.interval_ms = checkWhole("intervalMs", intervalMs, ...OPTION_RANGES.intervalMs);
  if (Object.keys(set).length === 0) refuseOption("Give a batch size, an interval or both.");
  await withJob(context, name, async (jobs) => {
    for (const job of membersOf(await jobs.all(), context.history, name)) await jobs.update(job, set);
  });
}
