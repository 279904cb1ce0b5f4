import fs from "node:fs";
import path from "node:path";
import { FluensError, messageOf } from "../../errors";
import type { MigrationsOption } from "../../runner/options";
import type { GlobalFlags } from "../command";
import { findConfigFile } from "../config-file";
import { shortPath } from "../output";
import { printable } from "../printable";
import { offlineSettings } from "../settings";

/** Every `migrations` key, with its value where that is a plain string. */
const MIGRATIONS_KEY = /(?<=[\s{,])["']?migrations["']?\s*(?::\s*(?:(["'])([^"'\\]+)\1\s*[,}])?|[,}])/g;

/** The folder that a config's text names beyond doubt, if that folder exists. */
function folderInText(file: string): string | undefined {
  const [key, ...others] = fs.readFileSync(file, "utf8").matchAll(MIGRATIONS_KEY);
  if (key?.[2] === undefined || others.length > 0) return undefined;
  const folder = path.resolve(path.dirname(file), key[2]);
  return fs.existsSync(folder) ? folder : undefined;
}

/** The config's migrations. Making a file needs no database, so it does not need the config's secrets to be set. */
export async function configuredFolder(flags: GlobalFlags): Promise<MigrationsOption> {
  const file = flags.config ?? findConfigFile();
  try {
    return (await offlineSettings(flags)).migrations;
  } catch (cause) {
    if (file === undefined || !fs.existsSync(file)) throw cause;
    const folder = folderInText(file);
    const message = `${messageOf(cause)}\nTo do without the config, name the folder with --dir.`;
    if (folder === undefined) throw new FluensError("invalid-options", message, { cause });
    console.warn(
      printable(`warning: ${file} did not load, so the folder ${shortPath(folder)} is taken from its text.`),
    );
    return folder;
  }
}
