import { FluensError } from "../errors";
import { claimWork, tendJob, withJobs, type WorkContext } from "./context";
import { withJob } from "./control";
import { methodOf } from "./finishing";
import { isActive, type Job } from "./jobs";
import { obstacleOf } from "./status";
import { Stepper } from "./stepper";
import type { BackgroundMigration } from "./types";

/** A job that its caller drives batch by batch. */
export function steppedJob(context: WorkContext, name: string): Pick<BackgroundMigration, "processBatch"> {
  let stepper: Stepper | undefined;
  async function isFinished(job: Job): Promise<boolean> {
    const state = await withJobs(context, async (jobs) => (await jobs.settle(job)) ?? (await jobs.find(job))?.state);
    return state === "finished" || state === "ready";
  }
  return {
    async processBatch() {
      const { job, schema } = await withJob(context, name, async (jobs, found) => {
        const [first] = jobs.ahead(found, await jobs.all());
        const obstacle = await obstacleOf(jobs, found);
        if (obstacle !== undefined) throw new FluensError("background", obstacle);
        if (first !== undefined && isActive(found))
          throw new FluensError(
            "background",
            `"${name}" waits for "${first.name}", which is on the same table. Finish that first.`,
          );
        return { job: found, schema: jobs.schema };
      });
      if (!isActive(job)) return { rows: 0, finished: true };
      const method = await methodOf(context, job);
      const tended = await tendJob(context, schema, job, method);
      if (tended !== "claimable") return { rows: 0, finished: tended === "idle" };
      const work = await claimWork(context, schema, job, method, {});
      if (typeof work === "string") return { rows: 0, finished: work === "done" && (await isFinished(job)) };
      stepper ??= new Stepper({ context, schema, maxAttempts: 1, emit: () => {} });
      const rows = await stepper.once(job, work).finally(() => work.claim.release().catch(() => {}));
      return { rows, finished: work.finished && (await isFinished(job)) };
    },
  };
}
