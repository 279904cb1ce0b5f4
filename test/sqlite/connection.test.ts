import fs from "node:fs";
import { setImmediate as turn } from "node:timers/promises";
import { createMigrator } from "@fluens/migrations";
import { sqlite } from "@fluens/migrations-sqlite";
import Database from "better-sqlite3";
import { knex } from "knex";
import { addTable, creating, migration, type Body } from "../runner/fixtures";
import { onCleanup } from "../support/cleanup";
import { createSqlite, newFile } from "./harness";

const migrations = [creating(1), migration(2, (m) => m.alter.table("t1").alterColumn("id").asInt64())];

test("status, verify and sql do not create a missing file", async () => {
  const file = newFile();
  const migrator = createMigrator({ provider: sqlite(file), migrations });
  expect(await migrator.status()).toHaveLength(2);
  await expect(migrator.verify()).rejects.toMatchObject({ code: "verification-failed" });
  expect(await migrator.sql()).toContain("CREATE TABLE");
  expect(fs.existsSync(file)).toBe(false);
});

test("a URL, a missing folder and a file that is no database are refused on connecting", async () => {
  const file = newFile();
  fs.writeFileSync(file, "These are not the pages of a database.");
  const url = sqlite("postgres://me:secret@localhost/app");
  await expect(url.connect()).rejects.toThrow(/^sqlite\(\) was given a URL that starts with postgres:\/\/, not a path/);
  for (const path of [file, `${file}.d/app.db`]) {
    const provider = sqlite(path);
    await expect(provider.connect()).rejects.toMatchObject({ code: "connection-failed" });
    await provider.close();
  }
  expect(() => sqlite(undefined)).toThrow("no database");
});

test("the app's Database keeps its settings and stays open, and a read-only one verifies", async () => {
  const { db, file, values } = createSqlite("PRAGMA journal_mode = WAL; PRAGMA foreign_keys = OFF");
  const migrator = createMigrator({ provider: sqlite(db), migrations });
  expect(await migrator.up()).toHaveLength(2);
  await migrator.close();
  expect(["journal_mode", "foreign_keys", "busy_timeout"].flatMap((name) => values(`PRAGMA ${name}`))).toEqual([
    "wal",
    0,
    5000,
  ]);
  const reader = new Database(file, { readonly: true });
  onCleanup(async () => void reader.close());
  await createMigrator({ provider: sqlite(reader), migrations }).verify();
});

test("in memory, two migrators and knex() share one database", async () => {
  const provider = sqlite(":memory:");
  onCleanup(() => provider.close());
  const [one, other] = [createMigrator({ provider, migrations }), createMigrator({ provider, migrations })];
  one.umzug.on("migrated", async ({ name }) => {
    const id = Number.parseInt(name);
    await provider.knex()("t1").insert({ id });
  });
  expect((await Promise.all([one.up(), other.up()])).flat()).toHaveLength(2);
  expect(await provider.knex()("t1").pluck("id")).toEqual([1, 2]);
});

test("the app's Knex is used, also by code steps, and is not closed", async () => {
  const app = knex({ client: "better-sqlite3", connection: { filename: ":memory:" }, useNullAsDefault: true });
  onCleanup(() => app.destroy());
  const fill = migration(3, (m) =>
    m.execute.withConnection((db) => db.transaction((trx) => trx("t1").insert({ id: 4 }))),
  );
  const migrator = createMigrator({ provider: sqlite(app), migrations: [...migrations, fill] });
  await migrator.up();
  await migrator.close();
  expect(await app("t1").pluck("id")).toEqual([4]);
});

test.each(["BEGIN EXCLUSIVE", "BEGIN IMMEDIATE", "BEGIN; SELECT * FROM a"])(
  "a migration waits, without blocking, for this process's own %s",
  async (begin) => {
    const t = createSqlite(`CREATE TABLE a (b); ${begin}`);
    let done = false;
    const applying = t.apply((m) => addTable(m, "late")).then(() => (done = true));
    for (let count = 0; count < 200; count++) await turn();
    expect(done).toBe(false);
    t.db.exec("COMMIT");
    await applying;
    expect(t.sqlOf("late")).toContain("CREATE TABLE");
  },
);

test.each<[string, Body, string]>([
  ["COMMIT", (m) => m.execute.sql("SELECT 1; /* now */ commit; SELECT 2"), "tried to COMMIT"],
  ["ROLLBACK", (m) => m.execute.sql("ROLLBACK; CREATE TABLE after (a)"), "ended the migration's transaction"],
  ["a hidden END", (m) => m.execute.withConnection((db) => db.raw("END").catch(() => {})), "tried to COMMIT"],
  ["a caught error", (m) => m.execute.withConnection((db) => db("nowhere").catch(() => {})), "error was caught"],
  ["foreign_keys = off", (m) => m.execute.sql("PRAGMA foreign_keys=off"), "cannot be switched off"],
])("%s in a step fails the migration, and nothing remains", async (_, step, message) => {
  const t = createSqlite();
  await expect(t.apply((m) => [addTable(m, "a"), step(m)])).rejects.toThrow(message);
  expect(t.objects()).toEqual([]);
  expect(t.values("SELECT version FROM fluens_migrations")).toEqual([]);
});

test("a trigger's END and an error inside a savepoint pass the guard", async () => {
  const t = createSqlite("CREATE TABLE a (b)");
  await t.apply((m) => {
    m.execute.sql(`CREATE TRIGGER twice AFTER INSERT ON a BEGIN
      UPDATE a SET b = CASE WHEN 1 THEN b || ';COMMIT;' END; END; INSERT INTO a VALUES ('x')`);
    m.execute.withConnection((db) => db.transaction((trx) => trx("nowhere")).catch(() => {}));
  });
  expect(t.values("SELECT b FROM a")).toEqual(["x;COMMIT;"]);
});
