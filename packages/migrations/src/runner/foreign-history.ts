import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { FluensError, messageOf } from "../errors";
import { displayName, type ObjectName } from "../operations/values";
import type { Database } from "./database";
import { decodeText } from "./decode-text";
import type { TakeOverOptions } from "./options";

export const DEFAULT_TABLES: Readonly<Record<TakeOverOptions["from"], string>> = {
  knex: "knex_migrations",
  umzug: "SequelizeMeta",
};
const UMZUG_FILE = "umzug.json";

/** Another tool's record of what it has applied. */
export interface ForeignHistory {
  /** Its table or file, for messages. */
  readonly place: string;
  /** Inside a transaction, this also keeps that tool out until the transaction ends, where it has a lock. */
  names(): Promise<string[]>;
  /** The same, by reading alone. */
  peek(): Promise<string[]>;
}

function refuse(message: string, cause?: unknown): never {
  throw new FluensError("invalid-options", message, { cause });
}

function parseTable(text: string): ObjectName {
  const dot = text.indexOf(".");
  return dot < 0 ? { name: text } : { schema: text.slice(0, dot), name: text.slice(dot + 1) };
}

function readNames(file: string): string[] {
  let names: unknown;
  try {
    names = JSON.parse(decodeText(readFileSync(file), file));
  } catch (cause) {
    refuse(`${file} cannot be read (${messageOf(cause)}). Point "file" (--file) at Umzug's JSON storage.`, cause);
  }
  if (Array.isArray(names) && names.every((name) => typeof name === "string")) return names;
  refuse(`${file} is not a list of names. Point "file" (--file) at Umzug's JSON storage.`);
}

async function fromFile({ session }: Database, file: string): Promise<ForeignHistory> {
  const names = readNames(file);
  // A file does not say which database it is about.
  const { tables } = await session.catalog.schema();
  if (names.length > 0 && tables.every(({ table }) => table.name.startsWith("fluens_"))) {
    refuse(`${file} lists applied migrations, but this database has no tables. Check the URL, or run \`fluens up\`.`);
  }
  return { place: file, names: () => Promise.resolve(names), peek: () => Promise.resolve(names) };
}

async function takeKnexLock({ session, dialect: { syntax } }: Database, lock: ObjectName): Promise<void> {
  const [table, column] = [syntax.objectName(lock), syntax.identifier("is_locked")];
  // Knex mostly sets its flag in a transaction, where it shows only as a lock on the row.
  await session.execute(`UPDATE ${table} SET ${column} = ${column}`);
  if ((await session.query(`SELECT 1 AS held FROM ${table} WHERE ${column} <> 0`)).length === 0) return;
  throw new FluensError(
    "blocked",
    `knex's lock in ${displayName(lock)} is held. Wait for knex to finish or, if it was killed, check what it left and run \`knex migrate:unlock\`.`,
  );
}

/** Finds the history that the options name. */
export async function findForeignHistory(database: Database, options: TakeOverOptions): Promise<ForeignHistory> {
  const { from, table: tableName, file } = options;
  if (!Object.hasOwn(DEFAULT_TABLES, from)) refuse(`"from" must be "knex" or "umzug", not ${JSON.stringify(from)}.`);
  if (file !== undefined) {
    if (from !== "umzug" || tableName !== undefined) refuse('"file" is for Umzug alone, and in place of "table".');
    return await fromFile(database, resolve(file));
  }
  const table = parseTable(tableName ?? DEFAULT_TABLES[from]);
  const lock = { ...table, name: `${table.name}_lock` };
  const place = displayName(table);
  const [model, lockModel] = await database.session.catalog.tables([table, lock]);
  if (model === undefined) {
    if (from === "umzug" && tableName === undefined && existsSync(UMZUG_FILE))
      return await fromFile(database, resolve(UMZUG_FILE));
    const orFile = from === "umzug" ? ", or its JSON file with --file" : "";
    refuse(`This database has no table ${place}. Name ${from}'s table with --table${orFile}.`);
  }
  const { columns } = model;
  const column = columns.length === 1 ? columns[0] : columns.find(({ name }) => name === "name");
  if (column === undefined) refuse(`${place} has no "name" column, so it is not ${from}'s history. Check --table.`);
  const { session, dialect } = database;
  const select = `SELECT ${dialect.syntax.identifier(column.name)} AS applied FROM ${dialect.syntax.objectName(table)}`;
  const peek = async (): Promise<string[]> => (await session.query(select)).map(({ applied }) => applied ?? "");
  return {
    place,
    peek,
    async names(): Promise<string[]> {
      if (from === "knex" && lockModel !== undefined) await takeKnexLock(database, lock);
      return await peek();
    },
  };
}
