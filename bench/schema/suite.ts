import assert from "node:assert/strict";
import { query } from "../database";
import { startDelayProxy } from "../delay-proxy";
import { interleavedMedians, profileProcess } from "../measure";
import type { Target } from "../report";
import type { SuiteContext } from "../suite";
import { javascriptField, sqliteField, typescriptField } from "./contenders";
import { Race } from "./race";
import { usualCount } from "./workload";

async function growthTargets(context: SuiteContext, count: number): Promise<Target[]> {
  const { api } = javascriptField;
  const large = count * 10;
  let peakMb = 0;
  const ms = await interleavedMedians([count, large], context.rounds, async (size) => {
    const { dir, url } = await new Race(context, javascriptField, size).enter(api);
    const profile = await profileProcess(api.apply(url, dir), context.dir);
    assert.deepEqual(await query(url, "SELECT count(*)::int FROM fluens_migrations"), [{ count: size }]);
    peakMb = Math.max(peakMb, profile.mb);
    return profile.ms;
  });
  const title = `${large} migrations (${ms(large).toFixed(0)} ms) over ${count} (${ms(count).toFixed(0)} ms)`;
  return [
    { title, measured: ms(large) / ms(count), bound: "at most", goal: 12, unit: "×" },
    { title: `Peak memory for ${large} migrations`, measured: peakMb, bound: "at most", goal: 300, unit: " MB" },
  ];
}

/** Applying a long history, and starting up with nothing to apply. */
export async function schemaSuite(context: SuiteContext): Promise<Target[]> {
  const count = usualCount(context.scale);
  console.log(`Schema migrations: ${count} migrations, medians of ${context.rounds} rounds.`);
  const race = new Race(context, javascriptField, count);
  const loopback = await race.apply();
  const startUp = await race.startUp();
  const proxy = await startDelayProxy(context.serverUrl, 1);
  const network = await race.apply({ route: proxy.url }).finally(() => proxy.close());
  const one = await new Race(context, javascriptField, 1).apply();
  race.print({ "Apply, loopback": loopback, "Apply, network": network, "Start-up": startUp, "Apply one": one });
  return [
    ...race.speedUpTargets("Apply, loopback", loopback, 1.3),
    ...race.speedUpTargets("Apply, network", network, 3),
    race.startUpTarget(startUp),
    ...(await growthTargets(context, count)),
  ];
}

/** The same history in TypeScript files, which a new machine has never transpiled. */
export async function typescriptSuite(context: SuiteContext): Promise<Target[]> {
  const count = usualCount(context.scale);
  console.log(`TypeScript files: ${count} migrations, medians of ${context.rounds} rounds.`);
  const race = new Race(context, typescriptField, count);
  const cold = await race.apply({ cold: true });
  const warm = await race.apply();
  const startUp = await race.startUp();
  const one = await new Race(context, typescriptField, 1).apply({ cold: true });
  race.print({ "Apply, cold": cold, "Apply, warm": warm, "Start-up": startUp, "Apply one, cold": one });
  return [
    ...race.speedUpTargets("Apply, cold", cold, 1.3),
    ...race.speedUpTargets("Apply, warm", warm, 1.3),
    race.startUpTarget(startUp),
  ];
}

/** The same history on a SQLite file. */
export async function sqliteSuite(postgresContext: SuiteContext): Promise<Target[]> {
  const context = { ...postgresContext, serverUrl: `sqlite:${postgresContext.dir}` };
  const count = usualCount(context.scale);
  console.log(`SQLite: ${count} migrations, medians of ${context.rounds} rounds.`);
  const race = new Race(context, sqliteField, count);
  const apply = await race.apply();
  const startUp = await race.startUp();
  const one = await new Race(context, sqliteField, 1).apply();
  race.print({ Apply: apply, "Start-up": startUp, "Apply one": one });
  return [...race.speedUpTargets("Apply", apply, 1.3), race.startUpTarget(startUp)];
}
