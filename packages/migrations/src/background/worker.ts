import { wholeMs } from "../limits";
import { faultOf } from "../partitions/link";
import { pause, retry } from "../retry";
import { Brakes } from "./brakes";
import { withJobs, type WorkContext } from "./context";
import { isActive, isOpen, type Job } from "./jobs";
import { Lane, type Crew, type Runnable } from "./lane";
import { statusOf } from "./status";
import type { WorkEvent, WorkOptions, WorkSummary } from "./types";

const CONCURRENCY = 2;
/** How soon an idle worker notices new work, a resumed job or a lease that has run out. */
const POLL_MS = 1000;
const BUSY_POLL_MS = 200;
const PROGRESS_EVERY_MS = 1000;

/** Runs the jobs of one history on a few connections. The database alone coordinates it with other workers. */
export class Worker implements Crew {
  readonly signal: AbortSignal;
  readonly leaseMs: number | undefined;
  readonly brakes: Brakes;
  readonly #stop = new AbortController();
  #waking = new AbortController();
  readonly #skipped = new Set<string>();
  readonly #caughtUp = new Set<string>();
  /** Whether it stopped because nothing was left that it could do. */
  ranOutOfWork = false;
  #reportedAt = -Infinity;
  #failure: { readonly error: unknown } | undefined;
  #batches = 0;
  #rows = 0;

  /** `wants` narrows the jobs that it works on, and waits for. */
  constructor(
    readonly context: WorkContext,
    private readonly options: WorkOptions,
    private readonly wants: (job: Job) => boolean = () => true,
  ) {
    this.signal = this.#stop.signal;
    this.leaseMs = options.leaseMs;
    this.brakes = new Brakes(context.lend, options, this.signal);
  }

  emit(event: WorkEvent): void {
    if (event.event === "batch") {
      this.#batches += 1;
      this.#rows += event.rows;
    }
    try {
      this.options.onEvent?.(event);
    } catch (error) {
      // A listener's fault must not be blamed on a row.
      this.#failure ??= { error };
      this.stop();
    }
  }

  caughtUp({ name }: Job): void {
    if (this.#caughtUp.has(name)) return;
    this.#caughtUp.add(name);
    this.wake();
  }

  wake(): void {
    this.#waking.abort();
    this.#waking = new AbortController();
  }

  readonly stop = (): void => {
    this.#stop.abort();
    this.wake();
  };

  async run(): Promise<WorkSummary> {
    const { signal, forMs, concurrency = CONCURRENCY } = this.options;
    // A database that cannot be reached at all is a mistake to report, not an outage to sit out.
    await this.#open();
    const timer = forMs === undefined ? undefined : setTimeout(this.stop, wholeMs(forMs));
    signal?.addEventListener("abort", this.stop);
    if (signal?.aborted === true) this.stop();
    await Promise.all(Array.from({ length: Math.min(concurrency, this.context.maxSessions) }, () => this.#runLane()));
    clearTimeout(timer);
    signal?.removeEventListener("abort", this.stop);
    if (this.#failure !== undefined) throw this.#failure.error;
    return { batches: this.#batches, rows: this.#rows, unfinished: (await this.#open()).map(({ name }) => name) };
  }

  #isMine(job: Job): boolean {
    return job.history === this.context.history && this.wants(job);
  }

  async #open(): Promise<Job[]> {
    return ((await withJobs(this.context, (jobs) => jobs.all())) ?? []).filter(
      (job) => isOpen(job) && this.#isMine(job),
    );
  }

  async #runLane(): Promise<void> {
    const lane = new Lane(this);
    const passes = (error: unknown): boolean =>
      faultOf(error) === "conflict" || (faultOf(error) === "connection" && this.context.reconnects);
    try {
      while (!this.signal.aborted) {
        await retry(() => this.#turn(lane), {
          when: passes,
          firstDelayMs: 50,
          longestDelayMs: 2000,
          signal: this.signal,
          beforeWait: (error) => this.emit({ event: "retrying", name: "", error }),
        });
      }
    } catch (error) {
      if (!(this.signal.aborted && passes(error))) this.#failure ??= { error };
      this.stop();
    } finally {
      await lane.letGo();
    }
  }

  async #turn(lane: Lane): Promise<void> {
    if (this.signal.aborted) return;
    const waking = this.#waking.signal;
    const { runnable, waiting } = await this.#look();
    const resting = ({ job }: Runnable): boolean => job.state === "ready" && this.#caughtUp.has(job.name);
    if (this.options.untilDone === true && !waiting && runnable.every(resting)) {
      this.ranOutOfWork = true;
      return this.stop();
    }
    for (const { job } of runnable) if (job.state !== "ready") this.#caughtUp.delete(job.name);
    const idleMs = await lane.turn(runnable);
    if (idleMs > 0) await pause(Math.min(idleMs, runnable.length > 0 ? BUSY_POLL_MS : POLL_MS), waking);
  }

  /** The jobs that can run now. `waiting` ones stand behind another history's job, which a worker of its own can finish. */
  async #look(): Promise<{ runnable: Runnable[]; waiting: boolean }> {
    const reports = this.options.onEvent !== undefined && performance.now() - this.#reportedAt >= PROGRESS_EVERY_MS;
    if (reports) this.#reportedAt = performance.now();
    const seen = await withJobs(this.context, async (jobs) => {
      const all = await jobs.all();
      const active = all
        .filter((job) => isActive(job) && this.#isMine(job))
        .map((job) => ({ job, first: jobs.ahead(job, all)[0] }));
      for (const { job } of reports ? active.filter((each) => !each.job.details.deferred) : [])
        this.emit({ event: "progress", name: job.name, status: await statusOf(jobs, job) });
      return { schema: jobs.schema, active };
    });
    const runnable: Runnable[] = [];
    let waiting = false;
    for (const { job, first } of seen?.active ?? []) {
      if (first !== undefined) {
        waiting ||= first.history !== job.history && isActive(first) && first.state !== "ready";
        continue;
      }
      const method = await this.context.codeOf(job);
      if (method !== undefined) runnable.push({ job, method, schema: seen?.schema });
      else if (!this.#skipped.has(job.name)) this.emit({ event: "skipped", name: job.name });
      if (method === undefined) this.#skipped.add(job.name);
    }
    return { runnable, waiting };
  }
}
