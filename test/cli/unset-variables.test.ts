import fs from "node:fs";
import path from "node:path";
import { runCli } from "../support/processes";
import { createProject } from "../support/project";
import { createsTable, expectFailure } from "./fixtures";

function projectWith(migrations: string) {
  return createProject({
    "db/0001_a.cjs": createsTable("a"),
    "fluens.config.cjs": `const { postgres } = require("@fluens/migrations-postgres");
      module.exports = { provider: postgres(process.env.SHOP_URL), migrations: ${migrations} };`,
  }).dir;
}

test("new and lint work without the variables that the config reads", async () => {
  const cwd = projectWith('"db"');
  expect(await runCli(["new", "b"], { cwd })).toMatchObject({ code: 0, stderr: expect.stringMatching(/^warning: /) });
  expect(fs.readdirSync(path.join(cwd, "db"))).toEqual(["0001_a.cjs", "0002_b.cjs"]);
  expect(await runCli(["lint", "--dir", "db", "--dialect", "postgres"], { cwd })).toMatchObject({ code: 0 });
});

test("new does not guess a folder that the config computes", async () => {
  expectFailure(await runCli(["new", "b"], { cwd: projectWith('"db" + "/shop"') }), 2, /failed to load[^]*--dir/);
});
