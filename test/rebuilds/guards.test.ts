import type { FluensMigration } from "@fluens/migrations";
import type { Body } from "../runner/fixtures";
import { caughtUp, declared, describeOnline, finishing, rebuilding, running, traces } from "./fixtures";

const ITEMS = ["CREATE TABLE items (id int PRIMARY KEY, n int)", "INSERT INTO items VALUES (1, 1), (2, 9), (3, NULL)"];
const widening = (m: FluensMigration) => rebuilding(m).reshape((table) => table.alterColumn("n").asInt64());

describeOnline((target) => {
  test.each(["parents", "items"])("rows that violate a new foreign key to %s hold the swap back", async (parent) => {
    const { migrator, run, status } = await caughtUp(target, [
      running(...ITEMS, "CREATE TABLE parents (id int PRIMARY KEY)", "INSERT INTO parents VALUES (1)"),
      (m) => rebuilding(m).reshape((table) => table.alterColumn("n").asInt32().foreignKey("fk", parent, "id")),
      finishing,
    ]);
    await expect(migrator.up()).rejects.toThrow('would violate the foreign key "fk"');
    expect((await status()).state).toBe("ready");
    await run("UPDATE items SET n = 1 WHERE id = 2");
    await migrator.up();
    await expect(run("UPDATE items SET n = 9")).rejects.toThrow(/foreign key/i);
  });

  test("new values that violate a foreign key which the table had hold the swap back", async () => {
    const { migrator, run, rows } = await caughtUp(target, [
      running(
        "CREATE TABLE parents (id int PRIMARY KEY)",
        "INSERT INTO parents VALUES (1)",
        "CREATE TABLE items (id int PRIMARY KEY, n int, CONSTRAINT fk FOREIGN KEY (n) REFERENCES parents (id))",
        "INSERT INTO items VALUES (1, 1)",
      ),
      (m) => rebuilding(m).set({ n: 2 }),
      finishing,
    ]);
    await expect(migrator.up()).rejects.toThrow('would violate the foreign key "fk"');
    expect(await rows()).toEqual(["1,1"]);
    await run("INSERT INTO parents VALUES (2)");
    await migrator.up();
    expect(await rows()).toEqual(["1,2"]);
  });
});

describeOnline(
  (target) => {
    test.each([
      [
        "view outer_view",
        "CREATE VIEW inner_view AS TABLE items; CREATE VIEW outer_view AS SELECT n + 1 FROM inner_view",
      ],
      ["policy few", "CREATE POLICY few ON items USING (n < 5)"],
      ["rule told", "CREATE RULE told AS ON DELETE TO items DO ALSO SELECT OLD.n + 1"],
      [
        "trigger quiet",
        "CREATE TRIGGER quiet BEFORE UPDATE ON items FOR EACH ROW WHEN (NEW.n > 1) EXECUTE FUNCTION suppress_redundant_updates_trigger()",
      ],
    ])("the %s, which does not accept the new type, is named before work starts", async (name, create) => {
      const retype: Body = (m) => rebuilding(m).reshape((table) => table.alterColumn("n").asString());
      const { migrator, db } = await declared(target, [running(...ITEMS), running(create), retype]);
      await expect(migrator.up()).rejects.toThrow(new RegExp(`The ${name}.* does not accept the new shape`));
      expect(await traces(target, db)).toEqual([]);
    });

    test("a table whose triggers were disabled for a while is not swapped", async () => {
      const { migrator, run, rows } = await caughtUp(target, [running(...ITEMS), widening, finishing]);
      await run(
        "ALTER TABLE items DISABLE TRIGGER USER",
        "UPDATE items SET n = 7",
        "ALTER TABLE items ENABLE TRIGGER USER",
      );
      await expect(migrator.up()).rejects.toThrow("may have missed writes");
      expect(await rows()).toEqual(["1,7", "2,7", "3,7"]);
    });

    test.each(["far.citext", "email"])(
      "a citext key (%s) that is off the search_path keeps a row whose case changes",
      async (type) => {
        const setUp = running(
          "CREATE SCHEMA far; CREATE EXTENSION citext SCHEMA far; CREATE DOMAIN email AS far.citext",
          `CREATE TABLE items (id ${type} PRIMARY KEY, n int UNIQUE); INSERT INTO items VALUES ('Apple', 1), ('pear', 2), ('Zest', 4)`,
        );
        const { migrator, run, rows } = await caughtUp(target, [setUp, widening, finishing]);
        await run("UPDATE items SET id = 'aPPLE', n = 3 WHERE n = 1");
        await migrator.up();
        expect(await rows()).toEqual(["aPPLE,3", "pear,2", "Zest,4"]);
      },
    );
  },
  ["postgres"],
);
