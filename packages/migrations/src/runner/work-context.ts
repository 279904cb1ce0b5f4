import type { WorkContext } from "../background/context";
import type { WorkerSettings } from "../background/types";
import { checkingFirst, refuseNewerWork } from "../partitions/formats";
import { connecting } from "../partitions/link";
import { discover, type MigrationSource } from "./discovery";
import { historyTableName, readHistory } from "./history";
import { largeTableBytes } from "./live-plan";
import { lockPolicy } from "./lock-waits";
import type { MigratorOptions } from "./options";
import { codeFinder } from "./work-code";

type Lending = Pick<WorkContext, "lend" | "maxSessions" | "reconnects">;

/** Lends a new connection for each piece of work, once all that is stored has proved to be of this release's format. */
export function ownSessions({ provider, name }: MigratorOptions): Lending {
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
