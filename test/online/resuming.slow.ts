import { sql } from "@fluens/migrations";
import type { Up } from "../postgres/harness";
import { startProcess, waitFor } from "../support/processes";
import { createProject } from "../support/project";
import { createPostgresDatabase, type PostgresDatabase } from "../support/targets/postgres";
import { oldDeadLetters, oldModule } from "../tables/old-shapes";
import {
  additions,
  alterations,
  intercepted,
  migrator,
  PLAIN,
  setup,
  stopAfter,
  wholeCatalog,
  type Layout,
} from "./fixtures";

let db: PostgresDatabase;
beforeAll(async () => void (db = await createPostgresDatabase()));

async function reset(layout: Layout = "an ordinary table") {
  await db.empty();
  await db.query(setup(layout));
}

async function outcome() {
  return [await wholeCatalog(db), await db.query("SELECT * FROM t ORDER BY id")];
}

/** Whether `up` was stopped, after so many commits. */
async function stoppedAfter(commits: number, ups: Up | Up[]): Promise<boolean> {
  const provider = intercepted(db.provider(), (session) =>
    stopAfter(session, commits, () => {
      throw new Error("stopped");
    }),
  );
  try {
    await migrator(provider, ups).up();
    return false;
  } catch (error) {
    if (!String(error).includes("stopped")) throw error;
    return true;
  } finally {
    await provider.close();
  }
}

const withoutOldIndex: Up = (m) => m.delete.index("by_owner").onTable("t");
const history = [additions, withoutOldIndex, alterations];

/** What the plain path makes of these migrations. The database is left as it was before them. */
async function plainOutcome(layout: Layout, ups: Up[]) {
  await reset(layout);
  await migrator(db.provider(), ups, PLAIN).up();
  const expected = await outcome();
  await reset(layout);
  return expected;
}

test.each<Layout>(["an ordinary table", "nested partitions"])(
  "on %s, every step can run again after it was cut off",
  async (layout) => {
    const expected = await plainOutcome(layout, history);
    let stops = 0;
    while (await stoppedAfter(1, history)) stops++;
    expect(stops).toBeGreaterThan(40);
    expect(await outcome()).toEqual(expected);
  },
);

test("a runner that is killed in every step ends in the plain schema", async () => {
  const ups = [additions];
  const expected = await plainOutcome("an ordinary table", ups);
  // Each runner commits one step, and dies when the next has done its work but has not recorded it.
  const { dir } = createProject({
    "runner.js": `const _migrations = require("@fluens/migrations");
      const migrations = [${ups.join(", ")}].map((up, index) => class extends _migrations.FluensMigration {
        static version = index + 1;
        up() { up(this); }
      });
      const provider = ${db.providerSource};
      const connect = provider.connect.bind(provider);
      provider.connect = async () => {
        const session = await connect();
        (${stopAfter.toString()})(session, 1, () => process.kill(process.pid, "SIGKILL"));
        return session;
      };
      _migrations.createMigrator({ provider, migrations, largeTableBytes: 0 }).up().then(() => provider.close());`,
  });
  const run = () => startProcess(process.execPath, ["runner.js"], { cwd: dir }).done;
  let kills = 0;
  let result = await run();
  for (; result.code === null && kills < 100; result = await run()) kills++;
  expect(result).toMatchObject({ code: 0, stderr: "" });
  expect(kills).toBeGreaterThan(20);
  expect(await outcome()).toEqual(expected);
}, 120_000);

test.each<Layout>(["an ordinary table", "nested partitions"])(
  "down leaves no trace of any half-applied point on %s",
  async (layout) => {
    await reset(layout);
    // What a parent has taken over goes with it, on the plain path too.
    await db.query("DROP INDEX IF EXISTS far.its_own; ALTER TABLE IF EXISTS far.t0b DROP CONSTRAINT its_key");
    const before = await outcome();
    const runner = migrator(db.provider(), additions);
    let commits = 1;
    for (; await stoppedAfter(commits, additions); commits++) {
      await runner.down({ allowDataLoss: true });
      // As on the plain path, the reverse of a primary key leaves its columns NOT NULL.
      await migrator(db.provider(), (m) => m.alter.column("id").onTable("t").nullable()).up();
      await db.query("DELETE FROM fluens_migrations");
      expect([commits, await outcome()]).toEqual([commits, before]);
    }
    expect(commits).toBeGreaterThan(20);
  },
);

test.each<[string, Up, string, string]>([
  ["duplicates", (m) => m.create.uniqueConstraint("u").onTable("t").columns("id", "zone"), "id = 2", "is duplicated"],
  ["NULLs", (m) => m.alter.column("id").onTable("t").asInt32().notNullable(), "id = NULL", "is violated"],
  ["stray values", (m) => m.alter.column("state").onTable("t").asEnum(["new"]), "state = 'old'", "is violated"],
  [
    "orphans",
    (m) => m.create.foreignKey("f").fromTable("t").foreignColumn("n").toTable("owners").primaryColumn("id"),
    "n = 2",
    "is not present",
  ],
])(
  "after %s stop a step, it can go down, be edited, or go on once the rows are fixed",
  async (_, up, damage, message) => {
    for (const layout of ["an ordinary table", "nested partitions"] as const) {
      await reset(layout);
      await db.query(`UPDATE t SET n = 1; UPDATE t SET code = 'bad', ${damage} WHERE id = 4`);
      const before = await wholeCatalog(db);
      const provider = db.provider();
      const runner = migrator(provider, up);
      await expect(runner.up()).rejects.toThrow(message);
      expect(await runner.status()).toMatchObject([{ state: "half-applied" }]);
      await expect(runner.verify()).rejects.toThrow(/half.applied/);
      await runner.down();
      expect(await wholeCatalog(db)).toEqual(before);

      await expect(runner.up()).rejects.toThrow(message);
      await migrator(provider, (m) => m.create.schema("edited")).up();
      expect(await wholeCatalog(db)).toEqual(before);

      await db.query("DELETE FROM fluens_migrations");
      await expect(runner.up()).rejects.toThrow(message);
      await db.query("DELETE FROM t WHERE code = 'bad'");
      await runner.up();
      await runner.verify();
      expect(
        (await wholeCatalog(db)).filter(
          (line) => /invalid|fluens|NOT VALID/.test(line) && !line.includes("never_valid"),
        ),
      ).toEqual([]);
    }
  },
);

test("an index that a key needs is refused whole, so that the migration can be corrected", async () => {
  await reset();
  const runner = migrator(db.provider(), (m) => m.delete.index("owners_pkey").onTable("owners"));
  await expect(runner.up()).rejects.toThrow("requires it");
  expect(await runner.status()).toMatchObject([{ state: "pending" }]);
});

test("an older replica starts and verifies while a newer one builds an index", async () => {
  await reset();
  const first: Up = (m) => m.create.schema("first");
  await migrator(db.provider(), first).up();
  const writer = await db.connect();
  await writer.query("BEGIN; INSERT INTO t (zone) VALUES (0)");
  const newer = migrator(db.provider(), [first, (m) => m.create.index("ix").onTable("t").onColumn("n")]);
  const building = newer.up();
  await waitFor(async () => (await db.query("SELECT FROM pg_index WHERE NOT indisvalid")).length);
  const older = migrator(db.provider(), first);
  expect(await older.up()).toEqual([]);
  await older.verify();
  expect(await newer.status()).toMatchObject([{ state: "applied" }, { state: "half-applied" }]);
  await writer.query("COMMIT");
  expect(await building).toHaveLength(1);
});

test("the upgrade helpers give the plain tables, and the outbox has a valid pending index at every step", async () => {
  const upgrade: Up = (m) => {
    m.addMintSeqColumns("orders");
    m.addDeadLetterModuleNameColumn({ orders: "Orders" });
  };
  const upgraded = async (apply: () => Promise<unknown>) => {
    await db.empty();
    await db.query(oldModule("orders") + oldDeadLetters("shared", ["orders", "legacy"]));
    await apply();
    return [await wholeCatalog(db), await db.query("SELECT module_name FROM shared.dead_letters ORDER BY 1")];
  };
  const pendingIndexes: number[] = [];
  const online = await upgraded(async () => {
    while (await stoppedAfter(1, upgrade)) {
      const valid =
        "SELECT FROM pg_index WHERE indrelid = 'orders.outbox'::regclass AND indisvalid AND indpred IS NOT NULL";
      pendingIndexes.push((await db.query(valid)).length);
    }
  });
  expect(new Set(pendingIndexes)).toEqual(new Set([1, 2]));
  expect(online).toEqual(await upgraded(() => migrator(db.provider(), upgrade, PLAIN).up()));
});

test("a script that stopped is taken up by up", async () => {
  await reset();
  await db.query("UPDATE t SET n = 1 WHERE id = 2");
  const runner = migrator(db.provider(), (m) => {
    m.alter
      .table("t")
      .addColumn("twice")
      .asInt32()
      .setExistingRowsTo(sql`id * 2`);
    m.create.index("ix").onTable("t").onColumn("n").unique().ifNotExists();
  });
  await expect(db.runScript(await runner.sql())).rejects.toThrow("is duplicated");
  expect(await runner.status()).toMatchObject([{ state: "half-applied" }]);
  await db.query("UPDATE t SET n = id");
  await runner.up();
  expect(await wholeCatalog(db)).toContain("index public.ix valid CREATE UNIQUE INDEX ix ON public.t USING btree (n)");
});
