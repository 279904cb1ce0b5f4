import { sql } from "@fluens/migrations";
import { LARGE } from "../background/fixtures";
import type { Body } from "../runner/fixtures";
import { caughtUp, describeOnline, finishing, rebuilding, running, SIZES } from "./fixtures";

const ITEMS = [
  "CREATE TABLE items (id int PRIMARY KEY, n int UNIQUE, label text)",
  "INSERT INTO items (id, n) VALUES (1, 1), (2, 2), (3, NULL)",
];
const CHILDREN = ["CREATE TABLE children (id int, n int REFERENCES items (n))", "INSERT INTO children VALUES (1, 1)"];
const REFUSAL = /"job" would change values of items.n, which a foreign key of children refers to/;
const UNTOUCHED = ["1,1", "2,2", "3,"];

const shifting: Body = (m) => rebuilding(m).set({ n: sql`n + 10` });
const sparingSmall: Body = (m) =>
  rebuilding(m)
    .transform(({ n }) => ({ n: n > 50 ? -n : n }))
    .withOptions({ maxAttempts: 1 });

describeOnline((target) => {
  describe.each(SIZES)("on a %s table", (_, size) => {
    test.each<[string, Body]>([
      ["set", shifting],
      ["a transform that only exchanges them", (m) => rebuilding(m).transform(({ n }) => ({ n: n && 3 - n }))],
    ])("values that another table refers to are not changed by %s", async (_how, work) => {
      const { migrator, rows, status } = await caughtUp(
        target,
        [running(...ITEMS, ...CHILDREN), work, finishing],
        size,
      );
      await expect(migrator.up()).rejects.toThrow(REFUSAL);
      expect(await rows("id, n")).toEqual(UNTOUCHED);
      expect((await status()).state).toBe("ready");
    });
  });

  test("the remedy names the history that the rebuild belongs to", async () => {
    const { migrator } = await caughtUp(target, [running(...ITEMS, ...CHILDREN), shifting, finishing], {
      ...LARGE,
      name: "billing",
    });
    await expect(migrator.up()).rejects.toThrow("`fluens background abort job --name billing`");
  });

  test("a foreign key that came after the copy protects its values too", async () => {
    const { migrator, run, rows } = await caughtUp(target, [running(...ITEMS), shifting, finishing]);
    await run(...CHILDREN);
    await expect(migrator.up()).rejects.toThrow(REFUSAL);
    expect(await rows("id, n")).toEqual(UNTOUCHED);
  });

  test("a row that is written at the last moment cannot slip a changed value past the check", async () => {
    const { job, run, rows } = await caughtUp(target, [running(...ITEMS, ...CHILDREN), sparingSmall]);
    await run("INSERT INTO items (id, n) VALUES (4, 60)", "INSERT INTO children VALUES (2, 60)");
    await expect(job.fence()).rejects.toThrow(REFUSAL);
    expect(await rows("id, n")).toEqual([...UNTOUCHED, "4,60"]);
  });

  test("such a column may have its NULLs filled, and the application may go on changing it", async () => {
    const filling: Body = (m) => rebuilding(m).set({ n: sql`coalesce(n, 30)` });
    const { migrator, run, rows } = await caughtUp(target, [running(...ITEMS, ...CHILDREN), filling, finishing]);
    await run("UPDATE items SET n = 20 WHERE id = 2");
    await migrator.up();
    expect(await rows("id, n")).toEqual(["1,1", "2,20", "3,30"]);
  });

  test("new values that miss the table's own unique column hold the swap back", async () => {
    const { migrator, rows } = await caughtUp(target, [
      running(
        "CREATE TABLE items (id int PRIMARY KEY, n int UNIQUE, boss int, CONSTRAINT fk FOREIGN KEY (boss) REFERENCES items (n))",
        "INSERT INTO items VALUES (1, 1, 1)",
      ),
      (m) => m.rebuild("job").onTable("items").set({ boss: 2 }),
      finishing,
    ]);
    await expect(migrator.up()).rejects.toThrow('would violate the foreign key "fk"');
    expect(await rows()).toEqual(["1,1,1"]);
  });
});
