import fs from "node:fs";
import path from "node:path";
import { FluensError, messageOf } from "../errors";
import type { MigratorOptions } from "../runner/options";
import { shortPath } from "./output";

export type Config = Partial<MigratorOptions>;

export const DEFAULT_CONFIG_FILE = "fluens.config.ts";
const CONFIG_FILE = /^fluens\.config\.[cm]?[jt]s$/i;

/** The config file of the working directory, if it has one. */
export function findConfigFile(): string | undefined {
  const found = fs.readdirSync(".").filter((file) => CONFIG_FILE.test(file));
  if (found.length > 1) {
    const message = `There are several config files: ${found.join(", ")}. Keep one, or choose with --config.`;
    throw new FluensError("invalid-options", message);
  }
  return found[0];
}

function refusal(file: string, reason: string, cause?: unknown): FluensError {
  return new FluensError("invalid-options", `The config file ${shortPath(file)} ${reason}`, { cause });
}

async function evaluate(file: string): Promise<unknown> {
  const { loadModule } = require("../runner/load-module") as typeof import("../runner/load-module");
  try {
    const exported = (await loadModule(file)) as { default?: unknown } | null | undefined;
    return exported?.default ?? exported;
  } catch (error) {
    // Node follows a missing module's name with every file that led to it.
    throw refusal(file, `failed to load: ${messageOf(error).split("\nRequire stack:")[0]}`, error);
  }
}

/** Runs a config file, given by its absolute path, and gives its options, which `createMigrator` checks. */
export async function loadConfig(file: string): Promise<Config> {
  if (!fs.existsSync(file)) throw refusal(file, "does not exist. Check --config, or run `fluens init`.");
  const config = await evaluate(file);
  if (typeof config !== "object" || config === null || Array.isArray(config) || Object.keys(config).length === 0) {
    throw refusal(file, "must export its options: export default defineConfig({ … }).");
  }
  const { migrations = "migrations" }: Config = config;
  const isRelative = typeof migrations === "string" && !migrations.startsWith("file:");
  return { ...config, migrations: isRelative ? path.resolve(path.dirname(file), migrations) : migrations };
}
