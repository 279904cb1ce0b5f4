import type { ObjectName, Session, TableOperation } from "@fluens/migrations/provider";
import { openDatabase } from "../connection/driver";
import type { StoredObject } from "../introspection/objects";
import { findColumn } from "../text/constraints";
import { parseTable } from "../text/create-table";
import { affinityOf } from "./affinity";
import { reshaped, shapeOf, type SessionOver } from "./shape";
import { withWritableSchema, type WithDatabase } from "./swap";

const KEYS = `SELECT list.name AS tree, origin, part.* FROM pragma_index_list(?) AS list, pragma_index_xinfo(list.name) AS part
  ORDER BY tree, seqno`;

/** The trees that a table's text calls for. Whether a key has one, and under which number, depends on its declared type. */
function keyTrees({ name, sql }: StoredObject): string {
  const scratch = openDatabase(":memory:");
  try {
    return JSON.stringify(scratch.exec(sql).prepare(KEYS).safeIntegers(false).all(name));
  } finally {
    scratch.close();
  }
}

/** Integers are stored alike under any name of their type, so only the table's text changes, if its keys' trees stay. */
export async function widenInPlace(
  session: Session,
  sessionOver: SessionOver,
  withDatabase: WithDatabase,
  table: ObjectName,
  widening: readonly TableOperation[],
): Promise<(() => Promise<void>) | undefined> {
  const before = (await shapeOf(session, { table })).table;
  const text = parseTable(before.sql);
  const isInteger = (step: TableOperation): boolean =>
    step.kind === "alterColumn" && affinityOf(findColumn(text, step.column)?.type ?? "") === "INTEGER";
  if (!widening.every(isInteger)) return undefined;
  // A table that needs the application's own functions has no copy in memory. The other ways do the work, or say why not.
  const after = await reshaped(session, sessionOver, { table }, widening).catch(() => undefined);
  if (after === undefined || keyTrees(after.table) !== keyTrees(before)) return undefined;
  const { name, sql } = after.table;
  return () =>
    withDatabase((database) =>
      withWritableSchema(database, () => {
        database.prepare("UPDATE sqlite_master SET sql = ? WHERE type = 'table' AND name = ?").run(sql, name);
      }),
    );
}
