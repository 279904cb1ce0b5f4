import { Claim } from "../partitions/claim";
import type { Lender } from "../partitions/link";
import type { ClaimOptions } from "../partitions/types";
import type { LockPolicy } from "../retry";
import { QUEUE_PARTITION } from "./frontier";
import { Jobs, namespaceOf, type Job } from "./jobs";
import { readKeyedTable } from "./keyed-table";
import type { Method } from "./method";
import { PartitionWork } from "./partition-work";

/** The database and the code that background work is done with. */
export interface WorkContext {
  readonly lend: Lender;
  /** How many sessions `lend` can have out at once. */
  readonly maxSessions: number;
  /** Whether `lend` replaces a connection that was lost. */
  readonly reconnects: boolean;
  /** Empty for the default history. */
  readonly history: string;
  readonly largeTableBytes: number;
  readonly locks: LockPolicy;
  /** How long to keep trying for a cutover, or to wait for a queue to shrink. */
  readonly patienceMs: number;
  /** Records the job's migration again. `undefined` where this code does not have it. */
  codeOf(job: Job): Promise<Method | undefined>;
}

/** Runs `work` on the jobs' tables, unless they have never been made. */
export function withJobs<Result>(
  { lend }: WorkContext,
  work: (jobs: Jobs) => Promise<Result>,
): Promise<Result | undefined> {
  return lend(async (link) => {
    const jobs = await Jobs.open(link);
    return jobs && (await work(jobs));
  });
}

/** Claims the job's partition that has waited longest. `done` means that none is left to anyone. */
export async function claimWork(
  { lend }: WorkContext,
  schema: string | undefined,
  job: Job,
  method: Method,
  options: ClaimOptions,
): Promise<PartitionWork | "busy" | "done"> {
  const open = (await lend((link) => new Jobs(link, schema).partitionsOf(job).list())).filter(
    ({ finished }) => !finished,
  );
  if (open.length === 0) return "done";
  // The queue waits for the ranges, so that a first copy never overwrites a later one.
  const free = open.filter(({ id, leased }) => !leased && (id !== QUEUE_PARTITION || open.length === 1));
  if (free.length === 0) return "busy";
  const target = await lend((link) => readKeyedTable(link, job.table, job.keyColumns));
  for (const { id } of free) {
    const claim = await Claim.take({ lend, schema, namespace: namespaceOf(job) }, id, options);
    if (claim !== undefined) return new PartitionWork(claim, { schema, method, target });
  }
  return "busy";
}

/** Looks after a job that has caught up. It then has nothing to do, has moved to another state, or has rows to claim. */
export async function tendJob(
  context: WorkContext,
  schema: string | undefined,
  job: Job,
  method: Method,
): Promise<"idle" | "moved" | "claimable"> {
  if (job.state !== "ready" && job.state !== "validating") return "claimable";
  const busy = await context.lend(async (link) => method.following?.tend(new Jobs(link, schema), job));
  if (busy !== true) return "idle";
  return job.details.deferred || job.details.swapped ? "moved" : "claimable";
}
