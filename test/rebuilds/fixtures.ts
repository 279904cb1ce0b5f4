import { sql, type FluensMigration, type MigratorOptions } from "@fluens/migrations";
import { addItems, hostOf, LARGE, SMALL, type Item } from "../background/fixtures";
import type { Body } from "../runner/fixtures";
import { targets, type Target, type TargetDatabase } from "../support/targets";

export const SIZES = [
  ["small", SMALL],
  ["large", LARGE],
] as const;

/** Declares tests for the providers that can follow a large table's writes. They share one database, emptied for each. */
export function describeOnline(declare: (target: Target) => void, names = ["postgres", "sqlite"]) {
  describe.each(targets.filter(({ name }) => names.includes(name)))("on $name", (target) => {
    let db: TargetDatabase;
    beforeAll(async () => void (db = await target.createDatabase()));
    declare({ ...target, createDatabase: () => db.empty().then(() => db) });
  });
}

export const running =
  (...statements: string[]): Body =>
  (m) => {
    for (const statement of statements) m.execute.sql(statement);
  };

export const rebuilding = (m: FluensMigration, name = "job") => m.rebuild(name).onTable<Item>("items");

export const addingTwice = (m: FluensMigration) =>
  rebuilding(m).reshape((table) => table.addColumn("twice").asInt32().nullable());

export const doubling = (m: FluensMigration) => addingTwice(m).set({ twice: sql`n * 2` });

export const tracking = (m: FluensMigration) => m.backfill("job").onTable<Item>("items").trackChanges();

export const labelling = (m: FluensMigration) => tracking(m).transform(({ n }) => ({ label: `n${n}` }));

export const finishing = (m: FluensMigration) => m.ensureFinished("job");

/** `setUp` and `work` are applied. The `later` migrations are pending. */
export async function declared(
  target: Target,
  [setUp, work, ...later]: [number | Body, Body, ...Body[]],
  options?: Partial<MigratorOptions>,
) {
  const first: Body = typeof setUp === "number" ? (m) => addItems(m, setUp) : setUp;
  const host = hostOf(await target.createDatabase(), [first, work, ...later], options);
  await host.migrator.up({ to: 2 });
  const { db, background } = host;
  return {
    ...host,
    job: background.get("job"),
    status: (name = "job") => background.show(name),
    run: async (...statements: string[]) => {
      for (const statement of statements) await db.query(statement);
    },
    /** Each row as its values with commas between. */
    rows: async (columns = "*", table = "items") =>
      (await db.query(`SELECT ${columns} FROM ${table} ORDER BY 1, 2`)).map((row) => Object.values(row).join()),
  };
}

/** The same, once a worker has caught up. */
export async function caughtUp(...given: Parameters<typeof declared>) {
  const host = await declared(...given);
  await host.finish();
  return host;
}

/** The tables, triggers and functions that were made for jobs. */
export async function traces({ name }: Target, db: TargetDatabase) {
  const objects =
    name === "sqlite"
      ? "SELECT name FROM sqlite_schema"
      : "SELECT relname AS name FROM pg_class UNION ALL SELECT tgname FROM pg_trigger UNION ALL SELECT proname FROM pg_proc";
  return (await db.query(objects)).map((row) => String(row.name)).filter((each) => /^fluens_.*[\da-f]{12}/.test(each));
}
