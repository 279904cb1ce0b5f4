import { createMigrator, type Background } from "@fluens/migrations";
import { sqlite } from "@fluens/migrations-sqlite";
import { expectRefusal } from "../runner/fixtures";

test.each<[string, (background: Background) => Promise<unknown>, RegExp]>([
  ["a mistyped tuning", (all) => all.set("job", { batchSize: 5, interval: 9 } as never), /"interval" is not an option/],
  ["no tuning", (all) => all.set("job", undefined as never), /set\(\) takes an object/],
  ["a mistyped budget", (all) => all.get("job").fence({ budget: 9 } as never), /"budget" is not an option/],
  ["a budget of nothing", (all) => all.get("job").fence({ budgetMs: 0 }), /"budgetMs" must be a number/],
  ["a budget that is no number", (all) => all.get("job").fence({ budgetMs: NaN }), /"budgetMs" must be a number/],
])("%s is refused before the job is looked for", async (_, call, message) => {
  const migrator = createMigrator({ provider: sqlite(":memory:"), migrations: [] });
  await expectRefusal(call(migrator.background), "invalid-options", message);
  await migrator.close();
});
