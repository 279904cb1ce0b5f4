import fs from "node:fs";
import path from "node:path";
import Sqlite from "better-sqlite3";
import { Client } from "pg";
import { withDatabase } from "../scripts/servers/postgres";

const SQLITE = "sqlite:";

function querySqlite(file: string, text: string): Record<string, unknown>[] {
  const database = new Sqlite(file);
  try {
    if (/^\s*SELECT\b/.test(text)) return database.prepare<[], Record<string, unknown>>(text).all();
    database.exec(text);
    return [];
  } finally {
    database.close();
  }
}

/** Runs SQL on a connection of its own. */
export async function query(url: string, text: string): Promise<Record<string, unknown>[]> {
  if (url.startsWith(SQLITE)) return querySqlite(url.slice(SQLITE.length), text);
  const client = new Client(url);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

/**
 * Gives a new database, on a server with no writes left over from the last run, and resolves to its URL.
 * For SQLite the "server" is a folder: `sqlite:DIR`.
 */
export async function newDatabase(serverUrl: string, name: string, template?: string): Promise<string> {
  if (serverUrl.startsWith(SQLITE)) {
    const fileOf = (database: string): string => path.join(serverUrl.slice(SQLITE.length), `${database}.db`);
    fs.writeFileSync(fileOf(name), template === undefined ? "" : fs.readFileSync(fileOf(template)), { flush: true });
    return SQLITE + fileOf(name);
  }
  await query(serverUrl, `DROP DATABASE IF EXISTS ${name}`);
  await query(serverUrl, `CREATE DATABASE ${name} TEMPLATE ${template ?? "DEFAULT"}`);
  await query(serverUrl, "CHECKPOINT");
  return withDatabase(serverUrl, name);
}
