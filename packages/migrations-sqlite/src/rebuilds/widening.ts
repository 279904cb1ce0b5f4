import type { ObjectName, Session, TableOperation } from "@fluens/migrations/provider";
import { findColumn, rowidColumn } from "../text/constraints";
import { parseTable } from "../text/create-table";
import { affinityOf } from "./affinity";
import { reshaped, shapeOf, type SessionOver } from "./shape";
import { withWritableSchema, type WithDatabase } from "./swap";

/** Integers are stored alike under any name of their type, so only the table's text changes, if its rowid stays. */
export async function widenInPlace(
  session: Session,
  sessionOver: SessionOver,
  withDatabase: WithDatabase,
  table: ObjectName,
  widening: readonly TableOperation[],
): Promise<(() => Promise<void>) | undefined> {
  const before = parseTable((await shapeOf(session, { table })).table.sql);
  const isInteger = (step: TableOperation): boolean =>
    step.kind === "alterColumn" && affinityOf(findColumn(before, step.column)?.type ?? "") === "INTEGER";
  if (!widening.every(isInteger)) return undefined;
  const { name, sql } = (await reshaped(session, sessionOver, { table }, widening)).table;
  if (rowidColumn(parseTable(sql))?.name !== rowidColumn(before)?.name) return undefined;
  return () =>
    withDatabase((database) =>
      withWritableSchema(database, () => {
        database.prepare("UPDATE sqlite_master SET sql = ? WHERE type = 'table' AND name = ?").run(sql, name);
      }),
    );
}
