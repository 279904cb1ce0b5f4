import path from "node:path";
import { createMigrator } from "@fluens/migrations";
import { checkReversibility } from "@fluens/migrations/testing";
import { createWorkspace } from "../cli/fixtures";
import { hold } from "../lock-waits/fixtures";
import { migrationClass } from "../operations/migrations";
import { runCli, startCli, waitFor } from "../support/processes";
import { createProject, migrationSource } from "../support/project";
import { sqliteTarget } from "../support/targets/sqlite";
import { TESTED_ONE_BY_ONE } from "./coverage";
import { blocks } from "./pages";

const ORDERS = `this.create.table("orders").withColumn("id").asInt32().primaryKey()
  .withColumn("number").asString().withColumn("total").asDecimal();`;
const orders = { "migrations/0001_orders.ts": migrationSource(ORDERS) };

const tests: Record<(typeof TESTED_ONE_BY_ONE)[number], (code: string) => Promise<void>> = {
  async "docs/drift.md: Drift: text"(code) {
    const index = migrationSource('this.create.index("ix_open").onTable("orders").onColumn("number");');
    const { db, fluens } = await createWorkspace({ ...orders, "migrations/0002_index.ts": index });
    await fluens("up");
    await db.query("ALTER TABLE orders ALTER total DROP NOT NULL; DROP INDEX ix_open; CREATE TABLE orders_copy ()");
    expect(await fluens("verify", "--drift")).toMatchObject({ code: 1, stderr: code });
  },

  async "docs/lint.md: Linting: text"(code) {
    const search = migrationSource('this.execute.sql("CREATE INDEX ix ON orders (number)");');
    const { dir } = createProject({
      "migrations/0012_orders.ts": migrationSource(ORDERS),
      "migrations/0013_search.ts": search,
    });
    const [command = "", ...output] = code.split("\n");
    const args = command.replace("$ npx fluens ", "").split(" ");
    expect(await runCli(args, { cwd: dir })).toMatchObject({ code: 1, stdout: output.join("\n") });
  },

  async "docs/live-databases.md: Seeing the plan: sql"(code) {
    const index = migrationSource('this.create.index().onTable("orders").onColumn("total");');
    const { fluens } = await createWorkspace({ ...orders, "migrations/0002_index.ts": index });
    await fluens("up", "--to", "1");
    expect((await fluens("sql", "--large-table-bytes", "0")).stdout).toContain(code);
  },

  async "docs/lock-waits.md: Lock waits: text"(code) {
    const note = migrationSource('this.create.column("note").onTable("orders").asString().nullable();');
    const { db, project, fluens } = await createWorkspace({ ...orders, "migrations/0007_add_note.ts": note });
    await fluens("up", "--to", "1");
    const report = await hold(db, "SELECT * FROM orders");
    const { output, done } = startCli(["up", "--url", db.url], { cwd: project.dir });
    const [warning] = await waitFor(() => /^warning.*\n/m.exec(output.stderr));
    await report.end();
    const general = (text: string) =>
      text.replace(/process \d+ \(user \w+, application \w+/, "").replace(/[\d.]+ s/, "");
    expect(general(warning)).toBe(general(code));
    expect(await done).toMatchObject({ code: 0 });
  },

  async "docs/sqlite.md: Schemas and sequences: sql"(code) {
    const db = await sqliteTarget.createDatabase();
    const migrations = [migrationClass((m) => m.create.sequence("orders_hilo").startWith(1).incrementBy(10))];
    await createMigrator({ provider: db.provider(), migrations }).up();
    expect([await db.query(code), await db.query(code)]).toEqual([[{ last_value: 1 }], [{ last_value: 11 }]]);
  },

  async "docs/switching.md: SQL files: sql"(code) {
    const { db, fluens } = await createWorkspace({ ...orders, "migrations/0002_indexes.sql": code });
    expect(await fluens("up")).toMatchObject({ code: 0 });
    expect(await db.query("SELECT FROM pg_indexes WHERE indexname ~ '^ix_orders'")).toHaveLength(2);
  },

  async "docs/switching.md: knex and Umzug modules: js"(code) {
    const { db, fluens } = await createWorkspace({ "migrations/0001_orders.js": code });
    const tables = () => db.query("SELECT FROM pg_tables WHERE tablename = 'orders'");
    expect(await fluens("up")).toMatchObject({ code: 0 });
    expect(await tables()).toHaveLength(1);
    expect(await fluens("down")).toMatchObject({ code: 0 });
    expect(await tables()).toHaveLength(0);
  },

  async "docs/testing.md: Checking that down works: text"(code) {
    const rank = 'this.create.column("rank").onTable("orders").asInt32()';
    const { db, project } = await createWorkspace({
      "migrations/0001_orders.ts": migrationSource(`${ORDERS} ${rank}.withDefaultValue(1).indexed();`),
      "migrations/0002_drop_rank.ts": migrationSource('this.delete.column("rank").fromTable("orders");', {
        down: `${rank}.withDefaultValue(2);`,
      }),
    });
    const check = checkReversibility({ url: db.url, migrations: path.join(project.dir, "migrations") });
    await expect(check).rejects.toMatchObject({ message: code.trimEnd() });
  },
};

test.each(Object.entries(tests))("%s is what Fluens takes or prints", async (name, check) => {
  expect.hasAssertions();
  await check(blocks.find(({ section, language }) => `${section}: ${language}` === name)!.code);
});
