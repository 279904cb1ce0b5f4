import { lintMigrations, sql } from "@fluens/migrations";
import { postgresDialect } from "@fluens/migrations-postgres";
import { sqliteDialect } from "@fluens/migrations-sqlite";
import type { Body } from "../operations/migrations";
import { bodyOf, classesOf, existing, lint, rules } from "./linting";

type M = Parameters<Body>[0];
const alter = (m: M, column: string) => m.alter.column(column).onTable("t");
const add = (m: M) => m.create.column("extra").onTable("t");

// prettier-ignore
const twins: [found: string, unsafe: Body, safe: Body][] = [
  ["no-online-form changed-type", (m) => alter(m, "id").asInt64(), (m) => alter(m, "name").asString(80)],
  ["no-online-form", (m) => add(m).asDouble().withDefaultValue(sql`random()`), (m) => add(m).asDouble().withDefaultValue(1)],
  ["no-online-form", (m) => m.update.table("t").set({ note: "x" }).allRows(), (m) => m.update.table("t").set({ note: "x" }).where({ id: 1 })],
  ["drop", (m) => m.delete.column("note").fromTable("t"), (m) => m.delete.index("ix").onTable("t")],
  ["rename", (m) => m.rename.table("t").to("s"), (m) => m.rename.index("ix").onTable("t").to("iy")],
  ["required-column", (m) => add(m).asInt32(), (m) => add(m).asInt32().nullable()],
  ["required-column", (m) => alter(m, "note").notNullable(), (m) => alter(m, "name").notNullable()],
  ["dropped-default", (m) => alter(m, "price").dropDefault(), (m) => alter(m, "price").withDefaultValue(1)],
];

test.each(twins)("%s is found in the DSL, and not in its twin (%#)", async (found, unsafe, safe) => {
  expect((await rules(unsafe)).join(" ")).toBe(found);
  expect(await rules(safe)).toEqual([]);
});

test.each(twins)("%s is no finding on a table that raw SQL made in the same migration (%#)", async (_, unsafe) => {
  const migrations = classesOf([(m) => [m.execute.sql("CREATE TABLE t (id int)"), unsafe(m)]]);
  expect((await lintMigrations({ dialect: postgresDialect, migrations })).findings).toEqual([]);
});

test("what Fluens makes online by itself is no finding", async () => {
  const online: Body = (m) => {
    m.create.index().onTable("t").onColumn("note");
    m.create.uniqueConstraint().onTable("t").column("name");
    m.create
      .checkConstraint("k")
      .onTable("t")
      .check(sql`id > 0`);
    m.create.foreignKey().fromTable("t").foreignColumn("id").toTable("u").primaryColumn("id");
    add(m)
      .asInt32()
      .nullable()
      .setExistingRowsTo(sql`id * 2`);
  };
  expect(await rules(online)).toEqual([]);
});

test.each<[string, Body]>([
  ["the DSL", (m) => alter(m, "id").asInt64()],
  ["raw SQL", bodyOf("ALTER TABLE t ALTER id TYPE bigint")],
])("in %s, each waiver accepts its own kind of finding alone, and the finding names it", async (_, up) => {
  const allowed: Body = (m) => m.allowBlocking("small", () => void up(m));
  const breaks = { effect: "breaks", waiver: expect.stringContaining("static breaking") };
  const blocks = { effect: "blocks", waiver: expect.stringContaining("allowBlocking") };
  expect((await lint(allowed)).findings).toMatchObject([breaks]);
  expect((await lint({ up, breaking: true })).findings).toMatchObject([blocks]);
  expect(await rules({ up: allowed, breaking: false })).toEqual([]);
});

test("what would fail has no waiver", async () => {
  const { findings } = await lint({
    up: (m) => m.allowBlocking("small", () => m.execute.sql("COMMIT")),
    breaking: true,
  });
  expect(findings).toMatchObject([{ rule: "transaction-control", effect: "fails", waiver: undefined }]);
});

test("`from` exempts that version and all before it, and still learns their column types", async () => {
  const migrations = classesOf([
    "CREATE TABLE t (name varchar(50), note text); DROP TABLE old",
    "ALTER TABLE t RENAME name TO title",
    (m) => [alter(m, "title").asString(80), m.delete.column("note").fromTable("t")],
  ]);
  const found = async (from: number) =>
    (await lintMigrations({ dialect: postgresDialect, migrations, from })).findings.map(
      ({ migration }) => migration.version,
    );
  expect(await found(0)).toEqual([1n, 2n, 3n]);
  expect(await found(2)).toEqual([3n]);
  await expect(found(9)).rejects.toThrow("no migration has that version");
});

test.each([
  [{ dialect: postgresDialect, dir: "elsewhere" }, '"dir" is not an option of lintMigrations()'],
  [{ dialect: "postgres", migrations: [] }, 'needs a "dialect", such as postgresDialect'],
  [undefined, "takes an object"],
])("options that would lint something else, or nothing, are refused (%#)", async (options, message) => {
  const refusal = { code: "invalid-options", message: expect.stringContaining(message) };
  await expect(lintMigrations(options as never)).rejects.toMatchObject(refusal);
});

test("an upgrade helper is a finding only where the history does not show that it has nothing to do", async () => {
  const upgrade: Body = (m) => [m.addMintSeqColumns("orders"), m.addDeadLetterModuleNameColumn({})];
  const fresh = await lint((m) => m.createMessagingTables("orders"), upgrade);
  expect(fresh.findings).toEqual([]);
  expect(fresh.notes).toMatchObject([
    { message: expect.stringContaining("only where dead_letters lacks module_name") },
  ]);
  expect(await rules(upgrade)).toEqual(["required-column"]);
});

test("on another database it finds what breaks, follows ifDatabase, and says that raw SQL is not read", async () => {
  const change: Body = (m) => {
    m.ifDatabase("postgres", () => m.delete.table("u"));
    m.delete.table("t");
    m.execute.sql("PRAGMA optimize");
  };
  const report = await lintMigrations({ dialect: sqliteDialect, migrations: classesOf([existing, change]) });
  expect(report.findings).toMatchObject([{ rule: "drop", subject: "drop table t" }]);
  expect(report.notes).toMatchObject([{ message: "Raw SQL for sqlite is not read." }]);
});

describe("a conversion to bigint", () => {
  const referring: Body = (m) => m.create.table("child").withColumn("t_id").asInt32().foreignKey("t", "id");
  const converting: Body = (m) => m.convertToBigint("t", "id").named("wide");
  const restating: Body = (m) => m.alter.column("t_id").onTable("child").asInt64();

  test("widens the columns that refer to the key too, and says so once", async () => {
    const { findings, notes } = await lint(referring, converting, (m) => m.ensureFinished("wide"), restating);
    expect(findings).toEqual([]);
    expect(notes.map(({ migration }) => migration.version)).toEqual([3n, 4n]);
    expect(await rules(referring, restating)).toEqual(["no-online-form", "changed-type"]);
  });

  test("is noted where a change of a referring table cuts that table over", async () => {
    const { notes } = await lint(referring, converting, (m) => m.create.index().onTable("child").onColumn("t_id"));
    expect(notes[1]).toMatchObject({
      migration: { version: 4n },
      message: expect.stringContaining('cuts over "wide"'),
    });
  });
});
