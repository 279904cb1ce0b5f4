import { commandFor } from "../background/commands";
import type { WorkContext } from "../background/context";
import { refuse, withJob } from "../background/control";
import { jobsBefore, methodOf } from "../background/finishing";
import type { Job } from "../background/jobs";
import { readKeyedTable, type KeyedTable } from "../background/keyed-table";
import { steppedJob } from "../background/stepped-job";
import type { BackgroundMigration, KeyValue, WorkerSettings } from "../background/types";
import { wholeMs } from "../limits";
import { checkAmount, checkKeys } from "../option-checks";
import type { BatchAccess, Key } from "../provider/batch-access";
import { pause } from "../retry";
import { Completion } from "./completion";
import { cutOver, CUTOVER_MS, outOfTime } from "./cutover";
import { validate } from "./method";
import { trackingOf } from "../background/tracking";

/** The job, and those that must end before it. */
function neededFor(context: WorkContext, name: string): Promise<Job[]> {
  return withJob(context, name, async (jobs, job) => {
    if (job.details.tracked !== true)
      refuse(
        `"${name}" visits each row once, so it has no queue and no cutover. Run ${commandFor(job.history, "work --until-done")}.`,
      );
    return jobsBefore({ kind: "ensureFinished", name }, jobs, await jobs.all(), context.history);
  });
}

export async function cutOverJob(context: WorkContext, settings: WorkerSettings, name: string): Promise<void> {
  await new Completion(context, settings).finish(await neededFor(context, name));
}

function keyText({ keyTextOf = String }: BatchAccess, { key }: KeyedTable, given: KeyValue): Key {
  const isRow = typeof given === "object" && !Array.isArray(given);
  const values: unknown[] = isRow ? key.map(({ name }) => (given as Record<string, unknown>)[name]) : [given].flat();
  if (values.length === key.length && values.every((value) => ["string", "number", "bigint"].includes(typeof value)))
    return (values as (string | number | bigint)[]).map(keyTextOf);
  return refuse(`A key needs a string, number or bigint for each of: ${key.map(({ name }) => name).join(", ")}.`);
}

/** A signal from one side to the other. */
function latch(): { readonly opened: Promise<void>; readonly open: () => void } {
  let open = (): void => {};
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { opened, open };
}

/** A cutover whose transaction stays open while its caller goes from stage to stage. */
class StagedCutover {
  stage: "fenced" | "drained" | "over" = "fenced";
  readonly fenced = latch();
  readonly mayDrain = latch();
  readonly drained = latch();
  readonly mayComplete = latch();
  readonly ended: Promise<void>;

  constructor(context: WorkContext, job: Job, budgetMs: number) {
    const awaitCaller = async (reached: () => void, next: Promise<void>, deadline: number): Promise<void> => {
      reached();
      const timer = new AbortController();
      await Promise.race([next, pause(wholeMs(deadline - performance.now()), timer.signal)]).finally(() =>
        timer.abort(),
      );
      if (performance.now() >= deadline - 1) throw outOfTime(job, budgetMs);
    };
    this.ended = methodOf(context, job).then(({ work }) =>
      withJob(context, job.name, async (jobs) => {
        await cutOver(jobs, job, work, budgetMs, {
          fenced: (deadline) => awaitCaller(this.fenced.open, this.mayDrain.opened, deadline),
          drained: (deadline) => awaitCaller(this.drained.open, this.mayComplete.opened, deadline),
        });
        await validate(jobs, job);
      }),
    );
    // The caller's next call reports what went wrong.
    const end = (): void => void (this.stage = "over");
    this.ended.then(end, end);
  }
}

/** One background migration, for a caller that drives it. */
export function lifecycleOf(context: WorkContext, settings: WorkerSettings, name: string): BackgroundMigration {
  let staged: StagedCutover | undefined;

  async function at(stage: "fenced" | "drained", call: string, earlier: string): Promise<StagedCutover> {
    const current = staged;
    if (current?.stage === "over") {
      staged = undefined;
      await current.ended;
    }
    return current?.stage === stage ? current : refuse(`${call}() must come right after ${earlier}().`);
  }

  return {
    ...steppedJob(context, name),
    async enqueue(keys: readonly KeyValue[]): Promise<void> {
      await neededFor(context, name);
      await withJob(context, name, (jobs, seen) =>
        jobs.link.session.transaction(async () => {
          // A cutover holds this lock, so no key slips in behind its last look at the queue.
          const job = (await jobs.find(seen, "update")) ?? seen;
          if (!["queued", "running", "ready", "paused", "quarantined", "failed"].includes(job.state))
            refuse(`"${name}" is ${job.state}, and takes no more keys.`);
          const target = await readKeyedTable(jobs.link, job.table);
          const texts = keys.map((key) => keyText(jobs.link.access, target, key));
          // A job that was put off visits every row when it is finished.
          if (job.details.deferred !== true) await trackingOf(jobs, job, target).queue.add(texts);
        }),
      );
    },
    async fence(options = {}): Promise<void> {
      checkKeys("fence", options, { budgetMs: true });
      checkAmount("budgetMs", options.budgetMs, 1);
      const { budgetMs = settings.cutoverMs ?? CUTOVER_MS } = options;
      if (staged !== undefined && staged.stage !== "over")
        refuse(`"${name}" is fenced already. Go on with drain() and complete().`);
      const needed = await neededFor(context, name);
      const job = needed.find((each) => each.name === name) ?? refuse(`"${name}" has finished.`);
      if (job.details.deferred === true)
        refuse(`The table of "${name}" is small or needs no copy, so there is nothing to fence. Call cutover().`);
      const completion = new Completion(context, settings);
      await completion.finish(needed.slice(0, needed.indexOf(job)));
      await completion.catchUp([job]);
      await completion.clearTheWay(job);
      staged = new StagedCutover(context, job, budgetMs);
      await Promise.race([staged.fenced.opened, staged.ended]);
    },
    async drain(): Promise<void> {
      const cutover = await at("fenced", "drain", "fence");
      cutover.mayDrain.open();
      await Promise.race([cutover.drained.opened, cutover.ended]);
      if (cutover.stage === "fenced") cutover.stage = "drained";
    },
    async complete(): Promise<void> {
      const cutover = await at("drained", "complete", "drain");
      staged = undefined;
      cutover.mayComplete.open();
      await cutover.ended;
    },
  };
}
