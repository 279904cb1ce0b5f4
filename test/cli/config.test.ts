import fs from "node:fs";
import path from "node:path";
import { createDatabase } from "../support/database";
import { runCli } from "../support/processes";
import { createProject } from "../support/project";
import { createsTable, createWorkspace, expectFailure, tablesOf, threeMigrations } from "./fixtures";

function config(options: string): string {
  return `import { postgres } from "@fluens/migrations-postgres";\nexport default { ${options} };\n`;
}

test("--url beats the config's provider, which beats DATABASE_URL", async () => {
  const { db, project, fluens } = await createWorkspace();
  const [configured, flagged] = [await createDatabase(), await createDatabase()];
  project.write("fluens.config.mjs", config(`provider: postgres(${JSON.stringify(configured.url)})`));
  await fluens("up", "--to", "1");
  await fluens("--url", flagged.url, "up", "--to", "2");
  expect(await Promise.all([db, configured, flagged].map(tablesOf))).toEqual([[], ["a"], ["a", "b"]]);
});

test("a config's folder is relative to the config, and --dir and --name beat it", async () => {
  const { db, fluens } = await createWorkspace({
    "db/settings.cjs": `module.exports = { migrations: "steps", name: "one" };`,
    "db/steps/1_a.cjs": createsTable("a"),
    "steps/1_b.cjs": createsTable("b"),
  });
  await fluens("up", "--config", "db/settings.cjs");
  await fluens("up", "--config", "db/settings.cjs", "--dir", "steps", "--name", "two");
  expect(await db.query("SELECT name FROM fluens_migrations_one")).toEqual([{ name: "1_a" }]);
  expect(await db.query("SELECT name FROM fluens_migrations_two")).toEqual([{ name: "1_b" }]);
});

test.each(["ts", "mts", "cts", "js", "mjs", "cjs"])("fluens.config.%s is found", async (extension) => {
  const source = `${extension === "cjs" ? "module.exports =" : "export default"} { migrations: "found" };`;
  const { dir } = createProject({ [`fluens.config.${extension}`]: source });
  await runCli(["new", "a"], { cwd: dir });
  expect(fs.readdirSync(path.join(dir, "found"))).toEqual([`0001_a.${extension}`]);
});

test("a config that reads DATABASE_URL needs it only when its provider is used", async () => {
  const { db, project } = await createWorkspace({
    ...threeMigrations,
    "fluens.config.mjs": config("provider: postgres(process.env.DATABASE_URL)"),
  });
  const fluens = (...args: string[]) => runCli(args, { cwd: project.dir });
  expectFailure(await fluens("up"), 2, /fluens\.config\.mjs failed to load/);
  expect(await fluens("sql", "--dialect", "postgres")).toMatchObject({ code: 0, stderr: "" });
  expect(await fluens("up", "--url", db.url)).toMatchObject({ code: 0, stderr: "" });
  expect(await tablesOf(db)).toEqual(["a", "b", "c"]);
  expect(await fluens("new", "d")).toMatchObject({ code: 0, stderr: "" });
});

test("the command ends although the config holds the app's own pool", async () => {
  const { db, fluens } = await createWorkspace({
    ...threeMigrations,
    "fluens.config.mjs": `import knex from "knex";\n${config(
      `provider: postgres(knex({ client: "pg", connection: process.env.DATABASE_URL }))`,
    )}`,
  });
  expect((await fluens("up")).code).toBe(0);
  expect(await tablesOf(db)).toEqual(["a", "b", "c"]);
});

test.each([
  ["an unknown option", { "fluens.config.cjs": `module.exports = { url: "x" };` }, '"url"'],
  ["no export", { "fluens.config.mjs": "const config = {};" }, "export default"],
  ["a syntax error", { "fluens.config.ts": "export default {;" }, /fluens\.config\.ts:1/],
  ["a rival", { "fluens.config.js": "", "fluens.config.ts": "" }, "fluens.config.js, fluens.config.ts"],
])("a config with %s is refused before anything runs", async (_fault, files, text) => {
  const { db, fluens } = await createWorkspace({ ...threeMigrations, ...files });
  expectFailure(await fluens("up"), 2, text);
  expect(await tablesOf(db)).toEqual([]);
});
