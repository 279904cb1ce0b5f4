/* oxlint-disable jest/no-standalone-expect -- tdsTest declares a test */
import { scriptMigrations } from "@fluens/migrations";
import { describeEachProvider, type TargetDatabase } from "../support/targets";
import { tdsTest } from "../support/tds-gaps";
import {
  addTable,
  creating,
  expectRefusal,
  historyOf,
  migration,
  migratorOn,
  numbers,
  statesOf,
  userTables,
} from "./fixtures";

const migrations = [
  migration(1, (m) => {
    addTable(m, "notes").withColumn("body").asString(40).withDefaultValue("it's :name? \\q $$ 日本");
    m.insert.intoTable("notes").rows([{ id: 1 }, { id: 2, body: "a;\n\\echo b" }]);
  }),
  migration(2, (m) => {
    m.alter.table("notes").alterColumn("body").asString(80);
    m.execute.sql("INSERT INTO notes (id) VALUES (3) -- with no semicolon");
    m.ifMissing({ table: "notes", column: "rank" }, () => {
      m.alter.table("notes").addColumn("rank").asInt32().nullable();
      m.ifExists({ table: "nowhere" }, () => void m.delete.table("nowhere"));
    });
  }),
  migration(3, (m) => m.create.index("ix_rank").onTable("notes").onColumn("rank"), { transaction: false }),
  migration(4, (m) => m.rename.column("rank").onTable("notes").to("place")),
];

const dropping = (version: number, table: string) =>
  migration(version, (m) => {
    m.execute.sql("DELETE FROM t1");
    m.ifExists({ table }, () => void m.delete.table(table));
  });

async function stateOf(db: TargetDatabase) {
  return {
    schema: await db.describe(),
    rows: await db.query("SELECT * FROM notes ORDER BY id"),
    history: await db.query(
      "SELECT version, name, checksum, file_hash, breaking, progress, format FROM fluens_migrations ORDER BY version",
    ),
  };
}

describeEachProvider((target) => {
  const { dialect } = target;
  const declare = target.name === "sqlserver" ? tdsTest : test;

  test("a step inside a condition makes its migration breaking only if it is reached", async () => {
    const history = [creating(1), creating(2), dropping(3, "nowhere"), dropping(4, "t2")];
    const [run, scripted] = [await target.createDatabase(), await target.createDatabase()];
    await migratorOn(run, history).up();
    await scripted.runScript(await scriptMigrations({ dialect, migrations: history }));

    for (const db of [run, scripted]) {
      const flags = await numbers(db, "SELECT CAST(breaking AS int) FROM fluens_migrations ORDER BY version");
      expect(flags).toEqual([0, 0, 0, 1]);
    }
  });

  declare("a script gives the same schema, rows and history as the runner", async () => {
    const [run, whole, inParts] = [
      await target.createDatabase(),
      await target.createDatabase(),
      await target.createDatabase(),
    ];
    await migratorOn(run, migrations).up();
    const expected = await stateOf(run);
    expect(expected.history).toHaveLength(4);

    await whole.runScript(await scriptMigrations({ dialect, migrations }));
    expect(await stateOf(whole)).toEqual(expected);

    const migrator = migratorOn(inParts, migrations);
    await migrator.up({ to: 1 });
    await inParts.runScript(await migrator.sql({ to: 3 }));
    await inParts.runScript(await scriptMigrations({ dialect, migrations, from: 3 }));
    expect(await stateOf(inParts)).toEqual(expected);
    expect(await statesOf(migrator)).toEqual(["applied", "applied", "applied", "applied"]);
    expect(await migrator.sql()).toBe("-- Nothing to apply.\n");
  });

  test("a script stops at its first error, and cannot apply a migration twice", async () => {
    const db = await target.createDatabase();
    const failing = migration(2, (m) => {
      addTable(m, "t2");
      m.execute.sql("DELETE FROM nowhere");
    });
    const script = await scriptMigrations({
      dialect,
      migrations: [creating(1), failing, creating(3)],
      name: "billing",
    });

    await expect(db.runScript(script)).rejects.toThrow("nowhere");
    await expect(db.runScript(script)).rejects.toThrow("fluens_migrations_billing");
    expect(await userTables(db)).toEqual(["t1"]);
    expect(await historyOf(db, "fluens_migrations_billing")).toEqual([1]);
  });

  test("a range that names no migration, or runs backwards, is refused", async () => {
    await expectRefusal(scriptMigrations({ dialect, migrations, from: 9 }), "invalid-options", /"from" is 9/);
    await expectRefusal(scriptMigrations({ dialect, migrations, from: 3, to: 2 }), "invalid-options", /comes before/);
    await expectRefusal(
      scriptMigrations({ dialect, migrations, form: 1 } as never),
      "invalid-options",
      /"form" is not/,
    );
    await expectRefusal(scriptMigrations({ migrations } as never), "invalid-options", /needs a "dialect"/);
  });
});
