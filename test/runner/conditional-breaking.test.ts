import { createMigrator, type FluensMigration } from "@fluens/migrations";
import { sqlite } from "@fluens/migrations-sqlite";
import Database from "better-sqlite3";
import { onCleanup } from "../support/cleanup";
import { migration } from "./fixtures";

type Up = (m: FluensMigration) => void;

const skipped =
  (up: Up): Up =>
  (m) =>
    m.ifExists({ table: "absent" }, () => up(m));
const reached =
  (up: Up): Up =>
  (m) =>
    m.ifMissing({ table: "absent" }, () => up(m));
const alter = (m: FluensMigration, column: string) => m.alter.table("t").alterColumn(column);
const tighten: Up = (m) => void alter(m, "old").notNullable();
const addRequired: Up = (m) => void m.alter.table("t").addColumn("added").asInt32().setExistingRowsTo(1);
const dropOld: Up = (m) => void m.delete.column("old").fromTable("t");

function open() {
  const db = new Database(":memory:");
  onCleanup(() => void db.close());
  db.exec("CREATE TABLE t (id int NOT NULL, old varchar(50))");
  const up = (steps: Up[], transaction = true) => {
    const change = migration(1, (m) => steps.forEach((step) => step(m)), { transaction });
    return createMigrator({ provider: sqlite(db), migrations: [change] }).up();
  };
  return { db, up, isBreaking: () => db.prepare("SELECT breaking FROM fluens_migrations").pluck().get() === 1 };
}

test.each<[string, Up[]]>([
  ["the same change after it", [skipped(tighten), tighten]],
  ["the same change in another condition", [skipped(tighten), reached(tighten)]],
  ["a shortening", [skipped((m) => void alter(m, "old").asString(5)), (m) => void alter(m, "old").asString(10)]],
  ["a required column that it would widen", [addRequired, skipped((m) => void alter(m, "added").asInt64())]],
  ["a required column that it would fill", [addRequired, skipped((m) => void alter(m, "added").withDefaultValue(1))]],
  ["a required column that it would add too", [reached(addRequired), skipped(addRequired)]],
])("a condition that is skipped does not hide %s", async (_title, steps) => {
  const { up, isBreaking } = open();
  await up(steps);
  expect(isBreaking()).toBe(true);
});

test("a condition that is skipped does not count against another column", async () => {
  const { up, isBreaking } = open();
  await up([
    skipped(tighten),
    skipped(dropOld),
    (m) => void m.alter.table("t").addColumn("added").asInt32().nullable(),
  ]);
  expect(isBreaking()).toBe(false);
});

test("what a condition has broken stays on record through a failure and the run that finishes", async () => {
  const { db, up, isBreaking } = open();
  const steps: Up[] = [reached(dropOld), (m) => m.execute.sql("DELETE FROM later")];
  await expect(up(steps, false)).rejects.toThrow("halfway");
  expect(isBreaking()).toBe(true);
  db.exec("CREATE TABLE later (id int)");
  expect(await up(steps, false)).toHaveLength(1);
  expect(isBreaking()).toBe(true);
});
