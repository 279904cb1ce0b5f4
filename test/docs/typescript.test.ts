import path from "node:path";
import { scriptMigrations } from "@fluens/migrations";
import { postgresDialect } from "@fluens/migrations-postgres";
import { typeErrors } from "../support/compiler";
import { runCli } from "../support/processes";
import { createProject, repositoryRoot } from "../support/project";
import { isMigration, migrationFiles, modulesOf, typescriptExamples } from "./modules";
import { read } from "./pages";

test("every TypeScript example compiles strictly against the built packages", async () => {
  const sample = path.join(repositoryRoot, "samples/orders/orders/migrations");
  const files: Record<string, string> = {
    "application.d.ts": read("test/docs/application.d.ts.txt"),
    "tables.ts": (await runCli(["types", "--dir", sample])).stdout,
  };
  for (const { place, code } of typescriptExamples) {
    const checked = code.replaceAll(/^.*\/\/ does not compile$/gm, "// @ts-expect-error\n$&");
    for (const [index, source] of modulesOf(checked).entries())
      files[`${place.replace(":", "-line-")}-${index + 1}.mts`] = source;
  }
  expect(await typeErrors(files)).toBe("");
});

test.each(typescriptExamples.filter(isMigration))(
  "the migration at $place is recorded and planned",
  async (example) => {
    const migrations = path.join(createProject(migrationFiles(example)).dir, "migrations");
    const outcome = await scriptMigrations({ dialect: postgresDialect, migrations }).catch(String);
    // Code steps and long work are recorded, and then have no script. `migrations.slow.ts` runs them all.
    expect(outcome).toMatch(/INSERT INTO .*fluens_migrations|cannot be written as a script/);
  },
);
