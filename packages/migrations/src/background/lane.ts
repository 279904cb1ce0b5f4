import { randomUUID } from "node:crypto";
import { setImmediate as yieldToEvents } from "node:timers/promises";
import { FluensError } from "../errors";
import { processName } from "../partitions/claim";
import { faultOf } from "../partitions/link";
import { errorText } from "../partitions/tables";
import { pause } from "../retry";
import type { Brakes } from "./brakes";
import { claimWork, tendJob, type WorkContext } from "./context";
import { QUEUE_PARTITION } from "./frontier";
import { isActive, Jobs, type Job } from "./jobs";
import type { Method } from "./method";
import { Fenced, type PartitionWork } from "./partition-work";
import { readyMessage } from "./ready";
import { Stepper } from "./stepper";
import type { WorkEvent } from "./types";

/** How long a connection stays with one partition while other jobs want a turn. */
const TURN_MS = 2000;

/** A job that can run, with its code. */
export interface Runnable {
  readonly job: Job;
  readonly schema: string | undefined;
  readonly method: Method;
}

/** What a worker's connections share. */
export interface Crew {
  readonly context: WorkContext;
  readonly signal: AbortSignal;
  readonly leaseMs: number | undefined;
  readonly brakes: Brakes;
  emit(event: WorkEvent): void;
  /** Notes that a job which follows writes has nothing to do for now. */
  caughtUp(job: Job): void;
  /** Tells idle connections that there is something new to look at. */
  wake(): void;
}

/** One connection's worth of work: it holds one partition at a time. */
export class Lane {
  /** Unique, so that a job which was cancelled and enqueued again is not taken for the old one. */
  readonly #owner = `${processName()}:${randomUUID().slice(0, 8)}`;
  readonly #jobs = new Map<string, { readonly stepper: Stepper; servedAt: number }>();
  /** Kept through a lost connection, so that the work goes on without waiting for the lease to run out. */
  #held: { readonly name: string; readonly work: PartitionWork } | undefined;

  constructor(private readonly crew: Crew) {}

  #stateOf({ job, schema, method }: Runnable): { readonly stepper: Stepper; servedAt: number } {
    const { context, signal } = this.crew;
    const id = `${job.ordinal} ${job.name}`;
    const state = this.#jobs.get(id) ?? {
      stepper: new Stepper({
        context,
        schema,
        signal,
        maxAttempts: method.work.options.maxAttempts,
        emit: (event) => this.crew.emit(event),
      }),
      servedAt: -Infinity,
    };
    this.#jobs.set(id, state);
    return state;
  }

  /** Gives a turn to the job that has waited longest for one. Resolves to how long there is nothing to do. */
  async turn(runnable: readonly Runnable[]): Promise<number> {
    if (!runnable.some(({ job }) => job.name === this.#held?.name)) await this.letGo();
    const rank = (each: Runnable): number =>
      each.job.name === this.#held?.name ? -Infinity : Math.max(this.#stateOf(each).servedAt, -1);
    let idleMs = Infinity;
    for (const each of runnable.toSorted((a, b) => rank(a) - rank(b))) {
      const restMs = this.#stateOf(each).servedAt + each.job.intervalMs - performance.now();
      if (restMs > 0) idleMs = Math.min(idleMs, restMs);
      else if (await this.#serve(each)) return 0;
    }
    return idleMs;
  }

  /** If that fails, the lease runs out instead. */
  async letGo(): Promise<void> {
    const held = this.#held;
    this.#held = undefined;
    await held?.work.claim.release().catch(() => {});
  }

  async #serve(runnable: Runnable): Promise<boolean> {
    const { job, schema } = runnable;
    const { context } = this.crew;
    try {
      const served = await this.#work(runnable);
      await this.letGo();
      return served;
    } catch (error) {
      const fault = faultOf(error);
      if (fault === "connection") throw error;
      await this.letGo();
      if (error instanceof Fenced) return true;
      // This worker is too old for the job, which a newer one may be doing well.
      if (error instanceof FluensError && error.code === "history-conflict") throw error;
      if (fault === "conflict" || fault === "timeout") {
        this.crew.emit({ event: "retrying", name: job.name, error });
        // The partition goes to the back of the line, and whoever waited for its rows gets them.
        // A job that has yet to begin wanted the whole table, so the application needs longer to catch up.
        await pause(job.details.deferred ? context.locks.firstDelayMs : 50, this.crew.signal);
        return true;
      }
      if (await context.lend((link) => new Jobs(link, schema).fail(job, errorText(error)))) {
        this.crew.emit({ event: "failed", name: job.name, error });
      }
      this.crew.wake();
      return true;
    }
  }

  async #isHeldBack({ name }: Job): Promise<boolean> {
    const reason = await this.crew.brakes.reason();
    if (this.crew.brakes.isNews(name, reason) && reason !== undefined && !this.crew.signal.aborted)
      this.crew.emit({ event: "holding", name, reason });
    return reason !== undefined;
  }

  async #work(runnable: Runnable): Promise<boolean> {
    const { schema, method } = runnable;
    const { context, signal, leaseMs } = this.crew;
    if (await this.#isHeldBack(runnable.job)) return false;
    if (this.#held?.name !== runnable.job.name) await this.letGo();
    const tended = this.#held === undefined ? await tendJob(context, schema, runnable.job, method) : "claimable";
    if (tended === "idle") return this.#rest(runnable);
    if (tended === "moved") return true;
    const work =
      this.#held?.work ?? (await claimWork(context, schema, runnable.job, method, { owner: this.#owner, leaseMs }));
    if (work === "busy") return false;
    if (work === "done") return await this.#close(runnable);
    this.#held = { name: runnable.job.name, work };
    const state = this.#stateOf(runnable);
    for (const endsAt = performance.now() + TURN_MS; !signal.aborted && performance.now() < endsAt;) {
      // Read again for each batch, so that an operator's change takes effect by the next.
      const [job, restMs] = await context.lend(
        async (link) => [await new Jobs(link, schema).find(runnable.job), link.access.restMs] as const,
      );
      if (job === undefined || !isActive(job)) break;
      const prepares = work.unprepared;
      await state.stepper.persevere(job, work);
      if (prepares) {
        this.crew.wake();
        continue;
      }
      state.servedAt = performance.now();
      // An embedded database answers at once, so nothing else would get a turn.
      await (restMs > 0 ? pause(restMs, signal) : yieldToEvents());
      if (work.finished || job.intervalMs > 0 || (await this.#isHeldBack(job))) break;
    }
    if (!work.finished || work.claim.id !== QUEUE_PARTITION) return true;
    await this.#close(runnable);
    return this.#rest(runnable);
  }

  #rest({ job }: Runnable): false {
    this.crew.caughtUp(job);
    return false;
  }

  async #close({ job, schema }: Runnable): Promise<boolean> {
    const state = await this.crew.context.lend((link) => new Jobs(link, schema).settle(job));
    if (state === "finished") this.crew.emit({ event: state, name: job.name });
    if (state === "ready") this.crew.emit({ event: state, name: job.name, message: readyMessage(job) });
    if (state !== undefined) this.crew.wake();
    return state !== undefined;
  }
}
