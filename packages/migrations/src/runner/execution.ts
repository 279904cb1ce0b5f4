import { FluensError } from "../errors";
import { isLongWork } from "../operations/long-work";
import { isUserWritten, type ActionStep, type Step } from "../planning/plan";
import type { Statement } from "../provider/dialect";
import { runStatements } from "../provider/run-statements";
import type { Database } from "./database";
import { DataLossError, MigrationFailedError } from "./errors";
import { gateFor } from "./gate";
import { continues, replay, stepChecksum, stride, type Journal } from "./journal";
import type { Ledger } from "./ledger";
import { yieldingToOthers } from "./lock-waits";
import type { MigrationInfo } from "./migrator";
import type { WorkGate } from "./work-gate";

export interface Passage {
  readonly migration: MigrationInfo;
  readonly steps: readonly Step[];
  readonly transactional: boolean;
  /** Where to start. */
  readonly journal: Journal;
  readonly ledger: Ledger;
  /** Called when it turns out that the migration makes a breaking rebuild visible. */
  readonly onBreaking?: () => void;
  readonly beforeStep?: (step: ActionStep) => Promise<void> | void;
}

/** Raw SQL outside a transaction is safe to send again only if it is atomic, and some of it must not be cut short. */
const COMMITS_BY_ITSELF = /\b(?:begin|call|commit|concurrently|exec|execute|rollback|start|vacuum)\b/i;

/** What runs next: a whole step, or one phase of an online one. */
interface Unit {
  readonly step: ActionStep;
  readonly statements: readonly Statement[];
  /** `shared` joins its neighbours' transaction, `own` ends it, and `none` runs outside one. */
  readonly transaction: "shared" | "own" | "none";
  /** The step cannot start until background work has finished. */
  readonly heldBack?: boolean;
}

export function isOneTransaction(steps: readonly Step[], transactional: boolean): boolean {
  return transactional && steps.every((step) => step.kind === "branch" || step.phases === undefined);
}

/** Walks a migration's steps in as few transactions as they allow, which is usually one. */
class Execution {
  /** The step whose statements are under way, or have failed. */
  running: ActionStep | undefined;
  #next: number;
  readonly #finished: Journal["steps"][number][];
  #current: Journal["current"];

  constructor(
    private readonly database: Database,
    private readonly passage: Passage,
    private readonly gate: WorkGate | undefined,
  ) {
    this.#next = replay(passage.journal, passage.steps).next;
    this.#finished = [...passage.journal.steps];
    this.#current = passage.journal.current;
  }

  get #done(): boolean {
    return this.#next >= this.passage.steps.length && this.#current === undefined;
  }

  get #journal(): Journal {
    return { ...this.passage.journal, steps: this.#finished, current: this.#current };
  }

  /** What raw SQL sets lasts to the end of its migration. Where it can, it ends before the history row is written. */
  async run(): Promise<void> {
    const { session } = this.database;
    const { steps, transactional } = this.passage;
    await this.#undoAbandoned();
    await this.#finishLeadingWork();
    if (!steps.some(isUserWritten)) return await this.#runAll(() => this.#runInside());
    if (!isOneTransaction(steps, transactional))
      return await session.keepSettings(() => this.#runAll(() => this.#runInside()));
    await this.#runAll(async () => {
      let outside: Unit | undefined;
      await session.keepSettings(async () => void (outside = await this.#runInside()));
      return outside;
    });
  }

  /**
   * Work that cannot finish refuses the migration before it starts. Work that the first step needs is done before the
   * history row is written, so that older code can go on starting meanwhile.
   */
  async #finishLeadingWork(): Promise<void> {
    const { gate } = this;
    const remaining = this.passage.steps.slice(this.#next);
    const [first] = remaining;
    await gate?.review(remaining);
    if (first !== undefined) await gate?.open(first.operation);
  }

  /** Removes the traces of an online step that has been edited since it began, or is being reverted. */
  async #undoAbandoned(): Promise<void> {
    const { session } = this.database;
    const current = this.#current;
    const step = this.passage.steps[this.#next];
    if (current === undefined || (continues(current, step) && step?.kind === "action" && step.phases)) return;
    if (current.undo === undefined) {
      throw new FluensError("history-conflict", "a step has begun online, and must finish so. Restore it as it was.");
    }
    // From here on it must not be taken up again where it stopped.
    this.#current = { ...current, checksum: undefined };
    await this.#commit(() => Promise.resolve());
    for (const { statements, transactional } of current.undo) {
      const run = (): Promise<void> => runStatements(session, statements);
      await (transactional ? this.#commit(run) : this.#patiently(run));
    }
    this.#current = undefined;
  }

  async #runAll(runInside: () => Promise<Unit | undefined>): Promise<void> {
    do {
      const outside = await this.#commit(runInside);
      if (outside === undefined) continue;
      if (outside.heldBack) {
        await this.gate?.open(outside.step.operation);
        continue;
      }
      await this.#runOutside(outside);
      await this.#commit(() => Promise.resolve());
    } while (!this.#done);
  }

  #yielding<Result>(work: () => Promise<Result>): Promise<Result> {
    return yieldingToOthers(this.database.session, this.database.options, this.passage.migration.name, work);
  }

  /** For work that blocks nobody. It waits as long as it must, but may still lose a deadlock, and is then run again. */
  #patiently(work: () => Promise<void>): Promise<void> {
    const { session, options } = this.database;
    return yieldingToOthers(session, { ...options, lockWaitMs: Infinity }, this.passage.migration.name, work);
  }

  async #commit<Result>(work: () => Promise<Result>): Promise<Result> {
    const { ledger, steps } = this.passage;
    const operations = steps.map(({ operation }) => operation);
    const start = { next: this.#next, finished: this.#finished.length, current: this.#current };
    const attempt = async (): Promise<Result> => {
      this.running = undefined;
      this.#next = start.next;
      this.#finished.length = start.finished;
      this.#current = start.current;
      await ledger.claim(this.#journal);
      if (this.passage.journal.direction === "down") await this.gate?.cancel();
      const outcome = await work();
      await ledger.save(this.#done ? undefined : this.#journal);
      return outcome;
    };
    const result = await this.#yielding(() => this.database.session.transaction(attempt, operations));
    ledger.committed();
    return result;
  }

  async #runOutside(unit: Unit): Promise<void> {
    const run = (): Promise<void> => this.#runUnit(unit);
    if (!isUserWritten(unit.step)) return await this.#patiently(run);
    const [sql, ...more] = unit.statements;
    await (typeof sql === "string" && more.length === 0 && !COMMITS_BY_ITSELF.test(sql) ? this.#yielding(run) : run());
  }

  /** Runs what may share this transaction, and returns the unit that must run outside it, if one is next. */
  async #runInside(): Promise<Unit | undefined> {
    for (let unit = await this.#peek(); unit !== undefined; unit = await this.#peek()) {
      if (unit.transaction === "none") return unit;
      await this.#runUnit(unit);
      if (unit.transaction === "own") break;
    }
    return undefined;
  }

  /** Decides the conditions on the way to the next unit. */
  async #peek(): Promise<Unit | undefined> {
    let step = this.passage.steps[this.#next];
    for (; step?.kind === "branch"; step = this.passage.steps[this.#next])
      this.#finish(step, await this.database.holds(step.test));
    if (step === undefined) return undefined;
    if (this.#current === undefined && (await this.gate?.holdsBack(step.operation))) {
      return { step, statements: [], transaction: "none", heldBack: true };
    }
    const phase = step.phases?.[this.#current?.phasesDone ?? 0];
    if (phase !== undefined) {
      this.#current ??= { checksum: stepChecksum(step), phasesDone: 0, undo: phase.undo };
      return { step, statements: phase.statements, transaction: phase.transactional ? "own" : "none" };
    }
    // Without a transaction for the whole, generated SQL still commits with its progress, so it runs exactly once.
    const alone = isUserWritten(step) ? "none" : "own";
    return { step, statements: step.statements, transaction: this.passage.transactional ? "shared" : alone };
  }

  async #runUnit({ step, statements }: Unit): Promise<void> {
    const { session } = this.database;
    await this.passage.beforeStep?.(step);
    this.running = step;
    if (isLongWork(step.operation)) await this.gate?.perform(step.operation, step.blockingAllowed);
    else if (isUserWritten(step)) await session.guardTransaction(() => runStatements(session, statements));
    else await runStatements(session, statements);
    this.running = undefined;
    const phasesDone = (this.#current?.phasesDone ?? 0) + 1;
    const following = step.phases?.[phasesDone];
    if (following === undefined) this.#finish(step);
    else this.#current = { ...this.#current, phasesDone, undo: following.undo };
  }

  #finish(step: Step, held?: boolean): void {
    this.#finished.push({ checksum: stepChecksum(step), held });
    this.#current = undefined;
    this.#next += stride(step, held);
  }
}

function outcomeOfFailure({ ledger, journal }: Passage): string {
  if (ledger.halfway)
    return `It stopped halfway. Fix the cause, and \`fluens ${journal.direction}\` goes on from the step that failed.`;
  return "Its transaction did not complete, so the schema and the history still agree.";
}

/** Runs one migration in one direction, with its history row. */
export async function execute(database: Database, passage: Passage): Promise<void> {
  const gate = await gateFor(database, passage.migration.version, passage.journal.direction, passage.steps);
  if (gate !== undefined) gate.onBreaking = passage.onBreaking;
  const execution = new Execution(database, passage, gate);
  try {
    await execution.run();
  } catch (error) {
    if (error instanceof DataLossError) throw error;
    const { diagnose } = require("./diagnosis") as typeof import("./diagnosis");
    const reason = await diagnose(database, error, execution.running, passage.steps);
    throw new MigrationFailedError(passage.migration, error, outcomeOfFailure(passage), reason);
  }
}
