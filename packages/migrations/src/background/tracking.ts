import { hash } from "node:crypto";
import { namespaceOf, type Job, type Jobs } from "./jobs";
import { unworkable, type KeyedTable } from "./keyed-table";
import type { Backfill, Rebuild } from "../operations/long-work";
import { displayName, type ObjectName } from "../operations/values";
import type { KeyQueue, Shadow, Tracked } from "../provider/online-access";

/** Work that follows a table's writes until it is finished. */
export type TrackedWork = Backfill | Rebuild;

/** What has been made for a job that follows writes, on one session. */
export interface Tracking {
  readonly job: Named;
  readonly queue: KeyQueue;
  /** Absent where the work is done in place. */
  readonly shadow: Shadow | undefined;
}

type Named = Pick<Job, "history" | "name" | "table" | "kind">;

export function cannotTrack(name: string, table: ObjectName): Error {
  return unworkable(
    `"${name}" would have to follow the writes to the large table ${displayName(table)}, which this provider cannot. ` +
      'Use backfill(…).once(), or accept the wait by putting it inside this.allowBlocking("reason", () => {…}).',
  );
}

export function trackingOf(jobs: Jobs, job: Named, target?: KeyedTable, work?: TrackedWork): Tracking {
  const online = jobs.link.session.onlineAccess?.();
  if (online === undefined) throw cannotTrack(job.name, job.table);
  const tracked: Tracked = {
    id: hash("sha256", namespaceOf(job)).slice(0, 12),
    home: jobs.schema,
    table: job.table,
    key: target?.key ?? [],
    onlyReads: job.kind === "rebuild",
    operators: target?.operators ?? [],
  };
  const reshape = work?.kind === "rebuild" ? work.reshape : [];
  const shadow = job.kind === "rebuild" ? online.shadow(tracked, reshape) : undefined;
  return { job, queue: online.queue(tracked), shadow };
}

/** Inside a transaction: removes a job's triggers, its queue, and its shadow or old table. It needs no code. */
export async function removeTraces(jobs: Jobs, job: Job): Promise<void> {
  if (job.details.tracked !== true || job.details.deferred === true) return;
  const { queue, shadow } = trackingOf(jobs, job);
  await queue.drop();
  await shadow?.drop();
}

export async function refuseUncarried({ shadow }: Tracking, name: string): Promise<void> {
  const obstacles = (await shadow?.obstacles()) ?? [];
  if (obstacles.length === 0) return;
  throw unworkable(
    `"${name}" cannot rebuild its table, as not everything could be carried over:\n- ${obstacles.join("\n- ")}`,
  );
}

/** Whether the job has a queue now. */
export function isFollowing({ details, state }: Job): boolean {
  return details.tracked === true && !details.deferred && !details.swapped && state !== "finished";
}

/** Outside a transaction: how many keys wait, up to `most`. A cutover or an abort may remove the queue at any moment. */
export async function queuedKeys(jobs: Jobs, job: Job, most: number): Promise<number> {
  if (!isFollowing(job)) return 0;
  try {
    return await trackingOf(jobs, job).queue.count(most);
  } catch (error) {
    const now = await jobs.find(job);
    if (now !== undefined && isFollowing(now)) throw error;
    return 0;
  }
}
