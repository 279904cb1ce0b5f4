import fs from "node:fs";
import path from "node:path";
import { version } from "../../packages/migrations/package.json";
import { runCli, startProcess } from "../support/processes";
import { createFolder, createProject, migrationSource, repositoryRoot } from "../support/project";
import { createWorkspace, expectFailure } from "./fixtures";

const inEmptyFolder = (...args: string[]) => runCli(args, { cwd: createFolder().dir });

test("--version and --help succeed, and help has examples", async () => {
  expect(await inEmptyFolder("--version")).toEqual({ code: 0, stdout: `${version}\n`, stderr: "" });
  expect(await inEmptyFolder("--help")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/repair[^]*Examples:/),
  });
  expect((await inEmptyFolder("down", "--help")).stdout).toMatch(/--steps[^]*--url[^]*fluens down --to 0/);
});

test.each([
  [[], "Commands:"],
  [["stats"], "Did you mean status?"],
  [["up", "3"], /too many arguments[^]*up --to VERSION/],
  [["migrate:rollback"], "Did you mean `fluens down`?"],
  [["up", "--to", "latest"], "a migration's number"],
  [["down", "--steps", "0"], "1 or more"],
  [["down", "--steps", "1", "--to", "1"], "cannot be used with"],
  [["new"], "missing required argument"],
  [["sql", "--dialect", "oracle"], "postgres"],
  [["verify", "--messaging", "a,,b"], "commas"],
  [["up"], /--url.*DATABASE_URL/],
  [["up", "--url", ""], "It is empty."],
  [["up", "--url", "mysql://127.0.0.1/db"], /no provider for mysql:\/\/.*postgres:\/\//],
  [["up", "--config", "nope.ts"], "nope.ts does not exist"],
])("wrong usage exits with 2 and says what is wrong: %j", async (args, text) => {
  const result = await inEmptyFolder(...args);
  expectFailure(result, 2, text);
  expect(result.stdout).toBe("");
});

test.each([
  [["up", "--ulr=postgres://me:hunter2@127.0.0.1/db"]],
  [["up", "--pass=hunter2"]],
  [["up", "-phunter2"]],
  [["postgres://me:it's hunter2@127.0.0.1/db"]],
  [["up", "postgres://me:hunter2@127.0.0.1/db"]],
  [["up", "--to", "postgres://127.0.0.1/db?password=hunter2", "--json"]],
  [["up", "--url", "me:hunter2@127.0.0.1/db"]],
  [["up", "--config", "postgres://me:hunter2@127.0.0.1/db"]],
])("a misplaced password is not echoed: %j", async (args) => {
  const { code, stdout, stderr } = await inEmptyFolder(...args);
  expect(stdout + stderr).not.toContain("hunter2");
  expect(code).toBe(2);
});

test("a failed connection names its cause and not the password", async () => {
  const { db, fluens } = await createWorkspace();
  const url = Object.assign(new URL(db.url), { username: "no_such_role", password: "hunter2" });
  const result = await fluens("up", "--url", url.href);
  expectFailure(result, 1, "no_such_role");
  expect(result.stderr).not.toContain("hunter2");
});

test.each([
  ["up()", "1_bad.ts", `const rows: string[] = JSON.parse("null");\n    rows.at(0);`, 6],
  ["an ES module", "1_bad.mjs", `this.create.tabel("a");`, 5],
  ["a code step", "1_bad.ts", `this.execute.withConnection(() => {\n      throw new Error("no luck");\n    });`, 6],
])("an error thrown in %s is shown with its file and line", async (_where, file, body, line) => {
  const { fluens } = await createWorkspace({ [`migrations/${file}`]: migrationSource(body) });
  expectFailure(await fluens("up"), 1, `at ${path.join("migrations", file)}:${line}\n`);
});

test("a config that never finishes loading is not a success", async () => {
  const { dir } = createProject({ "fluens.config.ts": "await new Promise(() => {});" });
  expectFailure(await runCli(["up"], { cwd: dir }), 1, "never settled");
});

test("a provider that is not installed gets its install command", async () => {
  const { dir } = createFolder();
  const core = path.join(dir, "node_modules/@fluens/migrations");
  fs.cpSync(path.join(repositoryRoot, "packages/migrations"), core, { recursive: true });
  fs.symlinkSync(
    path.join(repositoryRoot, "node_modules/commander"),
    path.join(dir, "node_modules/commander"),
    "junction",
  );
  const fluens = (...args: string[]) =>
    startProcess(process.execPath, [`${core}/bin/fluens.js`, ...args], { cwd: dir }).done;

  expectFailure(await fluens("sql", "--dialect", "postgres"), 1, "npm install @fluens/migrations-postgres");
  expect((await fluens("init")).stdout).toContain("1. npm install @fluens/migrations-postgres\n");
});
