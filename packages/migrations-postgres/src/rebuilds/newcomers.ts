import type { Tracked } from "@fluens/migrations/provider";
import type { Connection } from "../connection/connection";
import { family, tableOid } from "../online/family";
import { objectName, textLiteral } from "../quoting";
import { keyList, tableFirst } from "./keys";
import { own, ownSql } from "./names";
import { read } from "./statements";

// ATTACH PARTITION brings rows and fires no trigger. But a partition gets a new copy of the capture each time that it
// joins, so the queue's comment lists the copies whose partitions' rows are accounted for.

export interface Partition {
  readonly id: number;
  readonly trigger: number;
  readonly isNew: boolean;
}

export function partitionsOf(connection: Connection, tracked: Tracked): Promise<Partition[]> {
  const known = `string_to_array(obj_description(${tableOid(own(tracked, "queue"))}, 'pg_class'), ' ')`;
  return read<Partition[]>(
    connection,
    `ARRAY(SELECT json_build_object('id', tgrelid::bigint, 'trigger', copy.oid::bigint,
        'isNew', copy.oid::text NOT IN (SELECT unnest(${known})))
      FROM pg_trigger AS copy JOIN pg_class AS heap ON heap.oid = tgrelid
      WHERE tgname = '${own(tracked, "capture").name}' AND relispartition AND relkind <> 'p'
        AND tgrelid <> ${tableOid(tracked.table)} AND tgrelid IN (${family(tracked.table)}))`,
    { jit: "'off'" },
  );
}

export async function noteKnown(connection: Connection, tracked: Tracked, all: readonly Partition[]): Promise<void> {
  if (all.length === 0) return;
  const triggers = all.map(({ trigger }) => trigger).join(" ");
  await connection.run(`COMMENT ON TABLE ${ownSql(tracked, "queue")} IS ${textLiteral(triggers)}`);
}

export async function queueNewcomers(connection: Connection, tracked: Tracked, most = Infinity): Promise<boolean> {
  await connection.run(tableFirst(tracked));
  const all = await partitionsOf(connection, tracked);
  const newcomers = all.filter(({ isNew }) => isNew);
  if (newcomers.length === 0) return true;
  let room = most;
  for (const { id } of newcomers) {
    // The rows are read through the table, as the role may have no rights on the partition. Its bounds spare the others.
    const bounds = await read<string | null>(connection, `pg_get_partition_constraintdef(${id})`);
    // These entries are this transaction's own, so no writer waits for them.
    const { rows } = await connection.run(`WITH queued AS (
      INSERT INTO ${ownSql(tracked, "queue")} SELECT ${keyList(tracked.key)}, txid_current()
      FROM ${objectName(tracked.table)} WHERE tableoid = ${id} AND ${bounds ?? "true"}
      LIMIT ${Number.isFinite(room) ? room + 1 : "ALL"} ON CONFLICT DO NOTHING RETURNING 1) SELECT count(*) FROM queued`);
    room -= Number(rows[0]?.count);
    if (room < 0) return false;
  }
  await noteKnown(connection, tracked, all);
  return true;
}
