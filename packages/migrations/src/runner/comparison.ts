import type { ProviderConventions } from "../operations/conventions";
import type { MigrationSource } from "./discovery";
import type { VerificationProblem } from "./errors";
import type { History, HistoryRow } from "./history";
import type { MigrationInfo, MigrationState } from "./migrator";
import { byVersion } from "./versions";

/** One version, as the code and the history each know it. */
export interface Entry extends MigrationInfo {
  readonly state: MigrationState;
  readonly source: MigrationSource | undefined;
  readonly row: HistoryRow | undefined;
}

/** An entry that the code has. */
export interface KnownEntry extends Entry {
  readonly source: MigrationSource;
}

export function isUnfinished(entry: Entry): entry is KnownEntry {
  return entry.state === "pending" || entry.state === "half-applied";
}

async function hasChanged(
  source: MigrationSource,
  row: HistoryRow,
  conventions: ProviderConventions,
): Promise<boolean> {
  const { recordUp } = require("./recording") as typeof import("./recording");
  return (await recordUp(source, conventions)).checksum !== row.checksum;
}

/** Lines the code up with the history. Unless `loadAll`, a file whose bytes are those that were applied is not loaded. */
export async function compare(
  sources: readonly MigrationSource[],
  history: History,
  conventions: ProviderConventions,
  loadAll: boolean,
): Promise<Entry[]> {
  const unmatched = new Map(history.rows);
  const entries: Entry[] = [];
  for (const source of sources) {
    const { version, name, fileHash } = source;
    const row = unmatched.get(version);
    unmatched.delete(version);
    let state: MigrationState = "applied";
    if (row === undefined) state = "pending";
    else if (row.progress !== undefined) state = "half-applied";
    else if (loadAll || fileHash === undefined || fileHash !== row.fileHash) {
      if (await hasChanged(source, row, conventions)) state = "changed";
    }
    entries.push({ version, name, state, source, row });
  }
  for (const row of unmatched.values()) {
    entries.push({ version: row.version, name: row.name, state: "unknown", source: undefined, row });
  }
  return entries.sort(byVersion);
}

function isReverting(progress: string): boolean {
  return (require("./journal") as typeof import("./journal")).parseJournal(progress).direction === "down";
}

/** Whether the migration did nothing when it was applied, like one that `fluens new` has just made. */
export function wasEmpty(row: HistoryRow): boolean {
  return row.checksum === (require("../operations/checksum") as typeof import("../operations/checksum")).checksum([]);
}

/** Why the entry keeps this code from running on the database, if it does. */
export function problemOf({ name, state, row }: Entry): VerificationProblem | undefined {
  switch (state) {
    case "pending":
      return { kind: state, message: `Migration ${name} is pending.`, remedy: "Run `fluens up`." };
    case "half-applied":
      if (row?.progress !== undefined && isReverting(row.progress)) {
        return {
          kind: state,
          message: `Migration ${name} is half reverted.`,
          remedy: "Run `fluens down` to finish that.",
        };
      }
      return {
        kind: state,
        message: `Migration ${name} is half applied.`,
        remedy: "Run `fluens up` to finish it, or `fluens down` to undo it.",
      };
    case "changed":
      return {
        kind: state,
        message:
          row?.name === name
            ? `Migration ${name} was changed after it was applied.`
            : `Migration ${name} differs from ${row?.name}, which was applied under its version.`,
        remedy:
          row !== undefined && wasEmpty(row)
            ? "It was empty then. If it is the last one applied, revert it with `fluens down`, and `fluens up` applies it as it is now. Otherwise empty it again, and make the change in a new migration."
            : "Restore it and put the change in a new migration or, if the database already matches, run `fluens repair`.",
      };
    case "unknown":
      if (row?.breaking !== true) return undefined;
      return {
        kind: "ahead",
        message: `The database has the breaking migration ${name}, which this code does not have.`,
        remedy: "Deploy the code that has it, or run `fluens down` from that code.",
      };
    default:
      return undefined;
  }
}
