import type { ObjectName } from "@fluens/migrations/provider";
import type { Connection } from "../connection/connection";
import { alterTable } from "../ddl/fragments";
import { identifier, objectName, regclass, textLiteral } from "../quoting";
import type { Index } from "./definition";
import { sameKey, tableFirst } from "./keys";
import { own, ownSql, type Located } from "./names";
import { interimIndex, type Plan } from "./plan";
import { runAll, under } from "./statements";

const BUILD_MEMORY = `(SELECT greatest(setting::integer, 256 * 1024)::text FROM pg_settings WHERE name = 'maintenance_work_mem')`;

export function buildIndex({ unique, body, exclusion }: Index, table: ObjectName, name: string): string {
  if (exclusion !== null) return alterTable(table, `ADD CONSTRAINT ${identifier(name)} ${exclusion}`);
  return `CREATE ${unique ? "UNIQUE " : ""}INDEX ${identifier(name)} ON ${objectName(table)} ${body}`;
}

/** Gives an index that was built as `built` its own name, and its constraint. */
export function finishIndex({ name, key }: Index, table: ObjectName, built: string): string[] {
  const rename = `ALTER INDEX ${objectName({ schema: table.schema, name: built })} RENAME TO ${identifier(name)}`;
  return [
    ...(built === name ? [] : [rename]),
    ...(key
      ? [
          alterTable(
            table,
            `ADD CONSTRAINT ${identifier(name)} ${key.kind} USING INDEX ${identifier(name)}${key.timing}`,
          ),
        ]
      : []),
  ];
}

/** A row whose key is queued may be out of date, and hold a unique value that another row has by now. */
export function evictQueued(job: Located): string {
  return `DELETE FROM ${ownSql(job, "shadow")} AS copied
    WHERE EXISTS (SELECT FROM ${ownSql(job, "queue")} AS entry WHERE ${sameKey(job, "copied", "entry")})`;
}

export async function buildNextIndex(connection: Connection, job: Located, { indexes }: Plan): Promise<boolean> {
  const shadow = own(job, "shadow");
  const { rows } = await connection.run(`SELECT count(*) FROM pg_index WHERE indrelid = ${regclass(shadow)}`);
  const place = Number(rows[0]?.count);
  const index = indexes[place];
  if (index === undefined) return false;
  const settings = {
    maintenance_work_mem: BUILD_MEMORY,
    ...(index.tablespace !== null && { default_tablespace: textLiteral(index.tablespace) }),
  };
  await runAll(connection, [
    tableFirst(job),
    ...(index.unique || index.exclusion !== null ? [evictQueued(job)] : []),
    ...under(settings, [buildIndex(index, shadow, interimIndex(job, place).name)]),
    ...(place === indexes.length - 1 ? [`ANALYZE ${objectName(shadow)}`] : []),
  ]);
  return true;
}
