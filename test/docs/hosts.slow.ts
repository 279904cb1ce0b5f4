import { EventEmitter } from "node:events";
import path from "node:path";
import { sql } from "@fluens/migrations";
import { transformSync } from "@swc/core";
import { createsTable, createWorkspace, tablesOf } from "../cli/fixtures";
import { migratorOf, type Body } from "../operations/migrations";
import { createDatabase } from "../support/database";
import { startProcess, waitFor } from "../support/processes";
import { migrationSource, repositoryRoot } from "../support/project";
import { codeOf, read, spans } from "./pages";

function toCommonJs(code: string): string {
  const options = {
    jsc: { parser: { syntax: "typescript" }, target: "es2022" },
    module: { type: "commonjs" },
  } as const;
  return transformSync(code, options).code;
}

/** Runs an example, with these values for the names that it takes from the application. */
async function run(code: string, names: Record<string, unknown>): Promise<void> {
  const scope = { require, exports: {}, ...names };
  // oxlint-disable-next-line typescript/no-implied-eval -- the text is the project's own manual
  const example = new Function(...Object.keys(scope), `return (async () => {${toCommonJs(code)}})()`);
  await example(...Object.values(scope));
}

/** The shop, in which every table counts as large, after this migration. */
async function shopAfter(up: Body) {
  const db = await createDatabase();
  await db.query(read("test/docs/shop.sql"));
  const migrator = migratorOf(db, [up], { largeTableBytes: 0 });
  await migrator.up();
  return { db, migrator };
}

test("the host of the migrator's page applies and verifies", async () => {
  const { db, project } = await createWorkspace({
    "host.mjs": codeOf("docs/running.md: The migrator", "ts"),
    "migrations/1_messaging.ts": migrationSource('this.createMessagingTables("orders");'),
  });
  const host = startProcess(process.execPath, ["host.mjs"], { cwd: project.dir, env: { DATABASE_URL: db.url } });
  expect(await host.done).toMatchObject({ code: 0, stderr: "" });
  expect(await db.query("SELECT FROM orders.outbox")).toEqual([]);
});

test("Umzug applies one step, and says so", async () => {
  const db = await createDatabase();
  const migrator = migratorOf(
    db,
    ["a", "b"].map((name) => (m) => m.create.table(name).withColumn("id").asInt32()),
  );
  const log = jest.fn();
  await run(codeOf("docs/running.md: Umzug", "ts"), { migrator, console: { log } });
  expect(log.mock.calls).toEqual([[expect.stringMatching(/^applied .*1/)]]);
  expect(await tablesOf(db)).toEqual(["a"]);
});

test("a worker in a host does the backfill, and stops on SIGTERM", async () => {
  const { db, migrator } = await shopAfter((m) => m.backfill("cents").onTable("orders").once().set({ cents: 5 }));
  const process = new EventEmitter();
  const working = run(codeOf("docs/background.md: Workers in a host", "ts"), {
    migrator,
    process,
    queueDepth: () => 0,
  });
  await waitFor(async () => (await db.query("SELECT FROM orders WHERE cents = 5")).length);
  process.emit("SIGTERM");
  await expect(working).resolves.toBeUndefined();
});

test("a key that is enqueued by hand is visited", async () => {
  const { db, migrator } = await shopAfter((m) =>
    m
      .backfill("cents")
      .onTable("orders")
      .trackChanges()
      .set({ cents: sql`total * 100` })
      .withOptions({ capture: "manual" }),
  );
  await migrator.background.work({ untilDone: true });
  await db.query("UPDATE orders SET total = 7");
  await run(codeOf("docs/rebuilds.md: trackChanges", "ts", 1), { migrator, order: { id: 1 } });
  await migrator.background.cutover("cents");
  expect(await db.query("SELECT cents FROM orders")).toEqual([{ cents: "700" }]);
});

test("a rebuild is cut over stage by stage", async () => {
  const { db, migrator } = await shopAfter((m) =>
    m
      .rebuild("posts-v2")
      .onTable("posts")
      .reshape((table) => table.alterColumn("views").asInt64()),
  );
  await migrator.background.work({ untilDone: true });
  await run(codeOf("docs/rebuilds.md: The cutover", "ts"), { migrator });
  expect(await db.query("SELECT pg_typeof(views)::text AS type FROM posts")).toEqual([{ type: "bigint" }]);
});

test("an import commits its rows, its quarantine, its messages and its frontier", async () => {
  const { db, migrator } = await shopAfter((m) => m.createOutboxTable("orders"));
  await run(codeOf("docs/partitions.md: The partition store", "ts"), {
    migrator,
    readLines: async () => ["2", "bad", "3"],
    parseOrder: (line: string) => (line === "bad" ? new Error("No order") : { id: line }),
  });
  expect(await db.query("SELECT id FROM orders ORDER BY id")).toEqual([{ id: 1 }, { id: 2 }, { id: 3 }]);
  expect(await db.query("SELECT FROM orders.outbox")).toHaveLength(2);
  expect(await migrator.partitions("imports").quarantined(9)).toMatchObject([{ item: "1" }]);
  expect(await migrator.partitions("imports").list()).toMatchObject([{ frontier: "3", leased: false }]);
});

test("the examples of tests pass under jest", async () => {
  const { db, project } = await createWorkspace({
    "package.json": "{}",
    "migrations/7_orders.cjs": createsTable("orders"),
    "database.test.js": toCommonJs(codeOf("docs/testing.md: A database for each test", "ts")),
    "down.test.js": toCommonJs(codeOf("docs/testing.md: Checking that down works", "ts")),
  });
  const args = [
    path.join(repositoryRoot, "node_modules/jest/bin/jest.js"),
    "--runInBand",
    "--no-watchman",
    "--transform={}",
  ];
  const { code, stderr } = await startProcess(process.execPath, args, {
    cwd: project.dir,
    env: { DATABASE_URL: db.url },
  }).done;
  expect({ code, stderr }).toEqual({ code: 0, stderr: expect.stringMatching(/Tests: +2 passed/) });
});

test("the manual lists the columns of Fluens's own tables", async () => {
  const { db } = await shopAfter((m) => m.backfill("cents").onTable("orders").once().set({ cents: 5 }));
  const columns = await db.query(`SELECT table_name::text, column_name::text FROM information_schema.columns
    WHERE table_name ~ '^fluens_' AND column_name <> 'format'`);
  const unlisted = columns.filter(({ table_name, column_name }) => {
    const row = spans.find(({ section, code }) => section === "docs/background.md: The tables" && code === table_name);
    const listed = spans.filter(({ place, section }) =>
      table_name === "fluens_migrations" ? section === "docs/running.md: History and checksums" : place === row?.place,
    );
    return !listed.some(({ code }) => code === column_name);
  });
  expect(columns).not.toEqual([]);
  expect(unlisted).toEqual([]);
});
