import { FluensError } from "../errors";
import type { Operation } from "../operations/operation";
import { altersColumns, suspectSteps } from "../planning/breaking";
import { learnColumns } from "../planning/catalog-columns";
import { plan, type Step } from "../planning/plan";
import type { Dialect } from "../provider/dialect";
import type { Session } from "../provider/provider";
import { SchemaFold } from "../schema/fold";
import type { KnownEntry } from "./comparison";
import { namingMigration } from "./errors";
import { parseJournal, replay, type Journal } from "./journal";
import { recordUp, type RecordedMigration } from "./recording";

/** A migration that is ready to be applied. */
export interface Prepared {
  readonly entry: KnownEntry;
  readonly recording: RecordedMigration;
  readonly steps: readonly Step[];
}

/** Where applying starts: at the beginning, or where an earlier run stopped. */
export function upJournal({ row }: KnownEntry): Journal {
  const journal: Journal = row?.progress === undefined ? { direction: "up", steps: [] } : parseJournal(row.progress);
  if (journal.direction === "up") return journal;
  throw new FluensError("history-conflict", "it is half reverted. Finish that with `fluens down` first.");
}

/** Loads, records and plans a migration, so that a mistake in it is found before any statement runs. */
export async function prepare(entry: KnownEntry, dialect: Dialect): Promise<Prepared> {
  const recording = await recordUp(entry.source, dialect.conventions);
  return await namingMigration(entry.name, () => {
    const steps = plan(recording.operations, dialect);
    replay(upJournal(entry), steps);
    return { entry, recording, steps };
  });
}

/** What the catalog says of the columns that these steps alter. */
export async function liveColumns(steps: readonly Step[], dialect: Dialect, session: Session): Promise<SchemaFold> {
  const known = new SchemaFold(dialect);
  if (!altersColumns(steps)) return known;
  const tables = steps.flatMap(({ operation }) => ("table" in operation ? [operation.table] : []));
  const models = await session.catalog.tables(tables);
  tables.forEach((table, index) => {
    const model = models[index];
    if (model !== undefined) learnColumns(known, table, model);
  });
  return known;
}

/** How a migration's flag in the history comes out. */
export interface BreakingFlag {
  /** Whatever its conditions turn out to be. */
  readonly certain: boolean;
  /** Operations inside conditions, which break running code only if they are reached. */
  readonly ifReached: ReadonlySet<Operation>;
}

/** `known` holds the columns before the migration, and is moved past it. */
export function breakingFlag({ entry, recording, steps }: Prepared, known: SchemaFold, dialect: Dialect): BreakingFlag {
  const found = suspectSteps(steps.slice(replay(upJournal(entry), steps).next), known, dialect);
  if (recording.breaking !== undefined) return { certain: recording.breaking, ifReached: new Set() };
  return {
    // Half applied, the catalog no longer shows what was there before, so the stored flag stands for the steps that ran.
    certain: found.some(({ conditional }) => !conditional) || entry.row?.breaking === true,
    ifReached: new Set(found.filter(({ conditional }) => conditional).map(({ operation }) => operation)),
  };
}
