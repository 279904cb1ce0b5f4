import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { FluensError } from "../../errors";
import { parseMigrationFileName } from "../../runner/file-names";
import type { MigrationsOption } from "../../runner/options";
import type { GlobalFlags } from "../command";
import { configuredFolder } from "./configured-folder";

export interface MigrationFile {
  readonly file: string;
  readonly version: bigint;
  /** The version as the file's name spells it. */
  readonly digits: string;
}

/** The absolute path of the folder that new migrations go into. */
export async function migrationsFolder(flags: GlobalFlags): Promise<string> {
  return folderOf(flags.dir ?? (await configuredFolder(flags)));
}

export function folderOf(migrations: MigrationsOption): string {
  if (migrations instanceof URL) return fileURLToPath(migrations);
  if (typeof migrations === "string") {
    return migrations.startsWith("file:") ? fileURLToPath(migrations) : path.resolve(migrations);
  }
  throw new FluensError("invalid-options", "The config lists its migrations as classes. Name their folder with --dir.");
}

/** The migration with the highest version, among the files whose names match. */
export function lastMigration(folder: string, among: RegExp = /./): MigrationFile | undefined {
  let last: MigrationFile | undefined;
  for (const name of fs.readdirSync(folder)) {
    const parsed = among.test(name) ? parseMigrationFileName(name) : undefined;
    if (parsed && (!last || parsed.version > last.version)) last = { ...parsed, file: path.join(folder, name) };
  }
  return last;
}
