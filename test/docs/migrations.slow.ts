import path from "node:path";
import { createMigrator } from "@fluens/migrations";
import { postgres } from "@fluens/migrations-postgres";
import { onCleanup } from "../support/cleanup";
import { createDatabase } from "../support/database";
import { createProject, migrationSource } from "../support/project";
import { isMigration, migrationFiles, typescriptExamples } from "./modules";
import { read } from "./pages";

/** Drops the tables and columns of `shop.sql` that an example makes itself. */
function makeRoomFor(code: string): string {
  const drops = [
    [/(?:create\.table|rename\.table\("\w+"\)\.to)\("(\w+)"\)/g, "DROP TABLE IF EXISTS $1 CASCADE;"],
    [/create\.column\("(\w+)"\)\.onTable\("(\w+)"\)/g, "ALTER TABLE IF EXISTS $2 DROP IF EXISTS $1;"],
    [/alter\.table\("(\w+)"\)\.addColumn\("(\w+)"\)/g, "ALTER TABLE IF EXISTS $1 DROP IF EXISTS $2;"],
  ] as const;
  return drops.flatMap(([call, drop]) => code.match(call)?.map((text) => text.replace(call, drop)) ?? []).join("\n");
}

const migrations = typescriptExamples.filter(isMigration);
const ABOUT_LARGE_TABLES = /^(README|docs\/(background|live-databases|rebuilds))\.md$/;

test.each([
  ...migrations.map((example) => ({ ...example, size: "small" })),
  ...migrations.filter(({ page }) => ABOUT_LARGE_TABLES.test(page)).map((example) => ({ ...example, size: "large" })),
])("the migration at $place runs on PostgreSQL, on $size tables", async (example) => {
  const db = await createDatabase();
  await db.query(read("test/docs/shop.sql") + makeRoomFor(example.code));
  const { dir, write } = createProject(migrationFiles(example));
  if (example.code.includes("addMintSeqColumns"))
    write("migrations/1_messaging.ts", migrationSource('this.createMessagingTables("orders");'));
  const migrator = createMigrator({
    provider: postgres(db.url),
    migrations: path.join(dir, "migrations"),
    largeTableBytes: example.size === "large" ? 0 : undefined,
  });
  onCleanup(() => migrator.close());

  expect(await migrator.up()).not.toEqual([]);
  await migrator.background.work({ untilDone: true });
  for (const { name, state } of await migrator.background.list())
    if (state !== "finished") await migrator.background.cutover(name);
  await migrator.verify();
});
