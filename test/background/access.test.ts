// oxlint-disable jest/no-standalone-expect -- The rule does not know a `test` that minds the gaps of a TDS server.
import { sql } from "@fluens/migrations";
import type { BatchAccess, ColumnModel, Session } from "@fluens/migrations/provider";
import { failureOf, numbers } from "../runner/fixtures";
import { onCleanup } from "../support/cleanup";
import { startProcess, waitFor } from "../support/processes";
import { repositoryRoot } from "../support/project";
import type { Target } from "../support/targets";
import { sqliteTarget } from "../support/targets/sqlite";
import { sqlserverTarget } from "../support/targets/sqlserver";
import { tdsTest } from "../support/tds-gaps";
import { counting, enqueued, hostOf, idsWithout, onItems, SMALL } from "./fixtures";

async function open(target: Target) {
  const db = await target.createDatabase();
  const provider = db.provider();
  const session = await provider.connect();
  onCleanup(() => session.release());
  return { db, provider, session, access: session.batchAccess() };
}

/** How many rows of `t` the text of each row's key finds again. */
async function matches(session: Session, access: BatchAccess, column: ColumnModel) {
  const counts: number[] = [];
  for (const { text } of await session.query(`SELECT ${access.keyText(column)} AS text FROM t`)) {
    counts.push(
      (await session.query(`SELECT 1 AS one FROM t WHERE ${column.name} = ${access.keyValue(column, text ?? "")}`))
        .length,
    );
  }
  return counts;
}

describe("on SQLite", () => {
  test("a key of any storage class is found again by its text, and NULL in a key is refused", async () => {
    const { db, session, access } = await open(sqliteTarget);
    await session.execute(`CREATE TABLE t (k PRIMARY KEY, n);
      INSERT INTO t (k) VALUES (1), ('1'), (x'31'), (0.1 + 0.2), (0.3), (9e999), ('a'), ('a' || char(0) || 'b')`);
    expect(await matches(session, access, { name: "k", type: "", nullable: true })).toEqual(Array(8).fill(1));
    await session.execute("INSERT INTO t (k) VALUES (NULL)");
    const { migrator } = hostOf(db, [(m) => m.backfill("job").onTable("t").once().set({ n: 1 })]);
    await expect(migrator.up()).rejects.toThrow("NULL in its key");
  });

  test("the rows of a large table are estimated from its tree", async () => {
    const { session, access } = await open(sqliteTarget);
    await session.execute(`CREATE TABLE t (id INTEGER PRIMARY KEY, pad TEXT);
      WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 300000) INSERT INTO t SELECT n * 1000, 'some text' FROM s`);
    const { rows } = await access.survey({ name: "t" }, [], 8);
    expect(Math.abs(Math.log2(rows / 300_000))).toBeLessThan(1);
  });

  test("a backfill beside a change of columns still obeys foreign keys", async () => {
    await expect(
      enqueued(
        sqliteTarget,
        2,
        (m) => {
          m.alter.table("items").addColumn("parent").asInt32().nullable().foreignKey("items", "id");
          onItems(m).set({ parent: sql`id + 10` });
        },
        SMALL,
      ),
    ).rejects.toThrow("FOREIGN KEY");
  });

  test("another process writes between the batches", async () => {
    const { db, background } = await enqueued(sqliteTarget, 2000, (m) => counting(m).withOptions({ batchSize: 1 }));
    const stop = new AbortController();
    const working = background.work({ signal: stop.signal });
    await waitFor(async () => (await background.show("job")).rowsDone > 0);
    const write = `new (require("better-sqlite3"))(process.argv[1]).exec("UPDATE items SET label = 'x' WHERE id = 1")`;
    const { done } = startProcess(process.execPath, ["-e", write, db.url.slice("sqlite:".length)], {
      cwd: repositoryRoot,
    });
    expect(await done).toMatchObject({ code: 0 });
    stop.abort();
    expect(await working).toMatchObject({ unfinished: ["job"] });
    expect(await numbers(db, "SELECT n FROM items WHERE label = 'x'")).toEqual([1]);
    expect((await idsWithout(db, 0)).length).toBeLessThan(2000);
  });
});

describe("on SQL Server", () => {
  const KEYS: [title: string, [type: string, ...values: string[]][]][] = [
    [
      "a key of numbers or text is found again by its text",
      [
        ["bigint", "9007199254740993", "9007199254740992"],
        ["decimal(30,6)", "123456789012345678901.000001", "123456789012345678901.000002"],
        ["money", "1.0001", "1.0002"],
        ["uniqueidentifier", "NEWID()", "NEWID()"],
        ["varchar(9)", "'it''s?'", "''"],
      ],
    ],
    [
      "a key of dates or times is found again by its text",
      [
        ["datetime2", "'2020-01-02T03:04:05.000001'", "'2020-01-02T03:04:05.000002'"],
        ["datetimeoffset", "'2020-01-02T03:04:05.000001+02:00'", "'2020-01-02T03:04:05.000001+01:00'"],
        ["datetime", "'2020-01-02T03:04:05.003'", "'2020-01-02T03:04:05.007'"],
        ["date", "'2020-01-02'", "'2020-02-01'"],
      ],
    ],
    ["a key of bytes is found again by its text", [["varbinary(4)", "0x00ff", "0x01"]]],
    ["a key of floats is found again by its text", [["float", "0.30000000000000004e0", "0.3e0"]]],
  ];
  for (const [title, cases] of KEYS) {
    tdsTest(title, async () => {
      const { session, access } = await open(sqlserverTarget);
      for (const [type, ...values] of cases) {
        await session.execute(`DROP TABLE IF EXISTS t; CREATE TABLE t (k ${type})`);
        await session.execute(`INSERT INTO t VALUES (${values.join("), (")})`);
        expect([type, await matches(session, access, { name: "k", type, nullable: false })]).toEqual([type, [1, 1]]);
      }
    });
  }

  tdsTest(
    "rows are counted right under triggers and NOCOUNT, and text that does not fit is its row's fault",
    async () => {
      const { session, access } = await open(sqlserverTarget);
      await session.execute("CREATE TABLE t (id int PRIMARY KEY, s nvarchar(3)); CREATE TABLE seen (id int)");
      await session.execute("CREATE TRIGGER noting ON t AFTER UPDATE AS INSERT INTO seen VALUES (1), (2), (3)");
      await session.execute("INSERT INTO t (id) VALUES (1), (2); SET NOCOUNT ON");
      const table = { name: "t" };
      expect([
        await access.update(table, { s: "a" }, "id > 0"),
        await access.update(table, { s: "a" }, "id > 5"),
      ]).toEqual([2, 0]);
      const [key, columns] = [
        [{ name: "id", type: "int", nullable: false }],
        [{ name: "s", type: "nvarchar(3)", nullable: true }],
      ];
      const write = (...values: unknown[]) =>
        access.writeBack({
          table,
          key,
          columns,
          within: "id > 0",
          rows: values.map((value, index) => ({ key: [`${index + 1}`], values: [value] })),
        });
      await write("007", 7);
      expect(await access.read("SELECT s FROM t ORDER BY id")).toEqual([["007"], ["7"]]);
      expect(access.faultOf(await failureOf(write("too long")))).toBe("row");
    },
  );

  tdsTest("the connection of a batch serves the next", async () => {
    const { provider, session } = await open(sqlserverTarget);
    await session.execute("CREATE TABLE #mark (id int)");
    await session.release();
    const next = await provider.connect();
    onCleanup(() => next.release());
    expect(await next.query("SELECT COUNT(*) AS total FROM #mark")).toEqual([{ total: "0" }]);
  });
});
