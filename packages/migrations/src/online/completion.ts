import { withJobs, type WorkContext } from "../background/context";
import { methodOf, refuseObstacles } from "../background/finishing";
import { parseFrontier, QUEUE_PARTITION } from "../background/frontier";
import { sameJob, type Job, type Jobs } from "../background/jobs";
import { readKeyedTable, unworkable } from "../background/keyed-table";
import type { WorkerSettings } from "../background/types";
import { Worker } from "../background/worker";
import { FluensError, messageOf } from "../errors";
import { faultOf } from "../partitions/link";
import { BlockedError } from "../provider/blocked-error";
import { waitingAtMost } from "../provider/waiting";
import { retry } from "../retry";
import { cutOver, CUTOVER_MS } from "./cutover";
import { isStillSmall, validate } from "./method";
import { finishPlainly } from "./plain";
import { refuseOrphans } from "./references";
import { isFollowing, queuedKeys, trackingOf, type Tracking } from "../background/tracking";

const BACKLOG_COUNTED = 10_000_000;

function isRefusal(error: unknown): boolean {
  return error instanceof FluensError && error.code === "background";
}

/** Finishes jobs from here, beside any other workers. */
export class Completion {
  constructor(
    private readonly context: WorkContext,
    private readonly settings: WorkerSettings,
  ) {}

  #with<Result>(work: (jobs: Jobs) => Promise<Result>): Promise<Result> {
    return withJobs(this.context, work) as Promise<Result>;
  }

  /** Those of the jobs that are still open, and those that they wait for. It throws if one of them cannot go on. */
  async #reread(needed: readonly Job[]): Promise<{ left: Job[]; involved: Job[] }> {
    const found = await this.#with(async (jobs) => {
      const all = await jobs.all();
      const left = needed.flatMap((job) => all.filter((each) => sameJob(each, job) && each.state !== "finished"));
      const involved = [...new Set([...left.flatMap((job) => jobs.ahead(job, all)), ...left])];
      await refuseObstacles(this.context, jobs, involved);
      return { left, involved };
    });
    for (const job of found.involved) await methodOf(this.context, job);
    return found;
  }

  /** The keys that wait, of the jobs that have nothing else left to do. */
  #backlog(involved: readonly Job[]): Promise<number> {
    return this.#with(async (jobs) => {
      let backlog = 0;
      for (const job of involved.filter(isFollowing)) {
        const queue = (await jobs.partitionsOf(job).list()).find(({ id }) => id === QUEUE_PARTITION);
        if (queue && parseFrontier(queue.frontier).prepared) backlog += await queuedKeys(jobs, job, BACKLOG_COUNTED);
      }
      return backlog;
    });
  }

  #tracking<Result>(job: Job, work: (tracking: Tracking) => Promise<Result>): Promise<Result> {
    return this.#with(async (jobs) =>
      work(trackingOf(jobs, job, await readKeyedTable(jobs.link, job.table, job.keyColumns))),
    );
  }

  /** Works until all that is left of the jobs is their cutover. It fails if the writes outrun it for too long. */
  async catchUp(needed: readonly Job[]): Promise<Job[]> {
    const forMs = this.context.patienceMs + 1000;
    for (let least = Infinity, { involved } = await this.#reread(needed); ;) {
      const wanted = involved;
      const worker = new Worker(this.context, { ...this.settings, untilDone: true, forMs }, (job) =>
        wanted.some((each) => sameJob(each, job)),
      );
      await worker.run();
      const now = await this.#reread(needed);
      if (worker.ranOutOfWork && now.left.every(({ state }) => state === "ready")) return now.left;
      ({ involved } = now);
      const backlog = worker.ranOutOfWork ? 0 : await this.#backlog(involved);
      if (backlog >= least) {
        const remedy = "Try again when fewer rows are written, or with a larger batch size and no interval.";
        throw unworkable(
          `The queue of "${involved.find(isFollowing)?.name}" is not draining: ${backlog} keys wait. ${remedy}`,
        );
      }
      least = backlog || Infinity;
    }
  }

  /** What comes between catching up and the fence, and may take long. */
  async clearTheWay(job: Job): Promise<void> {
    const { work } = await methodOf(this.context, job);
    await this.#with((jobs) => refuseOrphans(jobs, job, work));
    await this.#outliveSnapshots(job);
  }

  /** A transaction whose snapshot is older than the copy would find the new table empty. */
  async #outliveSnapshots(job: Job): Promise<void> {
    await this.#tracking(job, async ({ shadow }) => {
      const remain = await shadow?.olderSnapshots();
      const check = async (): Promise<void> => {
        if (await remain?.()) throw new BlockedError(["a transaction whose snapshot is older than the copy"]);
      };
      await retry(check, {
        when: (error) => error instanceof BlockedError,
        forMs: this.context.patienceMs,
        firstDelayMs: 10,
        longestDelayMs: 500,
      });
    });
  }

  async #attempt(needed: Job): Promise<void> {
    const [job] = await this.catchUp([needed]);
    if (job === undefined) return;
    const { work } = await methodOf(this.context, job);
    const budgetMs = this.settings.cutoverMs ?? CUTOVER_MS;
    if (job.details.deferred === true) {
      return await this.#with((jobs) =>
        waitingAtMost(jobs.link, budgetMs, () =>
          jobs.link.session.transaction(async () => {
            if (await isStillSmall(jobs, job, this.context.largeTableBytes)) await finishPlainly(jobs, job, work);
          }),
        ),
      );
    }
    try {
      await this.clearTheWay(job);
      if ((await this.catchUp([job])).length === 0) return;
      await this.#with(async (jobs) => {
        await cutOver(jobs, job, work, budgetMs);
        await validate(jobs, job);
      });
    } catch (error) {
      // Someone else may have cut over first.
      const now = await this.#with((jobs) => jobs.find(job));
      if (now?.state !== "finished" && (now?.state !== "validating" || job.state === "validating")) throw error;
    }
  }

  /** `needed` is in the order in which they must end. A cutover catches up first, and tries again if it runs out of time. */
  async finish(needed: readonly Job[]): Promise<void> {
    for (const job of await this.catchUp(needed)) {
      const { name } = job;
      // A row that fails under the fence is found, and named, by the next catching up.
      const passes = (error: unknown, attempt: number): boolean =>
        ["conflict", "timeout"].includes(faultOf(error)) ||
        (faultOf(error) === "row" && attempt < 3 && !isRefusal(error)) ||
        (faultOf(error) === "connection" && this.context.reconnects);
      try {
        do {
          await retry(() => this.#attempt(job), {
            when: passes,
            forMs: this.context.patienceMs,
            firstDelayMs: 100,
            longestDelayMs: 2000,
            beforeWait: (error) => this.settings.onEvent?.({ event: "retrying", name, error }),
          });
        } while ((await this.#reread([job])).left.length > 0);
      } catch (error) {
        if (!passes(error, Infinity)) throw error;
        const message = `"${name}" found no moment to cut over in ${this.context.patienceMs} ms of trying. ${messageOf(error)}`;
        throw new FluensError("blocked", `${message} Run it again later, or with a longer cutoverMs or lockRetryMs.`, {
          cause: error,
        });
      }
      this.settings.onEvent?.({ event: "finished", name });
    }
  }
}
