import { FluensError } from "../errors";
import { Lineage } from "../operations/lineage";
import type { ObjectName } from "../operations/values";
import { altersColumns } from "../planning/breaking";
import { lockedTables, sqlOnNewTables } from "../planning/grouping";
import { isUserWritten, type ActionStep } from "../planning/plan";
import { SchemaFold } from "../schema/fold";
import type { Entry, KnownEntry } from "./comparison";
import { createHistoryTable } from "./create-history";
import type { Database, Survey } from "./database";
import type { MigrationSource } from "./discovery";
import { namingMigration } from "./errors";
import { execute } from "./execution";
import type { History } from "./history";
import { historyCells, HistoryWriter } from "./history-writer";
import { Ledger } from "./ledger";
import { fitToDatabase, largeTableBytes } from "./live-plan";
import type { MigrationInfo } from "./migrator";
import { breakingFlag, liveColumns, prepare, upJournal, type Prepared } from "./preparation";
import { refuseUnmet } from "./requirements";
import type { Run } from "./run";
import { infoOf } from "./versions";

/** Small enough that progress shows and a killed runner's server stops soon; large enough that round trips vanish. */
const MAX_GROUP_MIGRATIONS = 200;
const MAX_GROUP_LENGTH = 1_000_000;

interface Queued extends Prepared {
  /** Its SQL, if it may share a message with its neighbours. */
  readonly groupable: readonly string[] | undefined;
  /** Those of its tables that this run makes. Nobody uses them yet, so their size does not matter. */
  readonly unused: readonly ObjectName[];
}

function refuseRenumbered({ entry, recording }: Prepared, unknown: readonly Entry[]): void {
  const title = (name: string): string => name.replace(/^v?\d+/i, "");
  const twin = unknown.find(
    ({ name, row }) => row?.checksum === recording.checksum && title(name) === title(entry.name),
  );
  if (twin === undefined || entry.row !== undefined) return;
  throw new FluensError(
    "history-conflict",
    `Migration ${entry.name} was already applied as ${twin.name}. Give it back its number, so that it does not run twice.`,
  );
}

/** Applies migrations under the lock. */
export class UpRun implements Run {
  readonly direction = "up";
  readonly sources: readonly MigrationSource[];
  readonly performed: MigrationInfo[] = [];
  readonly #writer: HistoryWriter;
  /** Migrations before this index have committed. */
  #committed = 0;
  #grouping = true;
  #headStart: Promise<void> | undefined;
  /** The group after the one in flight, written while the server works. */
  #nextGroup: { readonly start: number; readonly transactions: string[][] } | undefined;

  private constructor(
    private readonly database: Database,
    private readonly queue: readonly Queued[],
    private history: History,
  ) {
    this.sources = queue.map(({ entry }) => entry.source);
    this.#writer = new HistoryWriter(database.dialect.syntax, history.table);
  }

  static async prepare(
    database: Database,
    { history, entries }: Survey,
    selected: readonly KnownEntry[],
  ): Promise<UpRun> {
    const unknown = entries.filter(({ state }) => state === "unknown");
    const madeInRun = new Lineage();
    const queue: Queued[] = [];
    for (const entry of selected) {
      const prepared = await prepare(entry, database.dialect);
      refuseRenumbered(prepared, unknown);
      await refuseUnmet(database, entry.name, prepared.steps);
      const unused = prepared.steps
        .flatMap((step) => lockedTables(step) ?? [])
        .filter((table) => !madeInRun.origin(table));
      const sql = sqlOnNewTables(prepared.steps, madeInRun);
      const plain = prepared.recording.transactional && entry.row === undefined && !altersColumns(prepared.steps);
      queue.push({ ...prepared, unused, groupable: plain && largeTableBytes(database) > 0 ? sql : undefined });
    }
    // Other tools' files are raw SQL or code.
    if (history.rows.size === 0 && queue.some(({ steps }) => steps.some(isUserWritten))) {
      await (require("./take-over") as typeof import("./take-over")).refuseRunningAgain(database, selected);
    }
    if (queue.length > 0 && !history.exists) await createHistoryTable(database, history);
    return new UpRun(database, queue, history);
  }

  headStart(): void {
    this.#headStart = this.#applyGroup(0);
  }

  async perform(index: number, alone: boolean): Promise<void> {
    await this.#headStart;
    if (index >= this.#committed && !alone) await this.#applyGroup(index);
    const queued = this.queue[index];
    if (index < this.#committed || queued === undefined) return;
    await this.#applySingly(queued);
    this.#committed = index + 1;
  }

  #groupAt(start: number): string[][] {
    const { dialect } = this.database;
    const transactions: string[][] = [];
    let length = 0;
    for (const queued of this.queue.slice(start, start + MAX_GROUP_MIGRATIONS)) {
      if (queued.groupable === undefined) break;
      for (const statement of queued.groupable) length += statement.length;
      if (length > MAX_GROUP_LENGTH) break;
      const cells = historyCells(queued.recording, breakingFlag(queued, new SchemaFold(dialect), dialect).certain);
      transactions.push([this.#writer.insert(queued.entry.version, cells), ...queued.groupable]);
    }
    return transactions;
  }

  async #applyGroup(start: number): Promise<void> {
    const { session } = this.database;
    if (!this.#grouping || session.commitEach === undefined) return;
    const transactions = this.#nextGroup?.start === start ? this.#nextGroup.transactions : this.#groupAt(start);
    if (transactions.length === 0) return;
    let group = this.queue.slice(start, start + transactions.length);
    try {
      const sent = session.commitEach(transactions);
      this.#nextGroup = { start: start + group.length, transactions: this.#groupAt(start + group.length) };
      await sent;
    } catch {
      // The error has no position. Going on singly meets it again, with its migration and its statement.
      this.#grouping = false;
      await this.#reread();
      const failed = group.findIndex((queued) => !this.#isApplied(queued));
      if (failed >= 0) group = group.slice(0, failed);
    }
    for (const { entry } of group) this.performed.push(infoOf(entry));
    this.#committed = start + group.length;
  }

  /** On a lost connection the history stays as it was, and the next statement reports the loss. */
  async #reread(): Promise<void> {
    this.history = await this.database.readHistory().catch(() => this.history);
  }

  /** The server goes on with a killed runner's last message, so it may apply migrations while this run holds the lock. */
  #isApplied({ entry, recording }: Prepared): boolean {
    const row = this.history.rows.get(entry.version);
    return row !== undefined && row.progress === undefined && row.checksum === recording.checksum;
  }

  async #applySingly(prepared: Queued): Promise<void> {
    if (this.#isApplied(prepared)) return;
    const { database } = this;
    const { entry, recording } = prepared;
    const journal = upJournal(entry);
    const lineage = new Lineage();
    for (const table of prepared.unused) lineage.made(table);
    const steps = await namingMigration(entry.name, () => fitToDatabase(database, prepared.steps, journal, lineage));
    const { dialect, session } = database;
    const flag = breakingFlag(prepared, await liveColumns(steps, dialect, session), dialect);
    let breaking = flag.certain;
    const ledger = new Ledger(session, this.#writer, entry.version, entry.row, (progress) =>
      historyCells(recording, breaking, progress),
    );
    const { transactional } = recording;
    const onBreaking = (): void => void (breaking = recording.breaking ?? true);
    const beforeStep = ({ operation }: ActionStep): void => void (breaking ||= flag.ifReached.has(operation));
    try {
      await execute(database, { migration: entry, steps, transactional, journal, ledger, onBreaking, beforeStep });
      this.performed.push(infoOf(entry));
    } catch (error) {
      await this.#reread();
      if (!this.#isApplied(prepared)) throw error;
    }
  }
}
