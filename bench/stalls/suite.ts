import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { createMigrator, FluensMigration } from "@fluens/migrations";
import { postgres } from "@fluens/migrations-postgres";
import { knex as createKnex } from "knex";
import { Client } from "pg";
import { newDatabase, query } from "../database";
import { printTable, type Target } from "../report";
import type { SuiteContext } from "../suite";
import { APPLICATION_QUERIES, CHANGES, schemaSql, type Change } from "./changes";
import { underLoad, type LoadReport } from "./load";

const LONGEST_WAIT_MS = 250;

/** Applies the last of the changes, whose earlier ones are in the history already. */
type Apply = (url: string, changes: readonly Change[]) => Promise<void>;

interface Outcome extends LoadReport {
  readonly title: string;
  readonly seconds: number;
}

async function applyWithFluens(url: string, changes: readonly Change[]): Promise<void> {
  const migrations = changes.map(
    ({ fluens }, position) =>
      class Step extends FluensMigration {
        static override version = position + 1;
        up(): void {
          fluens(this);
        }
      },
  );
  const migrator = createMigrator({ provider: postgres(url), migrations });
  await migrator.up().finally(() => migrator.close());
}

async function applyWithKnex(url: string, changes: readonly Change[]): Promise<void> {
  const knex = createKnex({ client: "pg", connection: url });
  const migrationSource = {
    getMigrations: async () => [...changes],
    getMigrationName: ({ title }: Change) => title,
    getMigration: async (change: Change) => ({ up: change.knex, down: async (): Promise<void> => {} }),
  };
  await knex.migrate.latest({ migrationSource }).finally(() => knex.destroy());
}

/** Runs `work` behind the change's blockers. Their time counts from when the migration first waits. */
async function behindBlockers(url: string, { blockers = {} }: Change, work: () => Promise<void>): Promise<void> {
  const holders = await Promise.all(
    Object.entries(blockers).map(async ([table, ms]) => {
      const client = new Client(url);
      await client.connect();
      await client.query(`BEGIN; SELECT FROM ${table} LIMIT 1`);
      return { client, ms };
    }),
  );
  async function release(): Promise<void> {
    const waiting = "SELECT FROM pg_locks WHERE NOT granted AND mode = 'AccessExclusiveLock'";
    while ((await holders[0]?.client.query(waiting))?.rowCount === 0) await sleep(5);
    await Promise.all(holders.map(({ client, ms }) => sleep(ms).then(() => client.end())));
  }
  await Promise.all([work(), release()]);
}

async function measure(serverUrl: string, rows: number, apply: Apply): Promise<Outcome[]> {
  const url = await newDatabase(serverUrl, "bench_stalls");
  for (const statement of [schemaSql(rows), "VACUUM ANALYZE", "CHECKPOINT"]) await query(url, statement);
  const outcomes: Outcome[] = [];
  for (const [position, change] of CHANGES.entries()) {
    const start = performance.now();
    const report = await underLoad({ url, queries: APPLICATION_QUERIES, keys: rows }, () =>
      behindBlockers(url, change, () => apply(url, CHANGES.slice(0, position + 1))),
    );
    outcomes.push({ ...report, title: change.title, seconds: (performance.now() - start) / 1000 });
    assert.deepEqual(
      await query(url, `SELECT ${change.made.replace(":rows", String(rows))} AS made`),
      [{ made: true }],
      change.title,
    );
    assert.ok(Math.min(...report.succeeded) > 0, `${change.title}: a query never succeeded. ${report.firstError}`);
  }
  return outcomes;
}

function cells(outcome: Outcome | undefined): string[] {
  return outcome ? [outcome.longestMs.toFixed(0), String(outcome.failed), outcome.seconds.toFixed(1)] : [];
}

/** The longest wait of an application's query during each change. That is a maximum already, so there is one round. */
export async function stallsSuite({ serverUrl, scale }: SuiteContext): Promise<Target[]> {
  const rows = Math.ceil(1_000_000 * scale);
  console.log(
    `Stalls: ${rows} rows, read and written by ${APPLICATION_QUERIES.length} connections of another process.`,
  );
  const fluens = await measure(serverUrl, rows, applyWithFluens);
  const knex = await measure(serverUrl, rows, applyWithKnex);
  printTable(
    ["Change", ...["Fluens", "knex"].flatMap((tool) => [`${tool}: longest wait, ms`, "Failed", "Took, s"])],
    fluens.map((outcome, position) => [outcome.title, ...cells(outcome), ...cells(knex[position])]),
  );
  for (const { title, firstError } of fluens) if (firstError !== undefined) console.log(`${title}: ${firstError}`);
  const failed = fluens.reduce((sum, outcome) => sum + outcome.failed, 0);
  return [
    ...fluens.map(({ title, longestMs }): Target => ({
      title: `Longest wait: ${title}`,
      measured: longestMs,
      bound: "at most",
      goal: LONGEST_WAIT_MS,
      unit: " ms",
    })),
    { title: "Failed in all", measured: failed, bound: "at most", goal: 0, unit: " queries" },
  ];
}
