import { sql } from "@fluens/migrations";
import type { Body } from "../runner/fixtures";
import { waitFor } from "../support/processes";
import { caughtUp, declared, describeOnline, finishing, labelling, running } from "./fixtures";

describeOnline(
  (target) => {
    const partitioned = running(
      "CREATE TABLE items (id int PRIMARY KEY, n int, label text) PARTITION BY RANGE (id)",
      "CREATE TABLE low PARTITION OF items FOR VALUES FROM (0) TO (10); INSERT INTO items VALUES (1, 0)",
    );

    test("a worker visits the rows that arrive by ATTACH PARTITION, at any depth, and no others", async () => {
      const { finish, job, run, rows } = await caughtUp(target, [partitioned, labelling]);
      await run(
        "CREATE TABLE high (label text, n int, id int NOT NULL) PARTITION BY HASH (id)",
        "CREATE TABLE even PARTITION OF high FOR VALUES WITH (MODULUS 2, REMAINDER 0)",
        "CREATE TABLE odd PARTITION OF high FOR VALUES WITH (MODULUS 2, REMAINDER 1)",
        "INSERT INTO high (id, n) VALUES (11, 1), (12, 2), (13, 3); ALTER TABLE items ATTACH PARTITION high DEFAULT",
      );
      expect((await job.processBatch()).rows).toBe(3);
      await finish();
      expect(await rows()).toEqual(["1,0,n0", "11,1,n1", "12,2,n2", "13,3,n3"]);
      expect(await job.processBatch()).toEqual({ rows: 0, finished: true });
    });

    test("ensureFinished visits the rows that were written while their partition was detached", async () => {
      const { migrator, run, rows } = await caughtUp(target, [partitioned, labelling, finishing]);
      await run(
        "ALTER TABLE items DETACH PARTITION low; UPDATE low SET n = 7",
        "ALTER TABLE items ATTACH PARTITION low FOR VALUES FROM (0) TO (10)",
      );
      await migrator.up();
      expect(await rows()).toEqual(["1,7,n7"]);
    });

    /** Attaches a partition of this many rows while the fence waits for its lock. */
    async function attachedAtFence(count: number) {
      const host = await caughtUp(target, [partitioned, labelling]);
      const { db, job, run } = host;
      await run(`CREATE TABLE high (LIKE items); INSERT INTO high SELECT generate_series(11, ${10 + count}), 1`);
      const other = await db.provider().connect();
      try {
        await other.execute("BEGIN; ALTER TABLE items ATTACH PARTITION high DEFAULT");
        const fenced = job.fence({ budgetMs: 20_000 });
        await waitFor(
          async () =>
            (await db.query("SELECT FROM pg_locks WHERE NOT granted AND relation = 'items'::regclass")).length > 0,
        );
        await other.execute("COMMIT");
        await fenced;
      } finally {
        await other.release();
      }
      return host;
    }

    test("a partition that is attached just before the fence is visited behind it", async () => {
      const { job, rows } = await attachedAtFence(1);
      await job.drain();
      await job.complete();
      expect(await rows()).toEqual(["1,0,n0", "11,1,n1"]);
    });

    test("writers do not wait for a large partition that is attached just before the fence", async () => {
      const { background, job, rows } = await attachedAtFence(1001);
      await expect(job.drain()).rejects.toThrow("Many rows have just joined items");
      await background.cutover("job");
      expect(await rows("label, count(*)", "items GROUP BY label")).toEqual(["n0,1", "n1,1001"]);
    });

    test("a tracked backfill can set a column to its DEFAULT beside another", async () => {
      const both: Body = (m) => {
        const tracked = (name: string) => m.backfill(name).onTable("items").trackChanges();
        tracked("first").set({ n: sql`DEFAULT` });
        tracked("second").set({ twice: sql`n * 2` });
      };
      const items = running("CREATE TABLE items (id int PRIMARY KEY, n int DEFAULT 4, twice int)");
      const { background, run, rows } = await declared(target, [items, both]);
      await run("INSERT INTO items VALUES (1, 1)");
      const visited: number[] = [];
      for (const name of ["first", "second", "first", "second"])
        visited.push((await background.get(name).processBatch()).rows);
      expect(visited.at(-1)).toBe(0);
      expect(await rows()).toEqual(["1,4,8"]);
    });

    test.each([
      ["reads what it writes", "'n' || twice", /^n14$/],
      ["writes the time", "now()::text", /^\d{4}-/],
    ])("inBatches comes to rest beside a tracked backfill that %s", async (_, value, label) => {
      const both: Body = (m) => {
        const tracked = (name: string) => m.backfill(name).onTable("items").trackChanges();
        tracked("first").inBatches(({ knex, batch }) => batch.update({ label: knex.raw(value) }));
        tracked("second").inBatches(({ knex, batch }) => batch.update({ twice: knex.raw("n * 2") }));
      };
      const items = running(
        "CREATE TABLE items (id int PRIMARY KEY, n int, label text, twice int, doc json DEFAULT '{}')",
        "INSERT INTO items (id, n) VALUES (1, 1)",
      );
      const { background, db, run } = await declared(target, [items, both]);
      const visit = async (name: string) => (await background.get(name).processBatch()).rows;
      const round = async () => (await visit("first")) + (await visit("second"));
      while (!(await background.get("first").processBatch()).finished);
      for (let count = 0; count < 4; count++) await round();
      await run("UPDATE items SET n = 7");
      for (let count = 0; count < 4; count++) await round();
      expect(await round()).toBe(0);
      expect(await db.query("SELECT label, twice::text FROM items")).toEqual([
        { label: expect.stringMatching(label), twice: "14" },
      ]);
      // The application may write a row only to have it visited again.
      await run("UPDATE items SET n = n");
      expect(await visit("second")).toBe(1);
    });
  },
  ["postgres"],
);

describeOnline((target) => {
  test("two tracked backfills that never come to rest can still be finished", async () => {
    const both: Body = (m) => {
      const tracked = (name: string) => m.backfill(name).onTable("items").trackChanges();
      tracked("job").set({ a: sql`random()` });
      tracked("other").inBatches(({ knex, batch }) => batch.update({ b: knex.raw("random()") }));
    };
    const items = running(
      "CREATE TABLE items (id int PRIMARY KEY, a float, b float)",
      "INSERT INTO items (id) VALUES (1)",
    );
    const finishingOther: Body = (m) => m.ensureFinished("other");
    const { background, migrator, rows } = await declared(target, [items, both, finishingOther, finishing]);
    await migrator.up();
    expect((await background.list()).map(({ state }) => state)).toEqual(["finished", "finished"]);
    expect(await rows("id, id", "items WHERE a IS NOT NULL AND b IS NOT NULL")).toEqual(["1"]);
  });
});
