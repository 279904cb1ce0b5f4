import fs from "node:fs";
import path from "node:path";
import type { Migrator } from "@fluens/migrations";
import { numbers } from "../runner/fixtures";
import type { Target, TargetDatabase } from "../support/targets";

export const FORMATS = fs.readdirSync(__dirname).filter((entry) => entry.startsWith("format-"));

export async function restored(target: Target, format: string, suffix = "") {
  const db = await target.createDatabase();
  await db.runScript(fs.readFileSync(path.join(__dirname, format, `${target.name}${suffix}.sql`), "utf8"));
  return db;
}

/** Fluens's tables, without those that are made for one job and share its format. */
export const ownTables = async (db: TargetDatabase) =>
  (await db.tableNames()).filter((name) => /^fluens_(?![\da-f]{12}_)/.test(name));

/** The dumps are of PostgreSQL 15. Another major version may spell a table's definition in its own way. */
export async function restartAfterUpgrade({ name }: Target, db: TargetDatabase, { background }: Migrator, job: string) {
  if (name !== "postgres") return;
  if ((await numbers(db, "SELECT current_setting('server_version_num')::int / 10000"))[0] === 15) return;
  await background.abort(job);
  await background.retry(job);
}
