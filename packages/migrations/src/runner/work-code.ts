import type { WorkContext } from "../background/context";
import type { Job } from "../background/jobs";
import { onceMethod, type Method } from "../background/method";
import { conversionWork } from "../online/enqueue";
import { trackedMethod } from "../online/method";
import { isLongWork } from "../operations/long-work";
import type { Operation } from "../operations/operation";
import type { Lender } from "../partitions/link";
import { plan } from "../planning/plan";
import type { MigrationSource } from "./discovery";
import { historyTableName, readHistory } from "./history";
import { parseJournal, stepChecksum } from "./journal";
import { largeTableBytes } from "./live-plan";
import { lockPolicy } from "./lock-waits";
import type { MigratorOptions } from "./options";
import { recordUp } from "./recording";

/** Finds a job's code by recording its migration again. Code that is not what the history says was applied is not used. */
export function codeFinder(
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
