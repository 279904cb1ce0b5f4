import { valueSql } from "@fluens/migrations/provider";
import type { ColumnModel, Key, KeyQueue, Session, Tracked } from "@fluens/migrations/provider";
import { identifier, syntax } from "../quoting";
import { createTriggersSql, dropTriggersSql, isCapturing } from "./capture";
import { keyNames, ownSql, queueNames } from "./names";
import { affinityOf } from "./affinity";

/** The queue compares and sorts keys as the table does. */
function queueColumn({ type, collation }: ColumnModel, name: string | undefined): string {
  return `${name} ${affinityOf(type)} COLLATE ${identifier(collation ?? "BINARY")}`;
}

/** A key's text is its literal. */
function tuples(keys: readonly Key[]): string {
  return keys.map((key) => `(${key.join(", ")})`).join(", ");
}

function among(columns: readonly string[], keys: readonly Key[]): string {
  if (keys.length === 0) return "1 = 0";
  // Without the SELECT around the list, SQLite would scan the table.
  return `(${columns.join(", ")}) IN (SELECT * FROM (VALUES ${tuples(keys)}))`;
}

/** A transaction has the whole database to itself, so no key is ever held by another, and no writer needs holding. */
export function keyQueue(session: Session, tracked: Tracked): KeyQueue {
  const [queue, muted] = [ownSql(tracked, "queue"), ownSql(tracked, "muted")];
  const names = queueNames(tracked);
  const order = names.join(", ");
  return {
    async create(triggers) {
      const columns = tracked.key.map((column, place) => queueColumn(column, names[place])).join(", ");
      await session.execute(`CREATE TABLE IF NOT EXISTS ${queue} (${columns}, PRIMARY KEY (${order})) WITHOUT ROWID`);
      await session.execute(`CREATE TABLE IF NOT EXISTS ${muted} (muted)`);
      for (const sql of triggers ? await createTriggersSql(session, tracked) : []) await session.execute(sql);
    },
    isCapturing: () => isCapturing(session, tracked),
    async drop() {
      for (const sql of dropTriggersSql(tracked)) await session.execute(sql);
      for (const table of [queue, muted]) await session.execute(`DROP TABLE IF EXISTS ${table}`);
    },
    async muted(work) {
      await session.execute(`INSERT INTO ${muted} VALUES (1)`);
      try {
        return await work();
      } finally {
        await session.execute(`DELETE FROM ${muted}`);
      }
    },
    async add(keys) {
      if (keys.length > 0) await session.execute(`INSERT OR IGNORE INTO ${queue} VALUES ${tuples(keys)}`);
    },
    async take({ limit, only }) {
      const access = session.batchAccess();
      const texts = tracked.key.map((column, place) => access.keyText({ ...column, name: names[place] ?? "" }));
      const first = `FROM ${queue} WHERE ${only ? among(names, [only]) : "1 = 1"} ORDER BY ${order} LIMIT ${limit}`;
      const rows = await session.query(
        `SELECT ${texts.map((sql, place) => `${sql} AS text_${place}`).join(", ")} ${first}`,
      );
      await session.execute(`DELETE FROM ${queue} WHERE (${order}) IN (SELECT ${order} ${first})`);
      return rows.map((row) => names.map((_name, place) => row[`text_${place}`] ?? ""));
    },
    async count(most) {
      const [row] = await session.query(`SELECT count(*) AS total FROM (SELECT 1 FROM ${queue} LIMIT ${most})`);
      return Number(row?.total);
    },
    among: (keys) => among(keyNames(tracked), keys),
    differs: ({ name }, value) => `${identifier(name)} COLLATE BINARY IS NOT +(${valueSql(syntax, value)})`,
    holdWriters: () => Promise.resolve(),
  };
}
