import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { newDatabase, query } from "../database";
import { FLUENS_COMMAND, median, profileProcess } from "../measure";
import { printTable, type Target } from "../report";
import { fluensTs } from "../schema/spellings";
import { usualCount, writeMigrations } from "../schema/workload";
import type { SuiteContext } from "../suite";

/** In an order in which each finds the database as it needs it. */
const COMMANDS = [
  "up",
  "status",
  "verify",
  "verify --drift",
  "sql --from 0",
  "lint",
  "types",
  "diagram",
  "repair",
  "pull --dir pulled",
  "down --to 0",
];

type Profiles = Map<string, { ms: number; mb: number }>;

async function runAll(serverUrl: string, project: string): Promise<Profiles> {
  const url = await newDatabase(serverUrl, "bench_commands");
  fs.rmSync(path.join(project, "pulled"), { recursive: true, force: true });
  const profiles: Profiles = new Map();
  for (const command of COMMANDS)
    profiles.set(command, await profileProcess([...FLUENS_COMMAND, ...command.split(" "), "--url", url], project));
  assert.deepEqual(await query(url, "SELECT version FROM fluens_migrations"), []);
  return profiles;
}

/** Every command on histories of three lengths, in TypeScript files, as whole processes. */
export async function commandsSuite({ serverUrl, dir, rounds: asked, scale }: SuiteContext): Promise<Target[]> {
  const count = usualCount(scale);
  const rounds = Math.ceil(asked / 5);
  console.log(`Commands: medians of a fifth of --rounds: ${rounds}.`);
  const cases = [
    ...[1, count, count * 10].map((size) => ({ title: `PostgreSQL, ${size}`, serverUrl, size })),
    // SQLite parses its whole schema again after each ALTER TABLE, so the longest history would time only that.
    ...[1, count].map((size) => ({ title: `SQLite, ${size}`, serverUrl: `sqlite:${dir}`, size })),
  ].map((each) => ({ ...each, runs: [] as Profiles[] }));
  for (let round = 0; round < rounds; round++) {
    for (const { serverUrl: server, size, runs } of cases) {
      const project = path.join(dir, String(size));
      const migrations = path.join(project, "migrations");
      if (fs.mkdirSync(migrations, { recursive: true })) writeMigrations(migrations, fluensTs, size);
      runs.push(await runAll(server, project));
    }
  }
  const figure = (place: number, command: string, unit: "ms" | "mb"): number =>
    median(cases[place]?.runs.map((run) => run.get(command)?.[unit] ?? NaN) ?? []);
  printTable(
    ["ms", ...cases.map(({ title }) => title)],
    COMMANDS.map((command) => [command, ...cases.map((_case, place) => figure(place, command, "ms").toFixed(0))]),
  );
  const growth = Math.max(...COMMANDS.map((command) => figure(2, command, "ms") / figure(1, command, "ms")));
  const peakMb = Math.max(...COMMANDS.map((command) => figure(2, command, "mb")));
  return [
    { title: "Ten times the migrations, at worst", measured: growth, bound: "at most", goal: 12, unit: "×" },
    { title: "Peak memory of any command", measured: peakMb, bound: "at most", goal: 300, unit: " MB" },
  ];
}
