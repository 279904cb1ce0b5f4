import path from "node:path";
import { sqlite, sqliteDialect } from "@fluens/migrations-sqlite";
import Database from "better-sqlite3";
import { programDir } from "../../../scripts/servers/programs";
import { createFolder } from "../project";
import { closedAfterTest, runClient, type Target, type TargetDatabase } from "./target";

const OBJECTS = "(SELECT * FROM sqlite_schema WHERE name NOT GLOB 'sqlite_*' AND tbl_name NOT GLOB 'fluens_*') AS o";

const DESCRIPTION = `
SELECT type || ' ' || name AS name FROM ${OBJECTS}
UNION ALL
SELECT format('column %s.%s %s not null %d default %s key %d', o.name, c.name, c.type, "notnull", dflt_value, pk)
FROM ${OBJECTS}, pragma_table_xinfo(o.name) c WHERE o.type = 'table'
UNION ALL
SELECT format('reference %s.%s %s.%s %s %s', o.name, "from", "table", "to", on_update, on_delete)
FROM ${OBJECTS}, pragma_foreign_key_list(o.name)
UNION ALL
SELECT format('key %s %d %s descending %d', o.name, seqno, k.name, "desc")
FROM ${OBJECTS}, pragma_index_xinfo(o.name) k WHERE o.type = 'index' AND key
ORDER BY 1`;

const NEXT_VALUE = `UPDATE fluens_sequences SET last_value = CASE
  WHEN last_value IS NULL THEN start_with
  WHEN cycle AND last_value + increment_by NOT BETWEEN min_value AND max_value THEN iif(increment_by > 0, min_value, max_value)
  ELSE last_value + increment_by END
WHERE name = ? RETURNING CAST(last_value AS text) AS drawn`;

export function sqliteShell(): string {
  const dir = programDir({
    packageName: "sqlite3",
    programs: ["sqlite3"],
    debianDirs: (root) => [path.join(root, "usr/bin")],
    remedy: "Install SQLite's shell (`apt-get install sqlite3`) and put it on PATH.",
  });
  return path.join(dir, "sqlite3");
}

async function createDatabase(): Promise<TargetDatabase> {
  const { dir } = createFolder();
  const file = path.join(dir, "test.db");

  async function query(sql: string): Promise<Record<string, unknown>[]> {
    const db = new Database(file);
    try {
      const statement = db.prepare<[], object>(sql);
      if (statement.reader) return statement.all().map((row) => ({ ...row }));
      statement.run();
      return [];
    } catch (cause) {
      // The addon keeps the error class of the first test file that loaded it, which jest does not take for an Error here.
      const { message, code } = cause as { message: string; code?: string };
      throw Object.assign(new Error(message, { cause }), { code });
    } finally {
      db.close();
    }
  }
  const names = async (sql: string) => Array.from(await query(sql), (row) => String(row.name));

  return {
    url: `sqlite:${file}`,
    providerSource: `require("@fluens/migrations-sqlite").sqlite(${JSON.stringify(file)})`,
    provider: () => closedAfterTest(sqlite(file)),
    async readOnlyProvider() {
      const provider = closedAfterTest(sqlite(file));
      const connect = provider.connect.bind(provider);
      // File permissions would not stop root.
      provider.connect = async () => {
        const session = await connect();
        await session.execute("PRAGMA query_only = ON");
        return session;
      };
      return provider;
    },
    query,
    tableNames: () =>
      names("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*' ORDER BY 1"),
    columnNames: (table) => names(`SELECT name FROM pragma_table_xinfo('${table}')`),
    describe: () => names(DESCRIPTION),
    async empty() {
      const drops = await names(`SELECT format('DROP %s "%w"', type, name) AS name FROM sqlite_schema
        WHERE type IN ('view', 'table') AND name NOT GLOB 'sqlite_*'`);
      new Database(file).exec(`PRAGMA foreign_keys = OFF; BEGIN; ${drops.join(";")}; COMMIT`).close();
    },
    runScript: (sql) => runClient(sql, sqliteShell(), [file, ".read script.sql"]),
  };
}

export const sqliteTarget: Target = {
  name: "sqlite",
  dialect: sqliteDialect,
  createDatabase,
  contract: {
    lacks: [
      "identitySteps",
      "identityAlways",
      "identityOutsideKey",
      "clustering",
      "includedColumns",
      "nullOrdering",
      "nullsNotDistinct",
      "indexMethods",
      "fillFactor",
    ],
    ignoresLengths: true,
    collation: { name: "NOCASE", ignoresCase: true },
    async nextValue(provider, { name, schema }) {
      const [{ drawn }] = await provider.knex().raw(NEXT_VALUE, [provider.tableName(name, schema)]);
      return BigInt(drawn);
    },
  },
};
