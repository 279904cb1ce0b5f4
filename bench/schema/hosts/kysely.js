const fs = require("node:fs/promises");
const path = require("node:path");
const { FileMigrationProvider, Kysely, Migrator, PostgresDialect, SqliteDialect } = require("kysely");

async function main(url, migrationFolder) {
  const dialect = url.startsWith("sqlite:")
    ? new SqliteDialect({ database: new (require("better-sqlite3"))(url.slice("sqlite:".length)) })
    : new PostgresDialect({ pool: new (require("pg").Pool)({ connectionString: url }) });
  const db = new Kysely({ dialect });
  const provider = new FileMigrationProvider({ fs, path, migrationFolder });
  const { error } = await new Migrator({ db, provider }).migrateToLatest();
  if (error) throw new Error("kysely failed", { cause: error });
  await db.destroy();
}

void main(...process.argv.slice(2));
