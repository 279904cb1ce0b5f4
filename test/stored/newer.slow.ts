import type { Migrator } from "@fluens/migrations";
import { describeOnline } from "../rebuilds/fixtures";
import { migratorOn } from "../runner/fixtures";
import type { TargetDatabase } from "../support/targets";
import { FORMATS, ownTables, restored } from "./fixtures";
import { finishing, started } from "./history";

const WRITES: Record<string, (migrator: Migrator) => Promise<unknown>> = {
  up: (migrator) => migrator.up(),
  down: (migrator) => migrator.down({ allowDataLoss: true }),
  repair: (migrator) => migrator.repair(),
  baseline: (migrator) => migrator.baseline(2),
  work: ({ background }) => background.work({ untilDone: true }),
  pause: ({ background }) => background.pause("count"),
  resume: ({ background }) => background.resume("count"),
  set: ({ background }) => background.set("count", { batchSize: 9 }),
  retry: ({ background }) => background.retry("count"),
  processBatch: ({ background }) => background.get("count").processBatch(),
  enqueue: ({ background }) => background.get("widen").enqueue([9]),
  fence: ({ background }) => background.get("widen").fence({ budgetMs: 1 }),
  cutover: ({ background }) => background.cutover("widen"),
  abort: ({ background }) => background.abort("widen"),
  cleanup: ({ background }) => background.cleanup("widen"),
};

async function everything(db: TargetDatabase) {
  const found: Record<string, string[]> = {};
  for (const name of await db.tableNames())
    found[name] = (await db.query(`SELECT * FROM ${name}`)).map((row) => Object.values(row).join()).sort();
  return found;
}

describeOnline((target) => {
  test("whichever table is of a newer format, migrating and operating its work refuse, and change nothing", async () => {
    const db = await restored(target, FORMATS.at(-1)!);
    const tables = await ownTables(db);
    expect(tables).toHaveLength(5);
    const unrefused: string[] = [];
    const changed: string[] = [];
    for (const table of tables) {
      await restored(target, FORMATS.at(-1)!);
      await db.query(`UPDATE ${table} SET format = 2`);
      const before = JSON.stringify(await everything(db));
      const migrator = migratorOn(db, [...started, finishing], { largeTableBytes: 0 });
      for (const [name, write] of Object.entries(WRITES)) {
        const outcome = await write(migrator).then(() => "", String);
        if (!outcome.includes(`${table} was written by a newer release`)) unrefused.push(`${name} on ${table}`);
      }
      await migrator.close();
      if (JSON.stringify(await everything(db)) !== before) changed.push(table);
    }
    expect({ unrefused, changed }).toEqual({ unrefused: [], changed: [] });
  });

  test("no partition is claimed or made beside one of a newer format", async () => {
    const db = await restored(target, FORMATS.at(-1)!);
    await db.query("UPDATE fluens_partitions SET format = 2");
    const before = await everything(db);
    await expect(migratorOn(db, started).partitions("feed").claim("a")).rejects.toThrow("by a newer release");
    expect(await everything(db)).toEqual(before);
  });
});
