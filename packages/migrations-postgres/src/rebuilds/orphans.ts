import type { ForeignKeyConstraint, Shadow } from "@fluens/migrations/provider";
import type { Connection } from "../connection/connection";
import { identifier, objectName, regclass } from "../quoting";
import { sameKey, tableFirst } from "./keys";
import { ownSql, type Located } from "./names";
import { read, runAll } from "./statements";

/** A foreign key needs only REFERENCES, so a parent that this role cannot read whole is left to the validation. */
export async function hasOrphans(
  connection: Connection,
  job: Located,
  reference: ForeignKeyConstraint,
): Promise<boolean> {
  const { columns, referencedTable, referencedColumns } = reference;
  const parent = regclass(referencedTable);
  const isReadable = `has_table_privilege(${parent}, 'SELECT') AND NOT row_security_active(${parent})`;
  if (!(await read<boolean>(connection, isReadable, { jit: "'off'" }))) return false;
  const values = columns.map((name) => `child.${identifier(name)}`);
  const matches = referencedColumns.map((name, place) => `parent.${identifier(name)} = ${values[place]}`);
  const { rows } = await runAll(connection, [
    tableFirst(job),
    `SELECT FROM ${ownSql(job, "shadow")} AS child WHERE ${values.map((value) => `${value} IS NOT NULL`).join(" AND ")}
      AND NOT EXISTS (SELECT FROM ${objectName(referencedTable)} AS parent WHERE ${matches.join(" AND ")})
      AND NOT EXISTS (SELECT FROM ${ownSql(job, "queue")} AS entry WHERE ${sameKey(job, "entry", "child")}) LIMIT 1`,
  ]);
  return rows.length > 0;
}

export function referredColumns(connection: Connection, { table }: Located): ReturnType<Shadow["referredColumns"]> {
  return read(
    connection,
    `ARRAY(SELECT json_build_object('column', attname, 'child', (SELECT relname FROM pg_class WHERE oid = conrelid))
      FROM pg_constraint JOIN pg_attribute ON attrelid = confrelid AND attnum = ANY (confkey)
      WHERE contype = 'f' AND conparentid = 0 AND confrelid = ${regclass(table)} ORDER BY conname)`,
  );
}

export async function replacesValues(
  connection: Connection,
  job: Located,
  column: string,
  where: string,
): Promise<boolean> {
  const name = identifier(column);
  // With a LIMIT, the planner would expect to find such a row soon, and look up every row by index.
  const { rows } = await runAll(connection, [
    tableFirst(job),
    `SELECT count(*) FROM (SELECT * FROM ${objectName(job.table)} WHERE ${where}) AS original
      JOIN ${ownSql(job, "shadow")} AS copied ON ${sameKey(job, "copied", "original")}
      WHERE original.${name} IS NOT NULL AND copied.${name} IS DISTINCT FROM original.${name}
      AND NOT EXISTS (SELECT FROM ${ownSql(job, "queue")} AS entry WHERE ${sameKey(job, "entry", "original")})`,
  ]);
  return rows[0]?.count !== "0";
}
