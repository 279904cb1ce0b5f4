import type { WorkContext } from "../background/context";
import { abortJob, cleanUpJob, listJobs, pauseJob, resumeJob, retryJob, tuneJob, withJob } from "../background/control";
import { detailsOf } from "../background/status";
import type { Background } from "../background/types";
import { Workers } from "../background/workers";
import { cutOverJob, lifecycleOf } from "../online/lifecycle";
import { checkWorkOptions } from "./option-checks";
import type { MigratorOptions } from "./options";
import { ownSessions, workContext, workerSettings } from "./work-context";

export interface RunningBackground {
  readonly background: Background;
  /** Stops the workers that are running, and waits for them. */
  stop(): Promise<void>;
}

export function backgroundOf(options: MigratorOptions): RunningBackground {
  const workers = new Workers();
  const settings = workerSettings(options);
  // Each call reads the migrations afresh.
  const context = (): WorkContext => workContext(options);
  // An application may call `get(name).enqueue()` after every write, so those calls share one look at the formats.
  const shared = ownSessions(options);
  const background: Background = {
    async work(work = {}) {
      checkWorkOptions(work, "work");
      return await workers.run(context(), { ...settings, ...work });
    },
    list: () => listJobs(context()),
    show: (name) => withJob(context(), name, detailsOf),
    pause: (name) => pauseJob(context(), name),
    resume: (name) => resumeJob(context(), name),
    abort: (name) => abortJob(context(), name),
    retry: (name) => retryJob(context(), name),
    set: (name, tuning) => tuneJob(context(), name, tuning),
    cleanup: (name) => cleanUpJob(context(), name),
    cutover: (name) => cutOverJob(context(), settings, name),
    get: (name) => lifecycleOf(workContext(options, undefined, shared), settings, name),
  };
  return { background, stop: () => workers.stop() };
}
