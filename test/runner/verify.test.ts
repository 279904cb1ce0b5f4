import { randomUUID } from "node:crypto";
import { createMigrator, type SchemaVerificationError } from "@fluens/migrations";
import { startProcess } from "../support/processes";
import { createFolder, migrationSource } from "../support/project";
import { describeEachProvider } from "../support/targets";
import {
  addTable,
  addTableSource,
  createMigrationsFolder,
  creating,
  creatingSource,
  expectRefusal,
  failureOf,
  historyOf,
  intercepted,
  migration,
  migratorOn,
  statesOf,
  userTables,
  versionsOf,
  type Body,
} from "./fixtures";

const people = ({ length = 20, indexed = "name", id = 1 } = {}) =>
  migration(1, (m) => {
    addTable(m, "people").withColumn("name").asString(length);
    m.create.index("ix_people").onTable("people").onColumn(indexed);
    m.execute.sql(`DELETE FROM people WHERE id = ${id}`);
  });

describeEachProvider((target) => {
  test("sql, status and verify write nothing to an empty database, and run no code step", async () => {
    const db = await target.createDatabase();
    const step = jest.fn();
    const migrator = migratorOn(db, [creating(1), migration(2, (m) => m.execute.withConnection(step))]);

    expect(await statesOf(migrator)).toEqual(["pending", "pending"]);
    await expectRefusal(migrator.verify({ loadAll: true }), "verification-failed", /1_M is pending[^]*2_M is pending/);
    expect(await migrator.sql({ to: 1 })).toContain("CREATE TABLE");
    await expectRefusal(migrator.sql(), "unsupported", /2_M.*code step cannot be written as a script/);
    expect(await migrator.repair()).toEqual([]);
    expect(step).not.toHaveBeenCalled();
    expect(await db.tableNames()).toEqual([]);
  });

  test("verify does not pass by having nothing to compare", async () => {
    const db = await target.createDatabase();
    const { dir } = createFolder({ "README.md": "" });

    await expectRefusal(migratorOn(db, dir).verify(), "verification-failed", /no migrations/);
    await expectRefusal(migratorOn(db, []).verify(), "verification-failed", /no migrations/);
    await expectRefusal(migratorOn(db, `${dir}/missing`).verify(), "invalid-options", /missing does not exist/);
  });

  test("an edited column, index or statement stops up and verify until it is repaired", async () => {
    const db = await target.createDatabase();
    await migratorOn(db, [people()]).up();

    for (const edit of [{ length: 30 }, { indexed: "id" }, { id: 2 }]) {
      const migrator = migratorOn(db, [people(edit), creating(2)]);
      await expectRefusal(migrator.up(), "history-conflict", /1_M was changed.*fluens repair/);
      await expectRefusal(migrator.verify(), "verification-failed", /1_M was changed/);
      expect(await statesOf(migrator)).toEqual(["changed", "pending"]);
    }
    const migrator = migratorOn(db, [people({ id: 2 }), creating(2)]);
    expect(versionsOf(await migrator.repair())).toEqual([1]);
    expect(await migrator.repair()).toEqual([]);
    expect(await userTables(db)).toEqual(["people"]);
    expect(versionsOf(await migrator.up())).toEqual([2]);
  });

  test("seed rows may differ at every load", async () => {
    const db = await target.createDatabase();
    let day = 0;
    const seeded = migration(1, (m) => {
      m.create.table("seeds").withColumn("id").asGuid().withColumn("at").asDateTime();
      m.insert.intoTable("seeds").row({ id: randomUUID(), at: new Date(2020, 0, ++day) });
    });
    const migrator = migratorOn(db, [seeded]);

    await migrator.up();
    expect(await statesOf(migrator)).toEqual(["applied"]);
    expect(day).toBeGreaterThan(1);
  });

  test("compiling, reformatting or changing line endings raises no alarm, and an edit does", async () => {
    const db = await target.createDatabase();
    const body = `${addTableSource("t1")}\nthis.execute.sql(\`DELETE\nFROM t1\`);`;
    const folder = createMigrationsFolder({ "1_a.ts": migrationSource(`const n: number = 1; ${body}`) });
    const migrator = migratorOn(db, folder.dir);
    await migrator.up();

    folder.write("1_a.ts", migrationSource(body).replaceAll("\n", "\r\n"));
    expect(await statesOf(migrator)).toEqual(["applied"]);
    folder.remove("1_a.ts");
    folder.write("1_a.js", migrationSource(body.replaceAll('"', "'").replaceAll(").", ")\n  ."), { format: "js" }));
    expect(await statesOf(migrator)).toEqual(["applied"]);
    folder.write("1_a.js", migrationSource(body.replace("asInt32", "asInt64"), { format: "js" }));
    await expectRefusal(migrator.verify(), "verification-failed", /1_a was changed/);
  });

  test("a database that is ahead is accepted until a migration breaks the older code", async () => {
    const db = await target.createDatabase();
    const base = migration(1, (m) => addTable(m, "t").withColumn("a").asString(10).nullable());
    const older = migratorOn(db, [base]);
    await older.up();
    const required: Body = (m) => m.alter.table("t").addColumn("b").asInt32();
    const cases: [string, Body, boolean, boolean?][] = [
      ["a new table", (m) => addTable(m, "u"), false],
      ["an optional column", (m) => m.alter.table("t").addColumn("b").asInt32().nullable(), false],
      ["a defaulted column", (m) => m.alter.table("t").addColumn("c").asInt32().withDefaultValue(0), false],
      ["a longer string", (m) => m.alter.table("t").alterColumn("a").asString(20), false],
      ["raw SQL", (m) => m.execute.sql("DELETE FROM t"), false],
      ["raw SQL, declared", (m) => m.execute.sql("DELETE FROM t"), true, true],
      ["a drop, declared", (m) => m.delete.table("u"), false, false],
      ["a shorter string", (m) => m.alter.table("t").alterColumn("a").asString(5), true],
      ["NOT NULL", (m) => m.alter.table("t").alterColumn("a").asString(5).notNullable(), true],
      ["a dropped column", (m) => m.delete.column("b").fromTable("t"), true],
      ["a required column", required, true],
      ["a rename", (m) => m.rename.table("t").to("v"), true],
    ];

    for (const [title, body, refused, breaking] of cases) {
      await migratorOn(db, [base, migration(2, body, { breaking })]).up();
      const outcomes = await Promise.allSettled([older.verify(), older.up()]);
      const messages = outcomes.map((outcome) => (outcome.status === "rejected" ? String(outcome.reason) : "accepted"));
      const expected = expect.stringContaining(refused ? "breaking migration 2_M" : "accepted");
      expect([title, ...messages]).toEqual([title, expected, expected]);
      expect(await statesOf(older)).toEqual(["applied", "unknown"]);
      await db.query("DELETE FROM fluens_migrations WHERE version = 2");
    }
  });

  test("verify lists every problem, and needs only read access and no lock", async () => {
    const db = await target.createDatabase();
    const messaging = migration(1, (m) => {
      m.create.schema("orders");
      m.createMessagingTables("orders");
    });
    await migratorOn(db, [messaging]).up();
    const tryLock = jest.fn();
    const provider = intercepted(await db.readOnlyProvider(), () => ({ tryLock }));

    const current = createMigrator({ provider, migrations: [messaging], messaging: { schemas: ["orders"] } });
    await current.verify({ loadAll: true });
    expect(await current.up()).toEqual([]);
    const newer = createMigrator({
      provider,
      migrations: [messaging, creating(2)],
      messaging: { schemas: ["billing"] },
    });
    const { problems } = await failureOf<SchemaVerificationError>(newer.verify());
    expect(problems.map(({ kind }) => kind)).toEqual(["pending", "messaging", "messaging", "messaging"]);
    expect(problems[1]?.remedy).toContain('createOutboxTable("billing")');
    expect(tryLock).not.toHaveBeenCalled();
  });

  test("a history of a newer format, or a stranger's table of its name, is refused and left alone", async () => {
    const db = await target.createDatabase();
    await migratorOn(db, [creating(1)]).up();
    await db.query("UPDATE fluens_migrations SET format = 2");
    const migrator = migratorOn(db, [1, 2].map(creating));

    for (const command of ["up", "down", "verify", "status", "repair", "sql"] as const) {
      await expectRefusal(migrator[command](), "history-conflict", /newer release.*Upgrade Fluens/);
    }
    await db.query("CREATE TABLE fluens_migrations_other (id int)");
    await db.query("INSERT INTO fluens_migrations_other (id) VALUES (1)");
    await expectRefusal(
      migratorOn(db, [creating(2)], { name: "other" }).up(),
      "history-conflict",
      /not a Fluens history/,
    );
    expect(await historyOf(db)).toEqual([1]);
    expect(await userTables(db)).toEqual(["t1"]);
  });

  test("a host with nothing to apply loads neither knex, Umzug, jiti nor the applied files", async () => {
    const db = await target.createDatabase();
    const announced = (table: string) => `${creatingSource(table)}\nglobalThis.announce?.("${table}");`;
    const { project, write, dir } = createMigrationsFolder({ "1_a.ts": announced("t1"), "2_b.ts": announced("t2") });
    project.write(
      "host.js",
      `globalThis.announce = console.log;
      const migrator = require("@fluens/migrations").createMigrator({ provider: ${db.providerSource} });
      migrator.up().then(() => migrator.verify()).then(() => migrator.close()).then(() => {
        const loaded = (name) => Object.keys(require.cache).some((file) => file.includes("node_modules/" + name + "/"));
        console.log(["knex", "umzug", "jiti"].filter(loaded).join(" "));
      });`,
    );
    const loadedByHost = async () => {
      const { code, stdout, stderr } = await startProcess(process.execPath, ["host.js"], { cwd: project.dir }).done;
      expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
      return stdout.split(/\s+/).filter(Boolean);
    };

    expect(await loadedByHost()).toEqual(expect.arrayContaining(["t1", "t2", "umzug", "jiti"]));
    expect(await loadedByHost()).toEqual([]);
    write("2_b.ts", `// A comment.\n${announced("t2")}`);
    // Once by up() and once by verify().
    expect(await loadedByHost()).toEqual(["t2", "t2", "jiti"]);
    await migratorOn(db, dir).repair();
    expect(await loadedByHost()).toEqual([]);
  });
});
