import { createMigrator, sql, type MigrationFailedError } from "@fluens/migrations";
import { postgres } from "@fluens/migrations-postgres";
import { createDatabase } from "../support/database";
import { createFolder, migrationSource } from "../support/project";
import { describeEachProvider } from "../support/targets";
import {
  addTableSource,
  createMigrationsFolder,
  creating,
  expectRefusal,
  failureOf,
  historyOf,
  migration,
  migratorOn,
  numbers,
  statesOf,
  userTables,
  type Body,
} from "./fixtures";

// prettier-ignore
const filled = migration(1, (m) => {
  m.create.table("t")
    .withColumn("id").asInt32().primaryKey()
    .withColumn("note").asString(20).nullable()
    .withColumn("state").asEnum(["new", "it's paid"]);
  m.insert.intoTable("t").row({ id: 1, state: "new" });
});

const cjs = (up: string) => migrationSource(up, { format: "cjs" });

describeEachProvider((target) => {
  test("a change that the rows refuse names its operation and the way out", async () => {
    const db = await target.createDatabase();
    const cases: [Body, RegExp][] = [
      [(m) => m.create.column("a").onTable("t").asInt32(), /Operation: add column t\.a\n.*nullable.*setExistingRowsTo/],
      [(m) => m.alter.column("note").onTable("t").notNullable(), /alter column t\.note\n.*setExistingRowsTo/],
      [(m) => m.alter.column("state").onTable("t").asEnum(["it's paid"]), /a value that the list lacks/],
    ];
    for (const [body, message] of cases)
      await expectRefusal(migratorOn(db, [filled, migration(2, body)]).up(), "migration-failed", message);
  });

  test("an enum breaks older code when it loses a value, and not when it gains one", async () => {
    const db = await target.createDatabase();
    const to = (version: number, ...values: string[]) =>
      migration(version, (m) => m.alter.column("state").onTable("t").asEnum(values));
    await migratorOn(db, [filled, to(2, "new", "it's paid", "sent"), to(3, "new", "sent")]).up();
    expect(await numbers(db, "SELECT version FROM fluens_migrations WHERE breaking = '1'")).toEqual([3]);
  });

  test("an upgrade helper that finds nothing to do is not breaking", async () => {
    const db = await target.createDatabase();
    const tables = migration(1, (m) => m.createDeadLettersTable());
    await migratorOn(db, [tables, migration(2, (m) => m.addDeadLetterModuleNameColumn({}))]).up();
    await expect(migratorOn(db, [tables]).verify()).resolves.not.toThrow();
  });

  test("the down() that the refusal of long work prints reverts the migration", async () => {
    const db = await target.createDatabase();
    const up = `this.create.column("cents").onTable("t1").asInt32().nullable();
      this.create.index().onTable("t1").onColumn("cents");
      this.create.table("u").withColumn("id").asInt32();
      this.create.checkConstraint("ck_u").onTable("u").check("id > 0");
      this.rename.column("id").onTable("u").to("key");
      this.rename.table("u").to("v");
      this.backfill("cents").onTable("t1").once().set({ cents: sql\`id * 100\` });`;
    const { dir, write } = createMigrationsFolder({ "1_a.cjs": cjs(addTableSource("t1")), "2_b.cjs": cjs(up) });
    const migrator = migratorOn(db, dir);
    await migrator.up();
    const { code, message } = await failureOf(migrator.down());
    expect(code).toBe("irreversible");
    write("2_b.cjs", migrationSource(up, { format: "cjs", statics: message.slice(message.indexOf("\n")) }));
    await migrator.down();
    expect(await userTables(db)).toEqual(["t1"]);
    await migrator.up();
    expect(await historyOf(db)).toEqual([1, 2]);
  });

  test("a migration that was applied before it was written can go down, and then up", async () => {
    const db = await target.createDatabase();
    await migratorOn(db, [migration(1, () => {})]).up();
    const migrator = migratorOn(db, [creating(1)]);
    await expectRefusal(migrator.up(), "history-conflict", /It was empty then.*fluens down/);
    await migrator.down();
    await migrator.up();
    expect(await userTables(db)).toEqual(["t1"]);
  });

  test("verify says where it found no history", async () => {
    const migrator = migratorOn(await target.createDatabase(), [creating(1), creating(2)]);
    await expectRefusal(migrator.verify(), "verification-failed", /There is no \S*fluens_migrations yet/);
    await migrator.up({ to: 1 });
    await expectRefusal(migrator.verify(), "verification-failed", /2_M is pending\. Run `fluens up`\.$/);
  });

  test("a first migration that meets its table points to baseline", async () => {
    const db = await target.createDatabase();
    await db.query("CREATE TABLE t1 (id int)");
    await expectRefusal(migratorOn(db, [creating(1)]).up(), "migration-failed", /fluens baseline VERSION/);
  });

  test.each([
    ["knex", "knex_migrations"],
    ["umzug", '"SequelizeMeta"'],
  ] as const)("a first up does not run again what %s has run", async (from, table) => {
    const db = await target.createDatabase();
    await db.query("CREATE TABLE prices (cents int)");
    await db.query("INSERT INTO prices VALUES (100)");
    await db.query(`CREATE TABLE ${table} (name varchar(255))`);
    await db.query(`INSERT INTO ${table} VALUES ('1_cents.js')`);
    const { dir } = createMigrationsFolder({ "1_cents.sql": "UPDATE prices SET cents = cents * 100" });
    await expectRefusal(migratorOn(db, dir).up(), "history-conflict", new RegExp(`fluens baseline --from ${from}`));
    expect(await numbers(db, "SELECT cents FROM prices")).toEqual([100]);

    const unrelated = migratorOn(db, createMigrationsFolder({ "1_other.sql": "DELETE FROM prices" }).dir);
    await unrelated.up();
    await expectRefusal(unrelated.down(), "irreversible", /1_other\.down\.sql/);
  });
});

describe("on PostgreSQL", () => {
  const on = (url: string, migrations: Parameters<typeof migratorOn>[1]) => {
    const migrator = createMigrator({ provider: postgres(url), migrations });
    opened.push(migrator);
    return migrator;
  };
  const opened: { close(): Promise<void> }[] = [];
  afterEach(() => Promise.all(opened.splice(0).map((migrator) => migrator.close())));

  test("a failed change of type is told without Fluens's own procedure, which the error keeps", async () => {
    const retype = migration(2, (m) => m.alter.column("state").onTable("t").asInt32());
    const error = await failureOf<MigrationFailedError>(on((await createDatabase()).url, [filled, retype]).up());
    expect(error.message).toMatch(/integer: "new"\nOperation: alter column t\.state\nIts transaction/);
    expect(error.statement).toMatch(/^DO /);
  });

  test("a table in a missing schema is told to create the schema", async () => {
    const misplaced = migration(1, (m) => m.create.table("t").inSchema("shop").withColumn("id").asInt32());
    await expect(on((await createDatabase()).url, [misplaced]).up()).rejects.toThrow('this.create.schema("shop")');
  });

  test("a role that may not create or read the history is told so", async () => {
    const db = await createDatabase();
    await db.query("REVOKE CREATE ON SCHEMA public FROM PUBLIC");
    const weak = new URL(db.url);
    weak.searchParams.set("options", "-c role=pg_monitor");
    await expect(on(weak.href, [creating(1)]).up()).rejects.toThrow(/could not be created: .*\n.*may create tables/);
    await on(db.url, [creating(1)]).up();
    await expect(on(weak.href, [creating(1)]).verify()).rejects.toThrow(/could not be read: .*\n.*may SELECT/);
  });

  test("a half-applied migration with no reversal is not told to write a down(), which would not be used", async () => {
    const body: Body = (m) => [m.execute.sql(sql`SELECT 1`), m.execute.sql("SELECT nonsense")];
    const migrator = on((await createDatabase()).url, [migration(1, body, { transaction: false, down: () => {} })]);
    await failureOf(migrator.up());
    expect(await statesOf(migrator)).toEqual(["half-applied"]);
    await expectRefusal(migrator.down(), "irreversible", /Finish it with `fluens up` first/);
  });

  test("a knex module with no down is told to export one", async () => {
    const migrator = on((await createDatabase()).url, createFolder({ "1_a.cjs": "exports.up = () => {};" }).dir);
    await migrator.up();
    await expectRefusal(migrator.down(), "irreversible", /Export a down\(knex\)/);
  });
});
