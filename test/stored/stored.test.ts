import { describeOnline } from "../rebuilds/fixtures";
import { migratorOn, numbers, statesOf, versionsOf } from "../runner/fixtures";
import { FORMATS, ownTables, restartAfterUpgrade, restored } from "./fixtures";
import * as following from "./following";
import { finishing, ROWS, started } from "./history";

const ids = Array.from({ length: ROWS }, (_, index) => index + 1);

describeOnline((target) => {
  // The dump holds a half-applied migration, a backfill that has passed some rows and quarantined row 3, and a rebuild
  // that has copied some rows, since when event 2 was updated and event 1 deleted.
  test.each(FORMATS)("a backfill and a rebuild that are stored in %s are finished", async (format) => {
    const db = await restored(target, format);
    const migrator = migratorOn(db, [...started, finishing], { largeTableBytes: 0 });
    expect(await statesOf(migrator)).toEqual(["applied", "applied", "half-applied", "pending"]);
    expect(await migrator.background.list()).toMatchObject([
      { name: "count", state: "running", quarantinedRows: 1 },
      { name: "widen", state: "running", queuedKeys: 2 },
    ]);

    await db.query("CREATE TABLE awaited AS SELECT 7 AS id");
    await db.query("UPDATE counters SET n = 3 WHERE id = 3");
    await migrator.background.retry("count");
    await restartAfterUpgrade(target, db, migrator, "widen");
    expect(versionsOf(await migrator.up())).toEqual([3, 4]);

    expect(await numbers(db, "SELECT id FROM notes")).toEqual([7]);
    expect(await numbers(db, "SELECT n FROM counters ORDER BY id")).toEqual(ids.map((id) => id + 1));
    expect(await numbers(db, "SELECT twice FROM events ORDER BY id")).toEqual([
      200,
      ...ids.slice(2).map((id) => id * 2),
    ]);
  });

  // The dump holds a named history, a host's own partition, and a tracked backfill and a conversion that have done a
  // batch, since when price 2 and order 1 were updated. On PostgreSQL, a NULL has stopped an online step in its midst.
  test.each(FORMATS)("a tracked backfill, a conversion and an online step in %s are finished", async (format) => {
    const db = await restored(target, format, "-following");
    const migrator = migratorOn(db, [...following.started, following.finishing], following.OPTIONS);
    expect((await statesOf(migrator))[2]).toBe(target.name === "postgres" ? "half-applied" : "pending");
    expect(await migrator.background.show("cents")).toMatchObject({ state: "running", rowsDone: 4, queuedKeys: 1 });

    await db.query("UPDATE tags SET label = 'a'");
    await restartAfterUpgrade(target, db, migrator, "bigint-users-id");
    expect(versionsOf(await migrator.up())).toEqual([3, 4]);

    await migrator.verify({ drift: true });
    await expect(db.query("UPDATE tags SET label = NULL")).rejects.toThrow(/not.null/i);
    expect(await numbers(db, "SELECT cents FROM prices ORDER BY id")).toEqual([100, 5000, 300, 400, 500, 600]);
    await db.query("INSERT INTO users VALUES (3000000000)");
    await db.query("INSERT INTO orders VALUES (7, 3000000000)");
    expect(await numbers(db, "SELECT buyer FROM orders ORDER BY id")).toEqual([6, 2, 3, 4, 5, 6, 3e9]);
    const feed = migrator.partitions("feed");
    expect(await feed.quarantined()).toMatchObject([{ item: "6", payload: Buffer.from("raw"), error: "unreadable" }]);
    expect(await feed.claim("a")).toMatchObject({ frontier: "7", epoch: 2n });
  });

  test("the latest dump has rows of every table that today's code makes, and all their columns", async () => {
    const db = await restored(target, FORMATS.at(-1)!);
    async function layout() {
      const columns: Record<string, string[]> = {};
      for (const name of await ownTables(db)) columns[name] = await db.columnNames(name);
      return columns;
    }
    const stored = await layout();
    for (const name of await ownTables(db)) expect(await db.query(`SELECT * FROM ${name}`)).not.toEqual([]);
    await db.empty();
    await migratorOn(db, started, { largeTableBytes: 0 }).up({ to: 2 });
    expect(await layout()).toEqual(stored);
  });
});
