import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Direction } from "../dsl/migration";
import { record } from "../dsl/record";
import { substituteTokens } from "../dsl/tokens";
import { FluensError, messageOf } from "../errors";
import { checksum } from "../operations/checksum";
import type { ProviderConventions } from "../operations/conventions";
import type { ColumnDefinition } from "../operations/definitions";
import type { Operation, RawSql, ScriptFile } from "../operations/operation";
import { decodeSql } from "./decode-text";
import type { MigrationSource } from "./discovery";
import { namingMigration } from "./errors";

/** What a migration's `up()` or `down()` asked for. */
export interface RecordedMigration {
  readonly source: MigrationSource;
  readonly operations: readonly Operation[];
  readonly checksum: string;
  /** Absent where the migration's own file does not tell whether it changed. */
  readonly fileHash: string | undefined;
  readonly transactional: boolean;
  readonly breaking: boolean | undefined;
}

const NAMED_CONVENTIONS = {
  jsonColumnType: "conventions.jsonColumnType",
  sagaVersionColumnType: "conventions.sagaVersionColumnType",
};

function hasCustomType(operation: Operation): boolean {
  const isCustom = ({ type, helper }: Partial<Pick<ColumnDefinition, "type" | "helper">>): boolean =>
    type?.kind === "custom" && helper === undefined;
  if (operation.kind === "createTable") return operation.columns.some(isCustom);
  if (operation.kind === "addColumn") return isCustom(operation.column);
  if (operation.kind === "alterColumn") return isCustom(operation.change);
  return operation.kind !== "helper" && "operations" in operation && operation.operations.some(hasCustomType);
}

function readScript({ path, parameters }: ScriptFile, source: MigrationSource): RawSql {
  const file = typeof path === "string" ? resolve(dirname(source.path ?? "."), path) : path;
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch (cause) {
    const remedy = source.path === undefined ? "the working directory" : "the migration's folder";
    const message = `its script cannot be read (${messageOf(cause)}). A relative path starts at ${remedy}.`;
    throw new FluensError("invalid-migration", message, { cause });
  }
  const sql = decodeSql(bytes, String(file));
  if (sql.trim() === "")
    throw new FluensError("invalid-migration", `its script ${String(file)} is empty. Save it, or remove the call.`);
  return { kind: "sql", sql: substituteTokens(sql, parameters), description: String(path) };
}

/** A bundle holds its own copy of Fluens, which files outside it cannot import. */
function withoutFluens(cause: unknown): never {
  const missing = /^Cannot find (?:module|package) '(@fluens\/[^']+)'/.exec(messageOf(cause))?.[1];
  if (missing === undefined) throw cause;
  const message = `it cannot find ${missing}. Install that or, in a bundled host, list the classes: migrations: [CreateOrders, …].`;
  throw new FluensError("invalid-migration", message, { cause });
}

async function recordSource(
  source: MigrationSource,
  conventions: ProviderConventions,
  direction: Direction,
): Promise<RecordedMigration | undefined> {
  const Migration = await source.load().catch(withoutFluens);
  const recorded = await record(Migration, conventions, direction);
  if (recorded === undefined) return undefined;
  let { fileHash } = source;
  const withScripts = (operation: Operation): Operation => {
    if ("operations" in operation) return { ...operation, operations: operation.operations.map(withScripts) };
    if (operation.kind !== "script") return operation;
    fileHash = undefined;
    return readScript(operation, source);
  };
  const operations = recorded.map(withScripts);
  // The checksum is of the calls before conventions, and a convention's type can only arrive as a custom one.
  const asWritten = operations.some(hasCustomType)
    ? await record(Migration, { ...conventions, ...NAMED_CONVENTIONS }, direction)
    : undefined;
  const transactional = Migration.transaction !== false;
  return {
    source,
    operations,
    checksum: checksum(asWritten?.map(withScripts) ?? operations),
    fileHash,
    transactional,
    breaking: Migration.breaking,
  };
}

const recordedUps = new WeakMap<MigrationSource, RecordedMigration>();

/** Loads a migration and records its `up()`, once for each time that it was discovered. */
export async function recordUp(source: MigrationSource, conventions: ProviderConventions): Promise<RecordedMigration> {
  const recording =
    recordedUps.get(source) ?? (await namingMigration(source.name, () => recordSource(source, conventions, "up")));
  if (recording === undefined)
    throw new FluensError("invalid-migration", `Migration ${source.name} has no up() method.`);
  recordedUps.set(source, recording);
  return recording;
}

/** `undefined` where the migration has no `down()`. */
export function recordDown(
  source: MigrationSource,
  conventions: ProviderConventions,
): Promise<RecordedMigration | undefined> {
  return namingMigration(source.name, () => recordSource(source, conventions, "down"));
}
