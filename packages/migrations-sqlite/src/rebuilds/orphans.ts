import type { ForeignKeyConstraint, Session, Shadow, Tracked } from "@fluens/migrations/provider";
import { openTable } from "../ddl/rebuild";
import { referencesTo } from "../introspection/objects";
import { identifier, objectName } from "../quoting";
import { findColumn, primaryKeyOf } from "../text/constraints";
import { keyNames, ownSql, queueNames } from "./names";

function isQueued(tracked: Tracked, row: string): string {
  const key = keyNames(tracked);
  const same = queueNames(tracked).map((name, place) => `entry.${name} = +${row}.${key[place]}`);
  return `EXISTS (SELECT 1 FROM ${ownSql(tracked, "queue")} AS entry WHERE ${same.join(" AND ")})`;
}

/** As in a foreign key, values are compared by the parent's affinity and collation. */
export async function hasOrphans(
  session: Session,
  tracked: Tracked,
  reference: ForeignKeyConstraint,
): Promise<boolean> {
  const { columns, referencedTable, referencedColumns } = reference;
  const values = columns.map((name) => `child.${identifier(name)}`);
  const matches = referencedColumns.map((name, place) => `parent.${identifier(name)} = +${values[place]}`);
  const rows = await session.query(`SELECT 1 FROM ${ownSql(tracked, "shadow")} AS child
    WHERE ${values.map((value) => `${value} IS NOT NULL`).join(" AND ")}
    AND NOT EXISTS (SELECT 1 FROM ${objectName(referencedTable)} AS parent WHERE ${matches.join(" AND ")})
    AND NOT ${isQueued(tracked, "child")} LIMIT 1`);
  return rows.length > 0;
}

export async function referredColumns(session: Session, { table }: Tracked): ReturnType<Shadow["referredColumns"]> {
  const { name, text } = await openTable(session, table);
  return (await referencesTo(session, name)).flatMap(({ child, parentColumns }) =>
    (parentColumns.length > 0 ? parentColumns : (primaryKeyOf(text)?.columns ?? [])).flatMap((spelled) => {
      const column = findColumn(text, spelled)?.name;
      return column === undefined ? [] : [{ column, child }];
    }),
  );
}

export async function replacesValues(
  session: Session,
  tracked: Tracked,
  column: string,
  where: string,
): Promise<boolean> {
  const name = identifier(column);
  const sameKey = keyNames(tracked).map((part) => `copied.${part} = +original.${part}`);
  const rows =
    await session.query(`SELECT 1 FROM (SELECT * FROM ${objectName(tracked.table)} WHERE ${where}) AS original
    CROSS JOIN ${ownSql(tracked, "shadow")} AS copied ON ${sameKey.join(" AND ")}
    WHERE original.${name} IS NOT NULL AND copied.${name} IS NOT +original.${name}
    AND NOT ${isQueued(tracked, "original")} LIMIT 1`);
  return rows.length > 0;
}
