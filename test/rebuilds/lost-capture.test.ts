import { caughtUp, describeOnline, doubling, finishing, labelling, running, traces } from "./fixtures";

const REFUSAL = /"job" may have missed writes.*abort job/;

describeOnline((target) => {
  test("trackChanges does not finish once its triggers were dropped, and starting again finds the missed rows", async () => {
    const { db, migrator, background, run, rows } = await caughtUp(target, [2, labelling, finishing]);
    const trigger = (await traces(target, db)).find((name) => /_(capture|after_update)$/.test(name));
    await run(`DROP TRIGGER ${trigger}${target.name === "postgres" ? " ON items" : ""}`, "UPDATE items SET n = 7");
    await expect(migrator.up()).rejects.toThrow(REFUSAL);
    await background.abort("job");
    await background.retry("job");
    await migrator.up();
    expect(await rows()).toEqual(["1,7,n7", "2,7,n7"]);
  });

  test.each([
    ["trackChanges", labelling],
    ["a rebuild", doubling],
  ])("%s does not finish on another table that has taken the name", async (_, work) => {
    const create = "CREATE TABLE items (id int NOT NULL UNIQUE, n int, label text)";
    const { migrator, run, rows } = await caughtUp(target, [running(create), work, finishing]);
    await run("ALTER TABLE items RENAME TO former", create, "INSERT INTO items VALUES (1, 7, NULL)");
    await expect(migrator.up()).rejects.toThrow(REFUSAL);
    expect(await rows()).toEqual(["1,7,"]);
  });
});

describeOnline(
  (target) => {
    const partitioned = running(
      "CREATE TABLE items (id int PRIMARY KEY, n int, label text) PARTITION BY RANGE (id)",
      "CREATE TABLE low PARTITION OF items FOR VALUES FROM (0) TO (10); INSERT INTO items VALUES (1, 0)",
    );

    test.each([
      ["the table", 1, "items"],
      ["one partition", partitioned, "low"],
    ])("trackChanges does not finish if the triggers of %s were disabled for a while", async (_, setUp, table) => {
      const { migrator, run } = await caughtUp(target, [setUp, labelling, finishing]);
      await run(
        `ALTER TABLE ${table} DISABLE TRIGGER USER; UPDATE items SET n = 7; ALTER TABLE ${table} ENABLE TRIGGER USER`,
      );
      await expect(migrator.up()).rejects.toThrow(REFUSAL);
    });

    test("writes made as a replica, and to a partition that was created meanwhile, are followed", async () => {
      const { migrator, run, rows } = await caughtUp(target, [partitioned, labelling, finishing]);
      await run(
        "CREATE TABLE high PARTITION OF items DEFAULT",
        "SET LOCAL session_replication_role = replica; UPDATE items SET n = 7; INSERT INTO items VALUES (11, 8)",
      );
      await migrator.up();
      expect(await rows()).toEqual(["1,7,n7", "11,8,n8"]);
    });
  },
  ["postgres"],
);
