import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { sqlite } from "@fluens/migrations-sqlite";
import { onCleanup } from "../support/cleanup";
import { runCli } from "../support/processes";
import { createFolder, createProject } from "../support/project";

test("quotes, a line ending or a file: URL do not change which file is opened", async () => {
  const { dir } = createFolder();
  const file = path.join(dir, "a é#.db");
  for (const target of [`${file}\r`, `"${file}"`, `file:${file}?connection_limit=1`, pathToFileURL(file).href]) {
    const provider = sqlite(target);
    onCleanup(() => provider.close());
    await provider.knex().raw("CREATE TABLE IF NOT EXISTS a (n)");
    expect(fs.readdirSync(dir)).toEqual(["a é#.db"]);
  }
  expect(() => sqlite(`file:${file}?mode=ro`)).toThrow("cannot honour");
});

test("Prisma's file: URL finds the one database that it can mean, and is refused if there are two", async () => {
  const project = createProject({ "migrations/1_a.sql": "CREATE TABLE a (n);", "prisma/dev.db": "" });
  const up = () => runCli(["up", "--url", '"file:./dev.db"\r'], { cwd: project.dir });

  expect(await up()).toMatchObject({ code: 0 });
  expect(fs.statSync(path.join(project.dir, "prisma/dev.db")).size).toBeGreaterThan(0);
  project.write("dev.db", "");
  expect(await up()).toMatchObject({ code: 2, stderr: expect.stringContaining("./dev.db or prisma/dev.db") });
});

test.each([
  ["app.db?cache=shared", "takes no options"],
  ["file:///data/100%.db", "%25"],
])("%s is refused, and not taken for another file", (target, remedy) => {
  expect(() => sqlite(target)).toThrow(remedy);
});
