import type { Key, KeyQueue, Tracked } from "@fluens/migrations/provider";
import { keyText } from "../batches/keys";
import type { Connection } from "../connection/connection";
import { cellsOf } from "../ddl/values";
import { tableOid } from "../online/family";
import { identifier, objectName, regclass, textLiteral } from "../quoting";
import { BACKFILLING, captureWrites, createQueue, dropTrigger, isCapturing, mutedSetting, WRITER } from "./capture";
import { among, keyList, keyRows, sameKey, tableFirst } from "./keys";
import { locate, own, ownSql } from "./names";
import { noteKnown, partitionsOf, queueNewcomers } from "./newcomers";
import { read, runAll } from "./statements";

/** A queue's statistics are always out of date, and would have the whole of it sorted for each batch. */
const BY_INDEX = { enable_seqscan: "'off'", enable_sort: "'off'", enable_hashagg: "'off'", jit: "'off'" };

async function take(
  connection: Connection,
  tracked: Tracked,
  { limit, lockRows, only }: Parameters<KeyQueue["take"]>[0],
): Promise<Key[]> {
  const { key } = tracked;
  const [queue, columns] = [ownSql(tracked, "queue"), keyList(key)];
  const fromSame = (table: string): string => `FROM ${table} AS other WHERE ${sameKey(tracked, "other", "entry")}`;
  const row = `SELECT ${fromSame(objectName(tracked.table))} OFFSET 0`;
  const rowIsOurs = lockRows ? `(EXISTS (${row} FOR NO KEY UPDATE SKIP LOCKED) OR NOT EXISTS (${row}))` : "true";
  const entries = await read<string[][]>(
    connection,
    `ARRAY(SELECT to_json(ids) FROM (
      SELECT CASE WHEN ${rowIsOurs} THEN ARRAY(SELECT ctid ${fromSame(queue)} FOR UPDATE SKIP LOCKED) END AS ids
      FROM (SELECT DISTINCT ${columns} FROM ${queue} WHERE ${only ? among(tracked, [only]) : "true"} ORDER BY ${columns}) AS entry
      OFFSET 0) AS locked WHERE cardinality(ids) > 0 LIMIT ${limit})`,
    BY_INDEX,
  );
  if (entries.length === 0) return [];
  const ids = textLiteral(`{"${entries.flat().join('","')}"}`);
  // A row may have come into being while its key was being locked, so that is asked again.
  const { rows } = await connection.run(`WITH taken AS (
      DELETE FROM ${queue} AS entry WHERE ctid = ANY (${ids}::tid[]) AND ${rowIsOurs} RETURNING ${columns})
    SELECT ${key.map((column, place) => `${keyText(column)} AS fluens_key_${place}`).join(", ")}
    FROM (SELECT DISTINCT ${columns} FROM taken) AS entry ORDER BY ${keyList(key, "entry")}`);
  return rows.map((texts) => key.map((_column, place) => texts[`fluens_key_${place}`] ?? ""));
}

/** It asks the queue for its columns, so that a caller need not know the table. */
async function count(connection: Connection, tracked: Tracked, most: number): Promise<number> {
  const {
    rows: [found],
  } = await connection.run(`SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum) AS key
    FROM pg_attribute WHERE attrelid = ${regclass(own(tracked, "queue"))} AND attnum > 0 AND attname <> '${WRITER}'`);
  const { rows } =
    await connection.run(`SELECT count(*) FROM (SELECT DISTINCT ${found?.key} FROM ${ownSql(tracked, "queue")}
    ORDER BY ${found?.key} LIMIT ${Number.isFinite(most) ? most : "ALL"}) AS keys`);
  return Number(rows[0]?.count);
}

export function keyQueue(connection: Connection, tracked: Tracked): KeyQueue {
  const { key } = tracked;
  const [queue, columns] = [ownSql(tracked, "queue"), keyList(key)];
  // Dropping a trigger needs this mode. To come to it from a weaker one would kill a transaction that reads, then writes.
  const lockTable = `LOCK TABLE ${objectName(tracked.table)} IN ACCESS EXCLUSIVE MODE`;
  const mute = (value: string): Promise<unknown> =>
    connection.run(
      `SELECT set_config(${mutedSetting(tracked)}, '${value}', true), set_config(${BACKFILLING}, '${value}', true)`,
    );
  return {
    async create(triggers) {
      const job = await locate(connection, tracked);
      const { rows } = await connection.run(`SELECT WHERE ${tableOid(own(job, "queue"))} IS NULL`);
      await runAll(connection, [
        triggers ? lockTable : tableFirst(job),
        ...(rows.length > 0 ? createQueue(job) : []),
        ...(triggers ? captureWrites(job) : []),
      ]);
      if (triggers && rows.length > 0) await noteKnown(connection, job, await partitionsOf(connection, job));
    },
    newcomers: {
      exist: async () => (await partitionsOf(connection, tracked)).some(({ isNew }) => isNew),
      enqueue: (most) => queueNewcomers(connection, tracked, most),
    },
    isCapturing: () => read<boolean>(connection, isCapturing(tracked), { jit: "'off'" }),
    async drop() {
      await runAll(connection, [dropTrigger(tracked, "capture"), `DROP TABLE IF EXISTS ${queue}`]);
    },
    async muted(work) {
      await mute("on");
      try {
        return await work();
      } finally {
        // It fails only in a transaction that has failed, whose rollback undoes the setting.
        await mute("").catch(() => {});
      }
    },
    async add(keys) {
      if (keys.length === 0) return;
      // It waits for nobody, and so cannot deadlock with a writer: a key that someone holds gets an entry of its own.
      await connection.run(`WITH held AS (SELECT ${columns} FROM ${queue} WHERE ${among(tracked, keys)} FOR KEY SHARE SKIP LOCKED)
        INSERT INTO ${queue} SELECT *, txid_current() FROM (${keyRows(key, keys)} EXCEPT TABLE held) AS missing ON CONFLICT DO NOTHING`);
    },
    take: (options) => take(connection, tracked, options),
    count: (most) => count(connection, tracked, most),
    among: (keys) => among(tracked, keys),
    differs({ name, type }, value) {
      const [stored, wanted] = [identifier(name), `(${cellsOf(tracked.table)(name, value)})`];
      // This word is a value only in an assignment.
      if (/^[(\s]*DEFAULT[\s)]*$/i.test(wanted)) return "true";
      // A cast to these would cut a value that is too long, which must fail instead. Other types may have no equality.
      return /^(char|varchar|bit|varbit)/.test(type)
        ? `${stored}::text COLLATE "C" IS DISTINCT FROM ${wanted}::text`
        : `pg_catalog.record_image_ne(ROW(${stored}), ROW(${wanted}::${type}))`;
    },
    async holdWriters() {
      await connection.run(lockTable);
    },
  };
}
