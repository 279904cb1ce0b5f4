import { FluensError } from "../errors";
import { checkKeys } from "../option-checks";
import { BlockedError } from "../provider/blocked-error";
import { waitingAtMost } from "../provider/waiting";
import { recordBaseline } from "./baseline-record";
import type { KnownEntry } from "./comparison";
import type { Database } from "./database";
import type { MigrationSource } from "./discovery";
import { digitsOf, withoutExtension } from "./file-names";
import { DEFAULT_TABLES, findForeignHistory } from "./foreign-history";
import type { BaselineResult } from "./migrator";
import type { TakeOverOptions } from "./options";
import { infoOf } from "./versions";

/** Long enough to outwait a passing lock, such as that of a vacuum. */
const KNEX_LOCK_WAIT_MS = 500;

/** Finds a migration by another tool's name for it. A listed class has no file name, so its version stands for it. */
function finderOf(sources: readonly MigrationSource[]): (applied: string) => MigrationSource | undefined {
  const byKey = new Map(sources.map((source) => [source.path === undefined ? source.version : source.name, source]));
  return (applied) => {
    const name = withoutExtension(applied.replace(/^.*[\\/]/, ""));
    return byKey.get(name) ?? byKey.get(BigInt(digitsOf(name) ?? -1));
  };
}

/** The migrations with these names, in order. */
function sourcesNamed(sources: readonly MigrationSource[], names: readonly string[], place: string): MigrationSource[] {
  const find = finderOf(sources);
  const found = new Set<MigrationSource>();
  const unmatched: string[] = [];
  for (const applied of names) {
    const source = find(applied);
    if (source === undefined) unmatched.push(`- ${applied}`);
    else found.add(source);
  }
  if (unmatched.length === 0) return sources.filter((source) => found.has(source));
  throw new FluensError(
    "history-conflict",
    `${place} lists migrations that have no file in the folder:\n${unmatched.join("\n")}\n` +
      `Check --dir, restore the files or, where one was renamed, rename it in ${place} too. Nothing was recorded.`,
  );
}

/** Keeps a first `up` from running the files that knex or Umzug, by its usual table, has already run here. */
export async function refuseRunningAgain(database: Database, pending: readonly KnownEntry[]): Promise<void> {
  // A version alone could be that of an unrelated migration.
  const find = finderOf(pending.map(({ source }) => source).filter(({ path }) => path !== undefined));
  for (const from of ["knex", "umzug"] as const) {
    const table = DEFAULT_TABLES[from];
    if (!(await database.holds(database.dialect.exists({ table })))) continue;
    // A table that is closed to this role, or has another shape, is someone else's.
    const names = await findForeignHistory(database, { from, table })
      .then((foreign) => foreign.peek())
      .catch(() => []);
    const applied = names.map(find).find((source) => source !== undefined);
    if (applied === undefined) continue;
    throw new FluensError(
      "history-conflict",
      `${table} shows that ${from} has already applied ${applied.name}, which would now run again. ` +
        `Take over its history first: \`fluens baseline --from ${from}\`. If that table is out of date, drop it.`,
    );
  }
}

/** Records as applied what knex or Umzug has applied. That tool's own history stays as it is. */
export function takeOver(database: Database, options: TakeOverOptions): Promise<BaselineResult> {
  checkKeys("baseline", options, { from: true, table: true, file: true });
  const { session, sources } = database;
  return database.locked(async () => {
    const foreign = await findForeignHistory(database, options);
    const history = await database.readHistory();

    async function record(): Promise<BaselineResult> {
      const applied = sourcesNamed(sources, await foreign.names(), foreign.place);
      const due = applied.filter(({ version }) => history.rows.get(version)?.appliedAt === undefined);
      if (due.length > 0 && history.rows.size > 0) {
        throw new FluensError(
          "history-conflict",
          `Fluens already has a history here, without ${due.map(({ name }) => name).join(", ")} of ${foreign.place}. ` +
            `If Fluens reverted that, run \`fluens up\`. If ${options.from} has applied it since, run \`fluens baseline VERSION\`.`,
        );
      }
      await recordBaseline(database, history, due, { reversible: true });
      return { recorded: due.map(infoOf), extra: [], notCompared: [] };
    }

    return await waitingAtMost(database, KNEX_LOCK_WAIT_MS, () => session.transaction(record)).catch(
      (cause: unknown) => {
        if (!(cause instanceof BlockedError)) throw cause;
        const message = `${foreign.place} is locked, so ${options.from} is at work. ${cause.message} Run again when it has finished.`;
        throw new FluensError("blocked", message, { cause });
      },
    );
  });
}
