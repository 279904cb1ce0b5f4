import type { WorkerSettings, WorkOptions } from "../background/types";
import { checkAmount, checkKeys, refuseOption, type Keys } from "../option-checks";
import type { Dialect } from "../provider/dialect";
import { historyTableName } from "./history";
import type { DownOptions, InspectOptions, MigratorOptions, ScriptRange, UpOptions, VerifyOptions } from "./options";

export const MIGRATOR_OPTIONS: Keys<MigratorOptions> = {
  provider: true,
  migrations: true,
  name: true,
  messaging: true,
  largeTableBytes: true,
  lockWaitMs: true,
  lockRetryMs: true,
  background: true,
  logger: true,
};

const WORKER_SETTINGS: Keys<WorkerSettings> = {
  concurrency: true,
  leaseMs: true,
  maxReplicationLagMs: true,
  cutoverMs: true,
  healthy: true,
  onEvent: true,
};
const WORK_OPTIONS: Keys<WorkOptions> = { ...WORKER_SETTINGS, signal: true, forMs: true, untilDone: true };

export type Command = "up" | "down" | "status" | "verify" | "sql";

const COMMAND_OPTIONS: Record<Command, object> = {
  up: { to: true, allowOutOfOrder: true } satisfies Keys<UpOptions>,
  down: { to: true, steps: true, allowDataLoss: true } satisfies Keys<DownOptions>,
  status: { loadAll: true } satisfies Keys<InspectOptions>,
  verify: { loadAll: true, drift: true } satisfies Keys<VerifyOptions>,
  sql: { from: true, to: true } satisfies Keys<ScriptRange>,
};

/** Ignoring a mistyped option, such as Umzug's `step`, would run other migrations than were meant. */
export function checkCommandOptions(command: Command, options: unknown): void {
  checkKeys(command, options, COMMAND_OPTIONS[command]);
}

export function checkWorkOptions(options: WorkOptions, caller: "background" | "work"): void {
  checkKeys(caller, options, caller === "work" ? WORK_OPTIONS : WORKER_SETTINGS);
  checkAmount("concurrency", options.concurrency, 1);
  checkAmount("leaseMs", options.leaseMs, 1);
  checkAmount("maxReplicationLagMs", options.maxReplicationLagMs, 0);
  checkAmount("cutoverMs", options.cutoverMs, 1);
  checkAmount("forMs", options.forMs, 0);
}

/** For what needs no database, and takes a dialect in the place of a provider. */
export function checkOfflineOptions(caller: string, options: { readonly dialect: Dialect }, known: object): void {
  checkKeys(caller, options, known);
  if (typeof options.dialect?.statements !== "function")
    refuseOption(`${caller}() needs a "dialect", such as postgresDialect.`);
}

export function checkMigratorOptions(options: MigratorOptions): void {
  const { provider, messaging, migrations = "" } = Object(options) as Partial<MigratorOptions>;
  if (typeof provider?.connect !== "function")
    refuseOption('createMigrator needs a "provider", such as postgres(url).');
  checkKeys("createMigrator", options, MIGRATOR_OPTIONS);
  if (messaging !== undefined && !Array.isArray(messaging?.schemas))
    refuseOption('"messaging" needs a list: { schemas: ["orders"] }.');
  if (
    typeof migrations !== "string" &&
    !Array.isArray(migrations) &&
    (migrations as URL | null)?.protocol !== "file:"
  ) {
    refuseOption('"migrations" must be a folder (a path or a file URL), or a list of migration classes.');
  }
  checkAmount("largeTableBytes", options.largeTableBytes, 0);
  checkAmount("lockWaitMs", options.lockWaitMs, 1);
  checkAmount("lockRetryMs", options.lockRetryMs, 0);
  checkWorkOptions(options.background ?? {}, "background");
  historyTableName(options.name);
}
