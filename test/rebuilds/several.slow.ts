import { sql } from "@fluens/migrations";
import { hostOf, LARGE, upTo } from "../background/fixtures";
import { numbers, type Body } from "../runner/fixtures";
import { onCleanup } from "../support/cleanup";
import type { PostgresDatabase } from "../support/targets";
import { declared, describeOnline, running, SIZES } from "./fixtures";

const WRITERS = 6;
const tables = running(
  ...["a", "b"].flatMap((table) => [
    `CREATE TABLE ${table} (id int PRIMARY KEY, n int NOT NULL)`,
    `INSERT INTO ${table} VALUES ${upTo(WRITERS)
      .map((id) => `(${id}, 0)`)
      .join()}`,
  ]),
);
const addingTwice = (m: Parameters<Body>[0], table: string) =>
  m
    .rebuild(table)
    .onTable<{ n: number; twice: number }>(table)
    .reshape((shape) => shape.addColumn("twice").asInt32().nullable());
const rebuildingBoth: Body = (m) => ["a", "b"].map((table) => addingTwice(m, table).set({ twice: sql`n * 2` }));
const finishingBoth: Body = (m) => ["a", "b"].map((name) => m.ensureFinished(name));

/** Writers that change both tables in each transaction, and are nearly always between the two. */
async function keepWriting(db: PostgresDatabase, first: string, second: string) {
  let stopped = false;
  const clients = await Promise.all(upTo(WRITERS).map(() => db.connect()));
  const commits = Promise.all(
    clients.map(async (client, index) => {
      onCleanup(() => client.end());
      const bump = (table: string) => `UPDATE ${table} SET n = n + 1 WHERE id = ${index + 1}`;
      let count = 0;
      for (; !stopped; count++) await client.query(`${bump(first)}; SELECT pg_sleep(0.01); ${bump(second)}`);
      return count;
    }),
  );
  commits.catch(() => {});
  return () => ((stopped = true), commits);
}

describeOnline(
  (target) => {
    describe.each(SIZES)("two rebuilds of %s tables", (_, size) => {
      test.each([
        ["a", "b", ""],
        ["b", "a", ""],
        ["b", "a", "ALTER TABLE b ADD FOREIGN KEY (id) REFERENCES a"],
      ])("begin and cut over while writers go from %s to %s %s", async (first, second, link) => {
        const db = (await target.createDatabase()) as PostgresDatabase;
        const { migrator } = hostOf(db, [tables, rebuildingBoth, finishingBoth], { ...size, lockRetryMs: 8000 });
        await migrator.up({ to: 1 });
        if (link) await db.query(link);
        const stop = await keepWriting(db, first, second);
        await migrator.up().finally(stop);
        const commits = await stop();
        for (const table of ["a", "b"])
          expect(await numbers(db, `SELECT n FROM ${table} WHERE twice > 0 ORDER BY id`)).toEqual(commits);
      });
    });

    test("the writers of large tables do not wait for a small backfill that is declared before theirs", async () => {
      const db = await target.createDatabase();
      const held: unknown[] = [];
      const grown = running(
        ...["a", "b"].map((table) => `INSERT INTO ${table} SELECT generate_series(100, 5000), 0`),
        "CREATE TABLE small (id int PRIMARY KEY); INSERT INTO small VALUES (1)",
      );
      const smallFirst: Body = (m) => {
        const locks = `SELECT mode FROM pg_locks WHERE relation IN ('a'::regclass, 'b'::regclass)
          AND mode = 'AccessExclusiveLock' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`;
        const tracked = m.backfill("small").onTable("small").trackChanges();
        tracked.transform(async () => void held.push(await db.query(locks)));
        rebuildingBoth(m);
      };
      const { background, migrator } = hostOf(db, [tables, grown, smallFirst], { largeTableBytes: 100_000 });
      await migrator.up();
      expect((await background.list()).map(({ state }) => state)).toEqual(["ready", "queued", "queued"]);
      expect(held).toEqual([[]]);
    });
  },
  ["postgres"],
);

describeOnline((target) => {
  test("neither of two rebuilds is cut over until both have caught up", async () => {
    const secondFails: Body = (m) => {
      addingTwice(m, "a");
      addingTwice(m, "b")
        .transform(() => Promise.reject(new Error("Bad row.")))
        .withOptions({ maxAttempts: 1 });
    };
    const { db, migrator } = await declared(target, [tables, secondFails, finishingBoth], LARGE);
    await expect(migrator.up()).rejects.toThrow("Bad row.");
    expect(await db.columnNames("a")).toEqual(["id", "n"]);
  });
});

describeOnline((target) => {
  test("two tracked backfills of one table see each other's changes, and then come to rest", async () => {
    const both: Body = (m) => {
      const tracked = (name: string) => m.backfill(name).onTable("items").trackChanges();
      tracked("first").set({ label: sql`'n' || twice`, note: null });
      tracked("second").set({ twice: sql`n * 2`, third: sql`n / 3.0`, doc: "{}" });
    };
    const items = running(
      "CREATE TABLE items (id int PRIMARY KEY, n int, label varchar(9), note text, twice int, third numeric(5, 2), doc json)",
      "INSERT INTO items (id, n) VALUES (1, 1), (2, 2)",
    );
    const { background, run, rows } = await declared(target, [items, both]);
    const rowsVisited = async () => {
      let total = 0;
      for (const name of ["first", "second"]) total += (await background.get(name).processBatch()).rows;
      return total;
    };
    await background.work({ untilDone: true, forMs: 3000 });
    await run("UPDATE items SET n = 7 WHERE id = 2");
    for (let round = 0; round < 4; round++) await rowsVisited();
    expect(await rowsVisited()).toBe(0);
    expect(await rows("id, label, twice")).toEqual(["1,n2,2", "2,n14,14"]);
  });

  test("beside another tracked backfill, a value is computed only for the rows that `where` lets through", async () => {
    const both: Body = (m) => {
      const tracked = (name: string) => m.backfill(name).onTable("items").trackChanges();
      tracked("first")
        .set({ share: sql`100 / n` })
        .where(sql`n <> 0 AND id + n + n + n + n > 0`);
      tracked("second").set({ twice: sql`n * 2` });
    };
    const items = running("CREATE TABLE items (id int PRIMARY KEY, n int, share int, twice int)");
    const { run, rows, finish } = await declared(target, [items, both]);
    await run("INSERT INTO items (id, n) VALUES (1, 0), (2, 4)");
    await finish();
    expect(await rows()).toEqual(["1,0,,0", "2,4,25,8"]);
  });
});
