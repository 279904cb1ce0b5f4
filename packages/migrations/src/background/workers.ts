import { FluensError } from "../errors";
import { withJobs, type WorkContext } from "./context";
import { obstacleOf } from "./status";
import type { WorkOptions, WorkSummary } from "./types";
import { Worker } from "./worker";

/** A pause or an abort is someone's choice. Failures are not, and must not pass for success. */
async function throwFailures(context: WorkContext): Promise<void> {
  const obstacles = await withJobs(context, async (jobs) => {
    const lines: (string | undefined)[] = [];
    for (const job of await jobs.all()) {
      const failed = job.state === "failed" || job.state === "quarantined";
      if (failed && job.history === context.history) lines.push(await obstacleOf(jobs, job));
    }
    return lines;
  });
  if (obstacles !== undefined && obstacles.length > 0) throw new FluensError("background", obstacles.join("\n"));
}

/** The workers that one migrator has running. */
export class Workers {
  readonly #running = new Map<Worker, Promise<unknown>>();

  async run(context: WorkContext, options: WorkOptions): Promise<WorkSummary> {
    const worker = new Worker(context, options);
    const done = worker.run().then(async (summary) => {
      if (options.untilDone === true) await throwFailures(context);
      return summary;
    });
    this.#running.set(worker, done);
    return await done.finally(() => this.#running.delete(worker));
  }

  /** Stops them, and waits for them. */
  async stop(): Promise<void> {
    for (const worker of this.#running.keys()) worker.stop();
    await Promise.allSettled(this.#running.values());
  }
}
