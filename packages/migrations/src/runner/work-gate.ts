import type { WorkContext } from "../background/context";
import { applyWhileReverting, enqueue } from "../background/enqueue";
import { jobsBefore, membersOf, methodOf, refuseObstacles } from "../background/finishing";
import { isOpen, Jobs, unknownJob, type Job } from "../background/jobs";
import { removeTraces } from "../background/tracking";
import type { Direction } from "../dsl/migration";
import { FluensError } from "../errors";
import { Completion } from "../online/completion";
import { enqueueTracked } from "../online/enqueue";
import { lockToFinish } from "../online/locking";
import { isStillSmall } from "../online/method";
import { finishPlainly } from "../online/plain";
import { describeOperation } from "../operations/describe";
import { isLongWork, type LongWork } from "../operations/long-work";
import type { Operation } from "../operations/operation";
import { connecting, linkOf, sharing, type Link } from "../partitions/link";
import type { Step } from "../planning/plan";
import type { Database } from "./database";
import { workContext, workerSettings } from "./work-context";

function declares(operation: Operation): operation is Exclude<LongWork, { kind: "ensureFinished" }> {
  return isLongWork(operation) && operation.kind !== "ensureFinished";
}

/** Ties one migration to background work: it enqueues it, and keeps steps from overtaking what is unfinished. */
export class WorkGate {
  onBreaking: (() => void) | undefined;
  readonly #link: Link;
  readonly #context: WorkContext;
  /** While no work is open, steps need not ask. */
  #anyOpen = false;
  /** The names of the work that this migration declares. */
  readonly #declared = new Set<string>();
  #steps: readonly Step[] = [];

  constructor(
    private readonly database: Database,
    private readonly version: bigint,
    private readonly direction: Direction,
  ) {
    const { options, session, dialect, sources } = database;
    this.#link = linkOf(session, dialect);
    // The runner holds a session, and where there can be no other, the work is done on that.
    const spare = (options.provider.maxSessions ?? Infinity) - 1;
    const lend = spare > 0 ? connecting(options.provider) : sharing(this.#link);
    this.#context = workContext(options, sources, { lend, maxSessions: Math.max(spare, 1), reconnects: spare > 0 });
  }

  /** The work that must finish first. It throws if that work cannot. */
  async #needed(operations: readonly Operation[]): Promise<Job[]> {
    const jobs = await Jobs.open(this.#link);
    const all = (await jobs?.all()) ?? [];
    const { history } = this.#context;
    const own = all.filter((job) => job.history === history);
    const names = new Set(own.map(({ name }) => name));
    for (const operation of operations) {
      if (declares(operation)) this.#declared.add(operation.name);
      if (
        declares(operation) &&
        this.direction === "down" &&
        (operation.kind !== "backfill" || operation.visits !== "once")
      ) {
        const message = `down() cannot hold ${describeOperation(operation)}, as nothing could finish it. Make the change in a new migration.`;
        throw new FluensError("invalid-migration", message);
      }
      if (operation.kind === "ensureFinished" && !names.has(operation.name) && !this.#declared.has(operation.name))
        throw unknownJob(operation.name, own);
    }
    if (jobs === undefined) return [];
    const staying = all.filter((job) => !this.#cancels(job));
    const needed = [...new Set(operations.flatMap((operation) => jobsBefore(operation, jobs, staying, history)))];
    await refuseObstacles(this.#context, jobs, needed);
    const named = operations.flatMap((each) =>
      each.kind === "ensureFinished" ? membersOf(all, history, each.name) : [],
    );
    if ([...named, ...needed].some(({ details }) => details.breaking)) this.onBreaking?.();
    this.#anyOpen ||= staying.some(isOpen);
    return needed;
  }

  #cancels({ history, version }: Job): boolean {
    return this.direction === "down" && history === this.#context.history && version === this.version;
  }

  /** Refuses, before the migration starts, what is sure to stop it halfway. */
  async review(steps: readonly Step[]): Promise<void> {
    this.#steps = steps;
    const names = steps.flatMap(({ operation }) => (declares(operation) ? [operation.name] : []));
    // Even under conditions that exclude each other: a worker finds the code by its name alone.
    const twice = names.find((name, index) => names.indexOf(name) < index);
    if (twice !== undefined)
      throw new FluensError("invalid-migration", `two backfills are named "${twice}". Give each its own name.`);
    const certain = steps.filter((step) => step.kind === "action" && (!step.conditional || declares(step.operation)));
    await this.#needed(certain.map(({ operation }) => operation));
  }

  /** The operations of one sort that are sure to come straight after this one. */
  #runAfter(operation: Operation, isOfSort: (next: Operation) => boolean): Operation[] {
    const rest = this.#steps.slice(this.#steps.findIndex((step) => step.operation === operation) + 1);
    const end = rest.findIndex((step) => step.kind !== "action" || step.conditional || !isOfSort(step.operation));
    return rest.slice(0, end < 0 ? undefined : end).map((step) => step.operation);
  }

  /** `needed`, and the work that is to be finished straight after it. */
  async #withNext(operation: Operation, needed: Job[]): Promise<Job[]> {
    const next = this.#runAfter(operation, ({ kind }) => kind === "ensureFinished");
    return next.length === 0 ? needed : await this.#needed([operation, ...next]);
  }

  /** What must finish before this operation, and whether all of that is small enough for the migration's transaction. */
  async #before(operation: Operation): Promise<{ needed: Job[]; jobs?: Jobs | undefined; plain: boolean }> {
    const needed = this.#anyOpen || operation.kind === "ensureFinished" ? await this.#needed([operation]) : [];
    const jobs = needed.length === 0 ? undefined : await Jobs.open(this.#link);
    let plain = true;
    for (const job of needed)
      plain &&= jobs !== undefined && (await isStillSmall(jobs, job, this.#context.largeTableBytes));
    return { needed, jobs, plain };
  }

  /** Inside the migration's transaction: finishes small work that must come first, and tells whether large work is left. */
  async holdsBack(operation: Operation): Promise<boolean> {
    const { needed, jobs, plain } = await this.#before(operation);
    if (!plain || jobs === undefined) return !plain;
    // The job may be of this very transaction, which no other connection sees.
    const { options, sources } = this.database;
    const context = workContext(options, sources, { lend: sharing(this.#link), maxSessions: 1, reconnects: false });
    await lockToFinish(this.#link, context, await this.#withNext(operation, needed));
    for (const job of needed) if (!(await finishPlainly(jobs, job, (await methodOf(context, job)).work))) return true;
    return false;
  }

  /** Outside any transaction: finishes the large work that must come before this operation. */
  async open(operation: Operation): Promise<void> {
    for (let before = await this.#before(operation); !before.plain; before = await this.#before(operation)) {
      const completion = new Completion(this.#context, workerSettings(this.database.options));
      // So that the cutovers come close together, and none comes if another's copy fails.
      const together = await this.#withNext(operation, before.needed);
      if (together.length > before.needed.length) await completion.catchUp(together);
      await completion.finish(before.needed);
    }
  }

  /** Inside the migration's transaction. `ensureFinished` has nothing left to do once the gate has let it through. */
  async perform(operation: LongWork, blockingAllowed: boolean): Promise<void> {
    if (operation.kind === "ensureFinished") return;
    const { history } = this.#context;
    const origin = {
      history,
      version: this.version,
      largeTableBytes: blockingAllowed ? Infinity : this.#context.largeTableBytes,
    };
    this.#anyOpen = true;
    if (operation.kind !== "backfill" || operation.visits !== "once")
      await enqueueTracked(this.#link, operation, origin, this.#runAfter(operation, declares));
    else if (this.direction === "up") await enqueue(this.#link, operation, origin);
    else await applyWhileReverting(this.#link, operation, origin.largeTableBytes);
  }

  /** Inside the transaction that reverts the migration: removes the work that it enqueued. */
  async cancel(): Promise<void> {
    const jobs = await Jobs.open(this.#link);
    if (jobs === undefined) return;
    for (const job of (await jobs.all()).filter((each) => this.#cancels(each))) {
      await jobs.rows.delete({ history: job.history, name: job.name });
      await jobs.clear(job);
      await removeTraces(jobs, job);
    }
  }
}
