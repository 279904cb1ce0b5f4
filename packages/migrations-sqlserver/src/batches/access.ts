import { updateSql, writeBackLists } from "@fluens/migrations/provider";
import type { BatchAccess, Select, Session, WriteBack } from "@fluens/migrations/provider";
import type { Connection } from "../connection/connection";
import { cell } from "../ddl/values";
import { identifier, objectName, syntax, textLiteral } from "../quoting";
import { batch } from "../tsql";
import { faultOf } from "./faults";
import { keyText, keyValue } from "./keys";
import { evictionSql, limitedTransaction, type Transact } from "./limits";
import { survey } from "./survey";

const HINTS = { update: " WITH (UPDLOCK, ROWLOCK)", peek: " WITH (READUNCOMMITTED)" };

function select({ columns, table, where, orderBy, limit, offset = 0, lock }: Select): string {
  const order = orderBy === undefined ? "" : ` ORDER BY ${orderBy}`;
  const page = limit === undefined ? "" : ` OFFSET ${offset} ROWS FETCH NEXT ${limit} ROWS ONLY`;
  return `SELECT ${columns} FROM ${objectName(table)}${lock === undefined ? "" : HINTS[lock]} WHERE ${where}${order}${page}`;
}

/** Values go as text, which the column's own type reads, so that one which does not fit is an error. */
function writeBackSql(writeBack: WriteBack): string[] {
  const { table, key, columns, within } = writeBack;
  const names = [...key, ...columns].map((_column, index) => `fluens_${index}`);
  const set = columns.map(({ name }, index) => `${identifier(name)} = fluens_new.fluens_${key.length + index}`);
  const match = key.map(({ name }, index) => `fluens_old.${identifier(name)} = fluens_new.fluens_${index}`);
  const binary = new Set(
    columns.filter(({ type }) => /^(varbinary|binary|image)\b/.test(type)).map(({ name }) => name),
  );
  // A list of bare NULLs would be of type int, which a date or a uniqueidentifier refuses.
  const typedCell: typeof cell = (column, value) =>
    value === null ? `CAST(NULL AS ${binary.has(column) ? "varbinary(1)" : "nvarchar(1)"})` : cell(column, value);
  return writeBackLists(syntax, writeBack, keyValue, typedCell).map(
    (list) => `UPDATE fluens_old SET ${set.join(", ")} FROM ${objectName(table)} AS fluens_old
JOIN (${list}) AS fluens_new (${names.join(", ")}) ON ${match.join(" AND ")} WHERE ${within}`,
  );
}

export function batchAccess(session: Session, connection: Connection, transact: Transact): BatchAccess {
  // The counts that the driver sees include those of triggers, and are missing under NOCOUNT.
  async function change(sql: string): Promise<number> {
    const [row] = await session.query(batch(sql, "SELECT @@ROWCOUNT AS total"));
    return Number(row?.total);
  }
  // Knex takes any other question mark for a parameter.
  const escaped = (sql: string): string => sql.replaceAll("?", "\\?");
  return {
    nowMs: "DATEDIFF_BIG(millisecond, CAST('1970-01-01' AS datetime2), SYSUTCDATETIME())",
    comparesRows: false,
    restMs: 0,
    keyText,
    keyValue,
    select,
    query: (knex, table, where) => knex(knex.raw(escaped(objectName(table)))).whereRaw(`(${escaped(where)})`),
    change,
    update(table, set, where) {
      const [sql] = updateSql(syntax, { table, set, where: { kind: "all" } }, cell);
      return change(`${sql} WHERE ${where}`);
    },
    read: (sql) => connection.read(sql),
    async writeBack(writeBack) {
      for (const sql of writeBackSql(writeBack)) await session.execute(sql);
    },
    isLarge: async (table, bytes) => ((await session.catalog.sizes?.([table]))?.[0] ?? 0) >= bytes,
    async isUnreadable(table) {
      const allowed = `HAS_PERMS_BY_NAME(${textLiteral(objectName(table))}, 'OBJECT', 'SELECT')`;
      return (await session.query(`SELECT 1 AS denied WHERE ${allowed} = 0`)).length > 0;
    },
    survey: (table, key, parts) => survey(session, table, key, parts),
    transaction: (limits, work) => limitedTransaction(connection, transact, limits, work),
    // A login that may not see or end other sessions waits for the server to notice.
    evictIdle: (table) => connection.attempt(evictionSql(table)),
    replicationLagMs: () => Promise.resolve(0),
    faultOf: (error) => (connection.driver.closed ? "connection" : faultOf(error)),
  };
}
