import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { Argument, InvalidArgumentError, program } from "commander";
import { startCluster } from "../scripts/servers/postgres";
import { backfillsSuite } from "./backfills/suite";
import { commandsSuite } from "./commands/suite";
import { rebuildsSuite } from "./rebuilds/suite";
import { driftSuite } from "./drift/suite";
import { isMet, printTargets } from "./report";
import { schemaSuite, sqliteSuite, typescriptSuite } from "./schema/suite";
import { growthSuite, shapesSuite } from "./shapes/suite";
import { stallsSuite } from "./stalls/suite";
import type { Suite } from "./suite";
import { testDatabasesSuite } from "./test-databases/suite";

const suites: Record<string, Suite> = {
  schema: schemaSuite,
  typescript: typescriptSuite,
  sqlite: sqliteSuite,
  commands: commandsSuite,
  stalls: stallsSuite,
  backfills: backfillsSuite,
  drift: driftSuite,
  "test-databases": testDatabasesSuite,
  rebuilds: rebuildsSuite,
  shapes: shapesSuite,
  growth: growthSuite,
};

function positive(text: string): number {
  if (Number(text) > 0) return Number(text);
  throw new InvalidArgumentError("Give a positive number.");
}

async function runSuite(suite: Suite, options: { rounds: number; scale: number }): Promise<void> {
  // A password exchange would add the same time to every contender, and so flatten the ratios.
  const cluster = await startCluster({ auth: "trust", settings: { shared_buffers: "1GB" } });
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), "fluens-bench-"));
  try {
    fs.symlinkSync(path.resolve(__dirname, "../node_modules"), path.join(dir, "node_modules"));
    const targets = await suite({ serverUrl: cluster.url, dir, ...options });
    printTargets(targets);
    if (!targets.every(isMet)) process.exitCode = 1;
  } finally {
    fs.rmSync(dir, { recursive: true });
    await cluster.remove();
  }
}

program
  .name("npm run bench --")
  .description("Times Fluens beside its peers, and exits with 1 if a target is missed.")
  .addArgument(new Argument("[suites...]", "the suites to run, or all of them").choices(Object.keys(suites)))
  .option("--rounds <n>", "how often each measurement is repeated", positive, 5)
  .option("--scale <factor>", "multiplies the size of the workload; the targets are set for 1", positive, 1)
  .action(async (names: string[], options: { rounds: number; scale: number }) => {
    for (const [name, suite] of Object.entries(suites)) {
      if (names.length === 0 || names.includes(name)) await runSuite(suite, options);
    }
  })
  .parseAsync()
  .catch((error: unknown) => {
    console.error(error);
    process.exitCode = 1;
  });
