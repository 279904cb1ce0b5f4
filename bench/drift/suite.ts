import { createRequire } from "node:module";
import path from "node:path";
import { createMigrator, FluensMigration, sql, type MigrationClass, type Provider } from "@fluens/migrations";
import { postgres } from "@fluens/migrations-postgres";
import { postgresPrograms } from "../../scripts/servers/postgres";
import { programDir } from "../../scripts/servers/programs";
import { newDatabase, query } from "../database";
import { interleavedMedians, timeProcess } from "../measure";
import { printTable, type Target } from "../report";
import type { SuiteContext } from "../suite";

const TABLES = 1000;

/** Each table has expressions of its own, so that no answer of the server serves twice. */
function migrationOf(number: number): MigrationClass {
  const table = `table_${number}`;
  return class CreateTable extends FluensMigration {
    static override version: number = number;
    // prettier-ignore
    up(): void {
      this.create.table(table)
        .withColumn("id").asInt64().primaryKey().identity()
        .withColumn("parent_id").asInt64().nullable().foreignKey(`table_${Math.max(number - 1, 1)}`, "id")
        .withColumn("name").asString(80).withDefaultValue(table)
        .withColumn("total").asDecimal(12, 2).withDefaultValue(0)
        .withColumn("created_at").asDateTimeOffset().withDefaultValue(sql`now()`);
      this.create.checkConstraint(`ck_${table}`).onTable(table).check(sql`total BETWEEN 0 AND ${number}`);
      this.create.index(`ix_${table}`).onTable(table).onColumn("name").filter(sql`total > ${number}`);
    }
  };
}

/** Counts the messages that the provider's connections send. */
async function countQueries(work: () => Promise<unknown>): Promise<number> {
  // The benchmarks have a copy of the driver of their own.
  const driver = createRequire(require.resolve("@fluens/migrations-postgres"))("pg") as typeof import("pg");
  const { prototype } = driver.Client;
  const original = Reflect.get(prototype, "query");
  let count = 0;
  prototype.query = new Proxy(original, {
    apply(target, client, args): unknown {
      count++;
      return Reflect.apply(target, client, args);
    },
  });
  await work().finally(() => (prototype.query = original));
  if (count === 0) throw new Error("No query was counted.");
  return count;
}

/** A whole check, from a new connection on. */
async function checkDrift(url: string, migrations: readonly MigrationClass[]): Promise<number> {
  const start = performance.now();
  const provider: Provider = postgres(url);
  const migrator = createMigrator({ provider, migrations });
  const { notCompared } = await migrator.verify({ drift: true }).finally(() => migrator.close());
  if (notCompared.length > 0) throw new Error(`Not compared: ${notCompared[0]}`);
  return performance.now() - start;
}

export async function driftSuite({ serverUrl, dir, rounds, scale }: SuiteContext): Promise<Target[]> {
  const url = await newDatabase(serverUrl, "drift");
  const all = Array.from({ length: Math.max(Math.round(TABLES * scale), 10) }, (_, index) => migrationOf(index + 1));
  const counts: number[] = [];
  const sizes = [Math.round(all.length / 10), all.length];
  for (const size of sizes) {
    const migrations = all.slice(0, size);
    const migrator = createMigrator({ provider: postgres(url), migrations });
    await migrator.up().finally(() => migrator.close());
    counts.push(await countQueries(() => checkDrift(url, migrations)));
  }
  await query(url, "ANALYZE");
  const dump = path.join(programDir({ ...postgresPrograms, programs: ["pg_dump"] }), "pg_dump");
  const contenders = {
    "verify({ drift: true })": () => checkDrift(url, all),
    "pg_dump --schema-only": () => timeProcess([dump, "--schema-only", "--no-sync", "--file=schema.sql", url], dir),
  };
  const medianOf = await interleavedMedians(Object.values(contenders), rounds, (measure) => measure());
  const [fluens = NaN, pgDump = NaN] = Object.values(contenders).map(medianOf);
  printTable(
    [`${all.length} tables`, "Time"],
    Object.entries(contenders).map(([name, measure]) => [name, `${medianOf(measure).toFixed(0)} ms`]),
  );
  const [few = NaN, many = NaN] = counts;
  return [
    { title: "Drift, speed against pg_dump", measured: pgDump / fluens, bound: "at least", goal: 1, unit: "×" },
    {
      title: `Drift, queries at ${sizes[1]} tables against ${sizes[0]}`,
      measured: many,
      bound: "at most",
      goal: few,
      unit: " queries",
    },
  ];
}
