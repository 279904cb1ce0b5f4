import { FluensError } from "../errors";
import { altersColumns, breakages } from "../planning/breaking";
import { learnColumns } from "../planning/catalog-columns";
import { plan, type Step } from "../planning/plan";
import type { Dialect } from "../provider/dialect";
import type { Session } from "../provider/provider";
import { SchemaFold } from "../schema/fold";
import type { KnownEntry } from "./comparison";
import type { Database } from "./database";
import { namingMigration } from "./errors";
import { parseJournal, replay, type Journal } from "./journal";
import { recordUp, type RecordedMigration } from "./recording";
import { skippedSteps } from "./skipped-steps";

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

function remainingSteps({ entry, steps }: Prepared): readonly Step[] {
  return steps.slice(replay(upJournal(entry), steps).next);
}

/** The flag for the history. `known` holds the columns before the migration, and is moved past it. */
export function isBreaking(
  prepared: Prepared,
  known: SchemaFold,
  dialect: Dialect,
  steps: readonly Step[] = remainingSteps(prepared),
): boolean {
  const breaks = breakages(steps, known, dialect).length > 0;
  // Half applied, the catalog no longer shows what was there before, so the stored flag stands for the steps that ran.
  return prepared.recording.breaking ?? (breaks || prepared.entry.row?.breaking === true);
}

/** The flag for a migration that is about to run. What its conditions are sure to skip here breaks nothing. */
export async function isBreakingHere(database: Database, prepared: Prepared): Promise<boolean> {
  const { dialect, session } = database;
  const judge = async (steps: readonly Step[]): Promise<boolean> =>
    isBreaking(prepared, await liveColumns(steps, dialect, session), dialect, steps);
  const remaining = remainingSteps(prepared);
  if (!(await judge(remaining))) return false;
  const skipped = await skippedSteps(database, remaining);
  return skipped.size === 0 || (await judge(remaining.filter((step) => !skipped.has(step))));
}
