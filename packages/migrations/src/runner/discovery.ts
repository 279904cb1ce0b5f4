import { readdirSync, readFileSync, statSync, type Dirent } from "node:fs";
import { basename, join, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { isMigrationClass, type MigrationClass } from "../dsl/migration";
import { FluensError, messageOf } from "../errors";
import {
  isCompanion,
  parseMigrationFileName,
  SOURCE_FILE,
  UNNUMBERED,
  whyUnrunnable,
  type MigrationFileName,
} from "./file-names";
import { loadModule, snapshotFile } from "./load-module";
import type { MigrationInfo } from "./migrator";
import type { MigrationsOption } from "./options";
import { byVersion, toVersion } from "./versions";

/** A migration of the code, not yet loaded. */
export interface MigrationSource extends MigrationInfo {
  readonly path?: string;
  readonly fileHash?: string;
  load(): Promise<MigrationClass>;
}

const DEFINES_MIGRATION = /\bextends\s+[\w.]*FluensMigration\b[^]*?\bup\s*\(\s*\)[^;{]*\{/;
const EXPORTS_UP =
  /^(?:(?:module\.)?exports\.up\s*=|export\s+(?:const|(?:async\s+)?function)\s+up\b|(?:module\.exports\s*=|export(?:\s+default)?)\s*\{\s*(?:async\s+)?up\b)/m;
/** A byte-order mark and the zeros of UTF-16. Without them, ASCII reads the same in any encoding. */
const ENCODING_BYTES = /^[^\0-~]+|\0/g;
export const NOT_FOR_MIGRATIONS: RegExp = /^(?:\..*|node_modules|__\w+__|tests?)$/;

function refuse(message: string): never {
  throw new FluensError("invalid-migration", message);
}

function isFolder(entry: Dirent, path: string): boolean {
  return entry.isSymbolicLink()
    ? statSync(path, { throwIfNoEntry: false })?.isDirectory() === true
    : entry.isDirectory();
}

function definesMigration(path: string): boolean {
  const text = SOURCE_FILE.test(path) ? readFileSync(path, "latin1").replaceAll(ENCODING_BYTES, "") : "";
  return DEFINES_MIGRATION.test(text) || EXPORTS_UP.test(text);
}

function refuseNestedMigrations(folder: string): void {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) {
      if (!NOT_FOR_MIGRATIONS.test(entry.name)) refuseNestedMigrations(path);
    } else if (!isCompanion(entry.name) && definesMigration(path)) {
      refuse(
        `${path} is a migration in a subfolder, where it would never run. Move it up, or out of the migrations folder.`,
      );
    }
  }
}

function listFolder(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch (cause) {
    const reason =
      (cause as NodeJS.ErrnoException).code === "ENOENT" ? "does not exist" : `cannot be read (${messageOf(cause)})`;
    const remedy = 'Point "migrations" (--dir) at the right folder, or make one with `fluens init`.';
    throw new FluensError("invalid-options", `The migrations folder ${folder} ${reason}. ${remedy}`, { cause });
  }
}

function fromFile(path: string, parsed: MigrationFileName, downs: ReadonlyMap<string, string>): MigrationSource {
  const { name, kind } = parsed;
  const version = toVersion(parsed.version, `The number of ${name}`);
  const file = snapshotFile(path);
  async function load(): Promise<MigrationClass> {
    if (kind === "sql") {
      const { sqlMigration } = require("./sql-migration") as typeof import("./sql-migration");
      return sqlMigration(file, downs.get(name.normalize()));
    }
    const { exportedMigration } = require("./exported-migration") as typeof import("./exported-migration");
    return exportedMigration(await loadModule(file), { version, name, path });
  }
  return { version, name, path, fileHash: file.hash, load };
}

function fromFolder(folder: string): MigrationSource[] {
  const sources: MigrationSource[] = [];
  const downs = new Map<string, string>();
  const sqlNames = new Set<string>();
  for (const entry of listFolder(folder)) {
    const path = folder + sep + entry.name;
    if (isFolder(entry, path)) {
      if (!NOT_FOR_MIGRATIONS.test(entry.name)) refuseNestedMigrations(path);
      continue;
    }
    const parsed = parseMigrationFileName(entry.name);
    if (parsed?.kind === "sqlDown") {
      // macOS and Windows spell an accent with different characters.
      const name = parsed.name.normalize();
      if (downs.has(name)) refuse(`${name} has two down files. Remove one.`);
      downs.set(name, path);
    } else if (parsed !== undefined) {
      if (parsed.kind === "sql") sqlNames.add(parsed.name.normalize());
      sources.push(fromFile(path, parsed, downs));
    } else if (!isCompanion(entry.name)) {
      const reason = whyUnrunnable(entry.name) ?? (definesMigration(path) ? UNNUMBERED : undefined);
      if (reason !== undefined) refuse(`${path} looks like a migration, but ${reason}.`);
    }
  }
  for (const [name, path] of downs)
    if (!sqlNames.has(name)) refuse(`${path} has no up file. Add ${name}.sql, or correct the name.`);
  return sources;
}

function fromClass(Migration: unknown, index: number): MigrationSource {
  if (!isMigrationClass(Migration)) refuse(`migrations[${index}] is not a class that extends FluensMigration.`);
  const version = toVersion(Migration.version, `The static version of ${Migration.name || `migrations[${index}]`}`);
  return { version, name: `${version}_${Migration.name}`, load: () => Promise.resolve(Migration) };
}

/** The migrations of the code, in order. A file that is plainly a migration is listed or refused, never skipped. */
export function discover(migrations: MigrationsOption = "./migrations"): MigrationSource[] {
  const sources = Array.isArray(migrations)
    ? migrations.map(fromClass)
    : fromFolder(folderPath(migrations as string | URL));
  sources.sort(byVersion);
  sources.forEach((source, index) => {
    const previous = sources[index - 1];
    if (previous?.version !== source.version) return;
    const [first, second] = [previous, source].map(({ path, name }) => basename(path ?? name));
    const remedy = "Renumber the one that has not been applied or, if it is a stray copy, delete it.";
    refuse(`${first} and ${second} both have version ${source.version}. ${remedy}`);
  });
  return sources;
}

export function folderPath(folder: string | URL): string {
  return resolve(typeof folder === "string" && !folder.startsWith("file:") ? folder : fileURLToPath(folder));
}
