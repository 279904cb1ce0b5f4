import { isDeepStrictEqual } from "node:util";
import { FluensError } from "../errors";
import { draftDown } from "../operations/down-draft";
import type { Operation } from "../operations/operation";
import { IrreversibleError, reverse } from "../operations/reverse";
import { plan, type Step } from "../planning/plan";
import type { Dialect } from "../provider/dialect";
import { wasEmpty, type Entry } from "./comparison";
import { describeLoss, destroyedBy, destructiveSteps, foreseeLoss, type DataHolder } from "./data-loss";
import type { Database } from "./database";
import type { MigrationSource } from "./discovery";
import { DataLossError, namingMigration } from "./errors";
import { execute } from "./execution";
import type { History, HistoryRow } from "./history";
import { HistoryWriter } from "./history-writer";
import { parseJournal, replay, type Journal } from "./journal";
import { Ledger } from "./ledger";
import { fitToDatabase } from "./live-plan";
import type { MigrationInfo } from "./migrator";
import type { DownOptions } from "./options";
import { recordDown, recordUp, type RecordedMigration } from "./recording";
import { refuseUnmet } from "./requirements";
import type { Run } from "./run";
import { infoOf } from "./versions";

interface Reversion {
  readonly source: MigrationSource;
  readonly row: HistoryRow;
  readonly steps: readonly Step[];
  readonly transactional: boolean;
  readonly journal: Journal;
  /** Whether the steps come from reversing `up()`, and not from a written `down()`. */
  readonly automatic: boolean;
}

/** The way to give this migration a way down, where that is more than "write a down() method". */
function remedyFor({ source, operations }: RecordedMigration, provider: string): string | undefined {
  if (/\.sql$/i.test(source.path ?? "")) return `Write its reverse in ${source.name}.down.sql.`;
  const [first] = operations;
  if (first?.kind === "code" && first.description === "up(knex)") return "Export a down(knex) function beside it.";
  const draft = draftDown(operations, provider);
  return draft && `Add this method to the class, which does not count as an edit:\n${draft}`;
}

/** `remedy` may know better than the refusal does. */
function reversed(operations: readonly Operation[], provider: string, remedy: () => string | undefined): Operation[] {
  try {
    return reverse(operations, provider);
  } catch (error) {
    const better = error instanceof IrreversibleError && remedy();
    throw better ? new FluensError("irreversible", `${error.reason} ${better}`) : error;
  }
}

async function undoWhole(up: RecordedMigration, row: HistoryRow, { conventions }: Dialect): Promise<Operation[]> {
  if (up.checksum !== row.checksum) {
    throw new FluensError(
      "history-conflict",
      "it was changed after it was applied, so its reverse is not what ran. Restore it, or write a down() method.",
    );
  }
  const undo = reversed(up.operations, conventions.provider, () => remedyFor(up, conventions.provider));
  if (!undo.some(({ kind }) => kind === "deleteRows")) return undo;
  const again = await recordUp({ ...up.source }, conventions);
  if (isDeepStrictEqual(undo, reverse(again.operations, conventions.provider))) return undo;
  throw new FluensError(
    "irreversible",
    "the keys of its inserted rows differ on every run, so the rows cannot be found. Name other columns in keyedBy(), or write a down() method.",
  );
}

/** Undoes the finished steps of a half-applied migration. The journal itself says how to undo the one under way. */
function undoPart(up: RecordedMigration, journal: Journal, dialect: Dialect): Operation[] {
  if (journal.current !== undefined && journal.current.undo === undefined) {
    throw new FluensError("irreversible", "a step that cannot be undone is under way. Finish it with `fluens up`.");
  }
  const { finished } = replay(journal, plan(up.operations, dialect));
  return reversed(
    finished.map(({ operation }) => operation),
    dialect.conventions.provider,
    () => "It is half applied, and a written way down is for the whole. Finish it with `fluens up` first.",
  );
}

async function prepareReversion({ name, source, row }: Entry, dialect: Dialect): Promise<Reversion> {
  if (source === undefined || row === undefined) {
    throw new FluensError("irreversible", `Migration ${name} is not in this code. Go down from the code that has it.`);
  }
  if (row.baselined) {
    const message = `Migration ${name} was baselined: it did not make what it describes, so it cannot be reverted. Make the change in a new migration.`;
    throw new FluensError("irreversible", message);
  }
  const stored = row.progress === undefined ? undefined : parseJournal(row.progress);
  const partial = stored?.direction === "up" ? stored : stored?.undoing;
  const abandoned = partial?.current && { ...partial.current, checksum: undefined };
  const journal: Journal =
    stored?.direction === "down" ? stored : { direction: "down", steps: [], current: abandoned, undoing: partial };
  const up = await recordUp(source, dialect.conventions);
  // It ran before anything was written in it, so nothing that it says now is to be undone.
  if (up.checksum !== row.checksum && stored === undefined && wasEmpty(row))
    return { source, row, steps: [], transactional: true, journal, automatic: true };
  // A written down() expects the whole migration to have run.
  const down = partial === undefined ? await recordDown(source, dialect.conventions) : undefined;
  return await namingMigration(name, async () => {
    const operations =
      down?.operations ?? (partial === undefined ? await undoWhole(up, row, dialect) : undoPart(up, partial, dialect));
    const steps = plan(operations, dialect);
    replay(journal, steps);
    return { source, row, steps, transactional: up.transactional, journal, automatic: down === undefined };
  });
}

/** Reverts migrations under the lock. */
export class DownRun implements Run {
  readonly direction = "down";
  readonly sources: readonly MigrationSource[];
  readonly performed: MigrationInfo[] = [];

  private constructor(
    private readonly database: Database,
    private readonly writer: HistoryWriter,
    private readonly queue: readonly Reversion[],
    /** Steps that may run only while what they destroy is empty. */
    private readonly guarded: ReadonlyMap<Operation, DataHolder>,
  ) {
    this.sources = queue.map(({ source }) => source);
  }

  /** Everything that can refuse does so here, before any change. */
  static async prepare(
    database: Database,
    history: History,
    selected: readonly Entry[],
    allowDataLoss: DownOptions["allowDataLoss"],
  ): Promise<DownRun> {
    const queue: Reversion[] = [];
    for (const entry of selected) queue.push(await prepareReversion(entry, database.dialect));
    for (const { source, steps } of queue) await refuseUnmet(database, source.name, steps);
    const remaining = queue.flatMap(({ steps, journal }) => steps.slice(replay(journal, steps).next));
    const guarded = destructiveSteps(allowDataLoss === true ? [] : remaining);
    const losses = new Set<string>();
    for (const [operation, holder] of guarded) {
      const loss = await foreseeLoss(database, holder);
      if (loss === undefined) continue;
      losses.add(loss);
      guarded.delete(operation);
    }
    if (losses.size > 0 && !(typeof allowDataLoss === "function" && (await allowDataLoss([...losses])))) {
      throw new DataLossError([...losses]);
    }
    return new DownRun(database, new HistoryWriter(database.dialect.syntax, history.table), queue, guarded);
  }

  async perform(index: number): Promise<void> {
    const reversion = this.queue[index];
    if (reversion === undefined) return;
    const { database } = this;
    const { source, row } = reversion;
    const ledger = new Ledger(database.session, this.writer, row.version, row, (progress) =>
      progress === undefined ? undefined : { progress, applied_at: null },
    );
    const steps = await namingMigration(source.name, () =>
      fitToDatabase(database, reversion.steps, reversion.journal, undefined, { acceptsHazards: reversion.automatic }),
    );
    await execute(database, {
      ...reversion,
      steps,
      migration: source,
      ledger,
      beforeStep: (step) => this.#stillEmpty(step),
    });
    this.performed.push(infoOf(source));
  }

  /** Rows may have arrived since the first look, or raw SQL may have moved them. */
  async #stillEmpty(step: Step): Promise<void> {
    const holder = this.guarded.has(step.operation) ? destroyedBy(step) : undefined;
    const loss = holder && (await describeLoss(this.database, holder, true));
    if (loss !== undefined) throw new DataLossError([loss]);
  }
}
