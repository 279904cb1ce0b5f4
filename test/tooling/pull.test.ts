import fs from "node:fs";
import path from "node:path";
import { postgresPrograms } from "../../scripts/servers/postgres";
import { programDir } from "../../scripts/servers/programs";
import { expectFailure } from "../cli/fixtures";
import { createDatabase } from "../support/database";
import { runCli, startProcess } from "../support/processes";
import { createProject } from "../support/project";
import { createPostgresDatabase } from "../support/targets";
import { sqliteTarget } from "../support/targets/sqlite";
import { applyBodies, compileErrors, pulledBody } from "./fixtures";

const fixture = (name: string) => fs.readFileSync(path.join(__dirname, name), "utf8");

async function dump(url: string) {
  const program = path.join(programDir({ ...postgresPrograms, programs: ["pg_dump"] }), "pg_dump");
  const { code, stdout } = await startProcess(program, ["--schema-only", "--exclude-table=fluens_*", url]).done;
  expect(code).toBe(0);
  // PostgreSQL 18 names each NOT NULL, and a pull does not keep those names.
  return stdout.replace(/^\\(un)?restrict .*/gm, "").replace(/(?<=\S) CONSTRAINT \w+ NOT NULL/g, " NOT NULL");
}

function project(files: Record<string, string> = {}) {
  const { dir } = createProject(files);
  const read = (file: string) => fs.readFileSync(path.join(dir, file), "utf8");
  const fluens = (url: string, ...args: string[]) => runCli([...args, "--url", url], { cwd: dir });
  const succeeds = async (url: string, ...args: string[]) => {
    const result = await fluens(url, ...args);
    expect(result.code === 0 ? "" : result.stderr).toBe("");
    return result.stdout;
  };
  return { dir, read, fluens, succeeds };
}

test("a PostgreSQL schema of every kind of object compiles, gives the same dump, and baselines with no drift", async () => {
  const [original, copy] = [await createDatabase(), await createDatabase()];
  await original.query(fixture("shop.sql"));
  const { dir, read, succeeds } = project();

  expect(await succeeds(original.url, "pull")).toContain("run `fluens baseline 1`");
  await succeeds(copy.url, "up");
  expect(await dump(copy.url)).toBe(await dump(original.url));
  await succeeds(original.url, "baseline", "1");
  await succeeds(original.url, "verify", "--drift");

  const file = "migrations/0001_initial_schema.ts";
  expect(await compileErrors(dir, file)).toBe("");
  expect(read(file)).toContain('.withColumn("token").asGuid().withDefault("newGuid").unique()\n');
  expect(read(file)).toContain('.withColumn("id").asCustom("serial").primaryKey("customers_pkey")\n');
  expect(read(file)).toContain('.foreignKey("customers_referrer_id_fkey", "customers", "id").onDelete("setNull")\n');
});

test("what is left out is named, Fluens's own objects are not, and read access is enough", async () => {
  const db = await createPostgresDatabase();
  await applyBodies(db, 'this.create.table("notes").withColumn("id").asInt32();');
  await db.query(`CREATE AGGREGATE "to
tal" (integer) (SFUNC = int4pl, STYPE = integer);
    CREATE VIEW totals AS SELECT "to
tal"(id) FROM notes;
    CREATE POLICY watched ON notes TO pg_monitor USING (true);
    CREATE FUNCTION fluens_1_capture() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
    CREATE TRIGGER fluens_1_capture AFTER INSERT ON notes EXECUTE FUNCTION fluens_1_capture()`);
  const { read, succeeds } = project();

  const output = await succeeds(db.url, "pull");
  const source = read("migrations/0001_initial_schema.ts");
  for (const line of [
    "- rows, roles, owners, grants and the database's settings\n",
    '- the aggregate function "to\\u000atal"(integer), which other objects need: add it before them\n',
    "- policy watched on table notes\n",
  ]) {
    expect(output).toContain(line);
    expect(source).toContain(`// ${line}`);
  }
  expect(source).not.toContain("fluens_");
  expect(source).toContain(await pulledBody(await db.readOnlyProvider()));
});

test("a SQLite database made by hand gives the same catalog in the project's language, and baselines with no drift", async () => {
  const [original, copy] = [await sqliteTarget.createDatabase(), await sqliteTarget.createDatabase()];
  await original.runScript(fixture("library.sql"));
  const { read, succeeds } = project({ "fluens.config.cjs": 'module.exports = { migrations: "migrations" };' });

  await succeeds(original.url, "pull");
  await succeeds(copy.url, "up");
  expect(await copy.describe()).toEqual(await original.describe());
  const verbatim = `SELECT sql FROM sqlite_schema
    WHERE type = 'trigger' OR name IN ('settings', 'loans', 'odd', 'search', 'by_name', 'named') ORDER BY name`;
  expect(await copy.query(verbatim)).toEqual(await original.query(verbatim));
  await expect(copy.query("INSERT INTO authors (name, born) VALUES ('x', 1)")).rejects.toThrow("CHECK");
  await succeeds(original.url, "baseline", "1");
  await succeeds(original.url, "verify", "--drift");

  const source = read("migrations/0001_initial_schema.cjs");
  expect(source).toContain('.withColumn("lent").asBoolean().withDefaultValue(false)\n');
  expect(source).toContain("// - the reuse of deleted ids in books");
});

test("a folder with migrations and an empty database are refused, and nothing is written", async () => {
  const { url } = await sqliteTarget.createDatabase();
  const { dir, read, fluens } = project({ "migrations/0001_initial_schema.ts": "mine" });

  expectFailure(await fluens(url, "pull"), 2, "0001_initial_schema.ts exists");
  expect(read("migrations/0001_initial_schema.ts")).toBe("mine");
  expectFailure(await fluens(url, "pull", "--dir", "other"), 2, "nothing to pull");
  expect(fs.existsSync(path.join(dir, "other"))).toBe(false);
});
