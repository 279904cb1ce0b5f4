import { createBackground, type RunningBackground } from "../background/background";
import type { WorkContext } from "../background/context";
import type { Job } from "../background/jobs";
import { onceMethod, type Method } from "../background/method";
import type { WorkerSettings } from "../background/types";
import { conversionWork } from "../online/enqueue";
import { cutOverJob, lifecycleOf } from "../online/lifecycle";
import { trackedMethod } from "../online/method";
import { isLongWork } from "../operations/long-work";
import type { Operation } from "../operations/operation";
import { checkingFirst, refuseNewerWork } from "../partitions/formats";
import { connecting, type Lender } from "../partitions/link";
import { createPartitionStore } from "../partitions/store";
import { plan } from "../planning/plan";
import { discover, type MigrationSource } from "./discovery";
import { historyTableName, readHistory } from "./history";
import { parseJournal, stepChecksum } from "./journal";
import { largeTableBytes } from "./live-plan";
import { lockPolicy } from "./lock-waits";
import { checkWorkOptions } from "./option-checks";
import type { MigratorOptions } from "./options";
import { recordUp } from "./recording";

export { createPartitionStore };

type Lending = Pick<WorkContext, "lend" | "maxSessions" | "reconnects">;

/** Finds a job's code by recording its migration again. Code that is not what the history says was applied is not used. */
function codeFinder(
  options: MigratorOptions,
  lend: Lender,
  sources: () => readonly MigrationSource[],
): WorkContext["codeOf"] {
  const { dialect } = options.provider;
  const found = new Map<string, Method>();
  const methodFor = (job: Job, operation: Operation): Method | undefined => {
    if (!isLongWork(operation) || operation.kind === "ensureFinished") return undefined;
    if (operation.name !== (job.details.partOf ?? job.name)) return undefined;
    if (operation.kind === "backfill" && operation.visits === "once") return onceMethod(operation);
    const work = operation.kind === "convertToBigint" ? conversionWork(job, operation) : operation;
    return trackedMethod(job, work, largeTableBytes({ options }), lockPolicy(options).waitMs);
  };
  return async (job) => {
    const { version } = job;
    const id = `${version} ${job.enqueuedAt.getTime()} ${job.name}`;
    const source = sources().find((each) => each.version === version);
    if (source === undefined || found.has(id)) return found.get(id);
    const { operations, checksum } = await recordUp(source, dialect.conventions);
    const history = await lend(({ session }) => readHistory(session, dialect, historyTableName(options.name)));
    const row = history.rows.get(version);
    // In a migration that stopped halfway, the steps that have not run may have been edited since.
    const done = row?.progress === undefined ? [] : parseJournal(row.progress).steps;
    const [method] = plan(operations, dialect)
      .filter((step) => row?.checksum === checksum || done.some((each) => each.checksum === stepChecksum(step)))
      .flatMap(({ operation }) => methodFor(job, operation) ?? []);
    if (method !== undefined) found.set(id, method);
    return method;
  };
}

/** Lends a new connection for each piece of work, once all that is stored has proved to be of this release's format. */
function ownSessions({ provider, name }: MigratorOptions): Lending {
  const lend = checkingFirst(connecting(provider), async (link) => {
    await readHistory(link.session, link.dialect, historyTableName(name));
    await refuseNewerWork(link);
  });
  return { lend, maxSessions: provider.maxSessions ?? Infinity, reconnects: true };
}

export function workContext(
  options: MigratorOptions,
  sources?: readonly MigrationSource[],
  sessions: Lending = ownSessions(options),
): WorkContext {
  // Operating a job needs no migrations folder.
  const codeOf = codeFinder(options, sessions.lend, () => (sources ??= discover(options.migrations)));
  const locks = lockPolicy(options);
  return {
    ...sessions,
    history: options.name ?? "",
    largeTableBytes: largeTableBytes({ options }),
    locks,
    patienceMs: locks.forMs,
    codeOf,
  };
}

/** The `background` option, with all but the many `batch` events going to the logger too. */
export function workerSettings({ background, logger }: MigratorOptions): WorkerSettings {
  if (logger === undefined) return background ?? {};
  return {
    ...background,
    onEvent(event) {
      background?.onEvent?.(event);
      if (event.event !== "batch") logger.info({ ...event });
    },
  };
}

export function backgroundOf(options: MigratorOptions): RunningBackground {
  const background = createBackground(() => workContext(options), workerSettings(options));
  // An application may call `get(name).enqueue()` after every write, so those calls share one look at the formats.
  const shared = ownSessions(options);
  return {
    ...background,
    cutover: (name) => cutOverJob(workContext(options), workerSettings(options), name),
    get: (name) => lifecycleOf(workContext(options, undefined, shared), workerSettings(options), name),
    async work(work = {}) {
      checkWorkOptions(work, "work");
      return await background.work(work);
    },
  };
}
