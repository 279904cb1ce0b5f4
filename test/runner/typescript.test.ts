import fs from "node:fs";
import path from "node:path";
import { scriptMigrations } from "@fluens/migrations";
import { postgresDialect } from "@fluens/migrations-postgres";
import { runCli } from "../support/processes";
import { createMigrationsFolder } from "./fixtures";

const migration = (preamble: string, name: string) => `${preamble}
import { FluensMigration } from "@fluens/migrations";
export default class Step extends FluensMigration {
  override up(): void {
    this.create.table(${name}).withColumn("id").asInt32();
  }
}`;

const scriptOf = (files: Record<string, string>) =>
  scriptMigrations({ dialect: postgresDialect, migrations: createMigrationsFolder(files).dir });

test.each([
  ["an enum", 'const enum Name { Table = "made" }', "Name.Table"],
  ["satisfies", 'const names = { table: "made" } as const satisfies object;', "names.table"],
  ["a parameter property", 'class Named { constructor(readonly name = "made") {} }', "new Named().name"],
  ["an import of types", 'import { Knex } from "not-installed"; let db: Knex | undefined;', 'db ?? "made"'],
  ["a namespace", 'namespace Names { export const table = "made"; }', "Names.table"],
  [
    "a namespace that adds to an object",
    'function names() {}\nnamespace names { export const table = "made"; }',
    "names.table",
  ],
  ["a decorator", 'const rename = () => ({ table: "made" });\n@rename class Names {}', "Names.table"],
  ["import.meta", "", 'import.meta.url.endsWith("/1_step.ts") ? "made" : "other"'],
  ["a top-level await", 'const name = await Promise.resolve("made");', "name"],
  ["a top-level await of brackets", 'const name = await (async () => "made")();', "name"],
  ["an import below its use", 'const tag = sql;\nimport { sql } from "@fluens/migrations";', 'tag.raw && "made"'],
  ["a cast inside arithmetic", "", '1 + 2 as number * 3 === 9 ? "made" : "other"'],
  ["a cast after return", 'function name() { return <string>\n"made" }', "name()"],
  ["a type that ends a statement", 'let name = "made"\ninterface I {}\n[0].length', "name"],
  ["an import of a file that awaits", 'import { name } from "./helper";', "name"],
  ["a dynamic import", 'const { name } = await import("./helper.js");', "name"],
  ["a shebang", "#!/usr/bin/env node", '"made"'],
])("a TypeScript migration may use %s", async (_title, preamble, name) => {
  const helper = 'export const name: string = await Promise.resolve("made");';
  expect(await scriptOf({ "1_step.ts": migration(preamble, name), "helper.ts": helper })).toContain(
    'CREATE TABLE "made"',
  );
});

test("an error in a migration points at its line", async () => {
  const failure = await scriptOf({ "1_step.ts": migration("interface Unused {\n}", "missing") }).catch(
    (error) => error,
  );
  expect(failure.cause.stack).toContain("1_step.ts:6:");
});

test("a mistake of syntax is named with its place", async () => {
  await expect(scriptOf({ "1_step.ts": migration("const = 1;", '"made"') })).rejects.toThrow(/1_step\.ts:1:6/);
});

test("what is compiled is cached in the project, and not in the shared temporary folder", async () => {
  const { dir, project } = createMigrationsFolder({ "1_cached.ts": migration("", '"made"') });
  fs.mkdirSync(path.join(dir, "node_modules"));
  expect(await runCli(["sql", "--dialect", "postgres"], { cwd: project.dir })).toMatchObject({ code: 0 });
  expect(fs.readdirSync(path.join(dir, "node_modules/.cache/jiti"))).toEqual([expect.stringContaining("1_cached")]);
});
