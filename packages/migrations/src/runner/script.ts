import { FluensError } from "../errors";
import { Lineage } from "../operations/lineage";
import { sqlExpression, type ObjectName } from "../operations/values";
import type { Keys } from "../option-checks";
import { cannotBeScripted, plan, type ActionStep, type Step } from "../planning/plan";
import type { Dialect, Rehearsal, Statement } from "../provider/dialect";
import type { Session } from "../provider/provider";
import { SchemaFold } from "../schema/fold";
import type { KnownEntry } from "./comparison";
import type { Database } from "./database";
import { discover, type MigrationSource } from "./discovery";
import { namingMigration } from "./errors";
import { isOneTransaction } from "./execution";
import { historyTableName } from "./history";
import { historyCells, historyTableOperations, HistoryWriter } from "./history-writer";
import { fitToDatabase } from "./live-plan";
import { checkOfflineOptions } from "./option-checks";
import type { MigrationsOption, ScriptRange } from "./options";
import { breakingFlag, liveColumns, prepare, upJournal, type Prepared } from "./preparation";
import { rehearsed } from "./rehearse";
import { applicable, selectUp } from "./selection";
import { commentLine, lockComment, StepwiseScript } from "./stepwise-script";
import { toBoundary } from "./versions";

export interface ScriptOptions extends ScriptRange {
  readonly dialect: Dialect;
  readonly migrations?: MigrationsOption | undefined;
  readonly name?: string | undefined;
}

const OPTIONS: Keys<ScriptOptions> = { dialect: true, migrations: true, name: true, from: true, to: true };

function texts(statements: readonly Statement[]): string[] {
  return statements.map((statement) => {
    if (typeof statement === "string") return statement;
    throw cannotBeScripted(statement.description);
  });
}

function actionSql({ statements, phases }: ActionStep, { script }: Dialect): string[] {
  if (phases === undefined) return texts(statements);
  return phases.flatMap((phase) =>
    phase.transactional ? [script.begin, ...texts(phase.statements), script.commit] : texts(phase.statements),
  );
}

/** The statements of each step. A condition and all that it holds are one part. */
function parts(steps: readonly Step[], dialect: Dialect): { steps: readonly Step[]; sql: readonly string[] }[] {
  const found: ReturnType<typeof parts> = [];
  for (let index = 0, step = steps[0]; step !== undefined; step = steps[++index]) {
    if (step.kind === "action") {
      // A script's condition is one statement, which cannot hold the commits of an online form.
      found.push({ steps: [step], sql: step.conditional ? texts(step.statements) : actionSql(step, dialect) });
    } else {
      const inside = steps.slice(index + 1, index + 1 + step.length);
      found.push({ steps: inside, sql: dialect.script.when(step.test, stepsSql(inside, dialect)) });
      index += step.length;
    }
  }
  return found;
}

function stepsSql(steps: readonly Step[], dialect: Dialect): string[] {
  return parts(steps, dialect).flatMap(({ sql }) => sql);
}

function terminated(statements: readonly string[], { script }: Dialect): string[] {
  return statements.map((sql) => script.terminate(sql));
}

function stepsLines(steps: readonly Step[], dialect: Dialect, withLocks: boolean): string[] {
  return parts(steps, dialect).flatMap((part) => [
    ...part.steps.flatMap((step) => (withLocks && step.kind === "action" ? lockComment(step, dialect) : [])),
    ...terminated(part.sql, dialect),
  ]);
}

/** What the database holds when the script starts. */
interface Start {
  readonly table: ObjectName;
  readonly known: SchemaFold;
  readonly live?: Session;
  /** Where there is no database, the migrations that have been applied. */
  readonly earlier?: readonly Prepared[];
}

async function migrationLines(
  prepared: Prepared,
  known: SchemaFold,
  writer: HistoryWriter,
  dialect: Dialect,
  { rehearsal, live }: { readonly rehearsal: Rehearsal | undefined; readonly live: Session | undefined },
): Promise<readonly string[]> {
  const { entry, recording } = prepared;
  if (entry.row !== undefined)
    throw new FluensError("history-conflict", "it is half applied. Finish it with `fluens up`.");
  const whole = isOneTransaction(prepared.steps, recording.transactional);
  const { certain, ifReached } = breakingFlag(prepared, known, dialect);
  // A script of several transactions ends by writing the whole row again, so it assumes the worst from the start.
  const breaking = certain || (!whole && ifReached.size > 0);
  const steps = prepared.steps.map((step): Step => {
    if (breaking || step.kind === "branch" || !ifReached.has(step.operation)) return step;
    return { ...step, statements: [...step.statements, writer.update(entry.version, { breaking: true })] };
  });
  const progress = whole ? undefined : JSON.stringify({ direction: "up", steps: [] });
  const first = writer.insert(entry.version, historyCells(recording, breaking, progress));
  const last = whole ? undefined : writer.update(entry.version, historyCells(recording, breaking));
  if (rehearsal !== undefined) return terminated(await rehearsed(rehearsal, steps, whole, [first, last]), dialect);
  const { begin, commit, stepwise } = dialect.script;
  if (last !== undefined && stepwise !== undefined) {
    const { transactional } = recording;
    const context = { dialect, syntax: stepwise, live, writer, version: entry.version, transactional };
    return await new StepwiseScript(context).write(first, steps, last);
  }
  return [
    ...terminated(last === undefined ? [begin, first] : [first], dialect),
    ...stepsLines(steps, dialect, live !== undefined),
    ...terminated([last ?? commit], dialect),
  ];
}

async function historySql(dialect: Dialect, table: ObjectName, rehearsal?: Rehearsal): Promise<readonly string[]> {
  const operations = historyTableOperations(table);
  // A provider that rehearses cannot write the condition, and so makes Fluens's own tables only if they are missing.
  if (rehearsal !== undefined) return await rehearsed(rehearsal, plan(operations, dialect), true);
  const target = { schema: table.schema, table: table.name };
  return stepsSql(plan([{ kind: "condition", exists: false, target, operations }], dialect), dialect);
}

/** Brings the scratch database to where the script starts. No code step runs. */
async function catchUp(rehearsal: Rehearsal, earlier: readonly Prepared[]): Promise<void> {
  for (const { entry, recording, steps } of earlier) {
    const withoutCode = steps.map((step): Step => {
      if (step.kind === "branch" || step.operation.kind !== "code") return step;
      return { ...step, operation: { kind: "sql", sql: sqlExpression([]) }, statements: [] };
    });
    await namingMigration(entry.name, () => rehearsed(rehearsal, withoutCode, recording.transactional));
  }
}

async function script(dialect: Dialect, queue: readonly Prepared[], start: Start): Promise<string> {
  if (queue.length === 0) return "-- Nothing to apply.\n";
  const writer = new HistoryWriter(dialect.syntax, start.table);
  const block = (title: string, lines: readonly string[]): string => [commentLine(title), ...lines].join("\n");
  const rehearsal = await dialect.script.rehearse?.(start.live);
  try {
    if (rehearsal !== undefined) await catchUp(rehearsal, start.earlier ?? []);
    const history = terminated(await historySql(dialect, start.table, rehearsal), dialect);
    const blocks = [dialect.script.preamble, block("The history", history)];
    const databases = { rehearsal, live: start.live };
    for (const prepared of queue) {
      const { name } = prepared.entry;
      const sql = await namingMigration(name, () => migrationLines(prepared, start.known, writer, dialect, databases));
      blocks.push(block(name, sql));
    }
    return `${blocks.join("\n\n")}\n`;
  } finally {
    await rehearsal?.close();
  }
}

async function prepareAll(entries: readonly KnownEntry[], dialect: Dialect): Promise<Prepared[]> {
  const queue: Prepared[] = [];
  for (const entry of entries) queue.push(await prepare(entry, dialect));
  return queue;
}

/** A script that takes the database from `from` to `to`, by the code alone. */
async function scriptRange(
  dialect: Dialect,
  table: ObjectName,
  sources: readonly MigrationSource[],
  range: ScriptRange,
): Promise<string> {
  const from = toBoundary(range.from, "from", sources) ?? 0n;
  const to = toBoundary(range.to, "to", sources);
  if (to !== undefined && to < from)
    throw new FluensError("invalid-options", `"to" (${to}) comes before "from" (${from}).`);
  const known = new SchemaFold(dialect);
  const entries: KnownEntry[] = [];
  const earlier: Prepared[] = [];
  for (const source of sources) {
    const { version, name } = source;
    const entry: KnownEntry = { version, name, source, state: "pending", row: undefined };
    if (from > 0n && version <= from) {
      const prepared = await prepare(entry, dialect);
      for (const { operation } of prepared.steps) known.follow(operation);
      earlier.push(prepared);
    } else if (to === undefined || version <= to) {
      entries.push(entry);
    }
  }
  return await script(dialect, await prepareAll(entries, dialect), { table, known, earlier });
}

/** The migrations as a script for the database's own client, history rows included. It needs no database. */
export async function scriptMigrations(options: ScriptOptions): Promise<string> {
  checkOfflineOptions("scriptMigrations", options, OPTIONS);
  const { dialect, migrations, name, ...range } = options;
  return await scriptRange(dialect, { name: historyTableName(name) }, discover(migrations), range);
}

/** Plans as `up` would, though none of the earlier migrations has run. */
async function fitAll(database: Database, queue: readonly Prepared[]): Promise<Prepared[]> {
  const [lineage, types] = [new Lineage(), new SchemaFold(database.dialect)];
  const fitted: Prepared[] = [];
  const earlier: Step[] = [];
  for (const prepared of queue) {
    const { entry, steps } = prepared;
    const fit = (): Promise<readonly Step[]> =>
      fitToDatabase(database, steps, upJournal(entry), lineage, { types, earlier });
    fitted.push({ ...prepared, steps: await namingMigration(entry.name, fit) });
    for (const step of steps) earlier.push(step);
  }
  return fitted;
}

/** A script of what is pending on this database or, with `from`, of what follows that version. */
export async function scriptPending(database: Database, range: ScriptRange): Promise<string> {
  const { dialect, session, sources } = database;
  if (range.from !== undefined) return await scriptRange(dialect, (await database.readHistory()).table, sources, range);
  const { history, entries } = await database.survey();
  const queue = await prepareAll(applicable(entries, selectUp(range), true), dialect);
  const known = await liveColumns(
    queue.flatMap(({ steps }) => steps),
    dialect,
    session,
  );
  return await script(dialect, await fitAll(database, queue), { table: history.table, known, live: session });
}
