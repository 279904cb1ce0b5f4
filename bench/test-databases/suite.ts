import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { newDatabase } from "../database";
import { interleavedMedians } from "../measure";
import { printTable, type Target } from "../report";
import { fluens, knex, kysely } from "../schema/spellings";
import { usualCount, writeMigrations } from "../schema/workload";
import type { SuiteContext } from "../suite";

const TOOLS = ["fluens", "knex", "kysely"] as const;

/** Each run is a new process, as a test worker is. The peers are given their empty database for free. */
export async function testDatabasesSuite({ serverUrl, dir, rounds, scale }: SuiteContext): Promise<Target[]> {
  const count = usualCount(scale);
  console.log(`Test databases: ${count} migrations, medians of ${rounds} rounds.`);
  for (const tool of TOOLS) {
    fs.mkdirSync(path.join(dir, tool));
    writeMigrations(path.join(dir, tool), { fluens, knex, kysely }[tool], count);
  }

  async function measure(tool: (typeof TOOLS)[number]): Promise<number> {
    const url = await newDatabase(serverUrl, "bench_tests");
    const args = [path.join(__dirname, "host.js"), tool, url, path.join(dir, tool)];
    const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: dir });
    const { ms, tables } = JSON.parse(stdout) as { ms: number; tables: number };
    assert.equal(tables, (count * 2) / 5, tool);
    return ms;
  }

  const building = await measure("fluens");
  const ms = await interleavedMedians(TOOLS, rounds, measure);
  printTable(
    ["ms", "A migrated database for a test, in process"],
    [
      ["Fluens, copying its template", ms("fluens").toFixed(0)],
      ["Fluens, after an edit (one run)", building.toFixed(0)],
      ["knex", ms("knex").toFixed(0)],
      ["kysely", ms("kysely").toFixed(0)],
    ],
  );
  const fastest = ms("knex") < ms("kysely") ? "knex" : "kysely";
  const title = `A migrated database for a test: faster than ${fastest}'s apply`;
  return [{ title, measured: ms(fastest) / ms("fluens"), bound: "at least", goal: 10, unit: "×" }];
}
