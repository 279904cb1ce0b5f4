import { selectSql, sqlExpression, updateSql } from "@fluens/migrations/provider";
import type { BatchAccess, Select, Session } from "@fluens/migrations/provider";
import type { Client, CustomTypesConfig } from "pg";
import type { Connection } from "../connection/connection";
import { cellsOf } from "../ddl/values";
import { regclass, syntax, textLiteral } from "../quoting";
import { faultOf } from "./faults";
import { keyOperators, keyText } from "./keys";
import { knexQuery } from "./knex-query";
import { evictStalledSql, limitedTransaction, type Transact } from "./limits";
import { survey } from "./survey";
import { writeBack } from "./write-back";

const BIGINT_OID = 20;

/** A replica that has caught up goes on showing its last lag for a while. */
const REPLICATION_LAG = `SELECT extract(epoch FROM max(replay_lag)) * 1000 AS ms FROM pg_stat_replication
  WHERE replay_lsn < CASE WHEN NOT pg_is_in_recovery() THEN pg_current_wal_flush_lsn() END`;

/** Unlike FOR UPDATE, the lock lets the application insert rows that refer to these. */
function select(query: Select): string {
  return selectSql(syntax, query) + (query.lock === "update" ? " FOR NO KEY UPDATE" : "");
}

/** The app's parsers, except that a bigint which one of them would round stays text. */
function appTypes(client: Client): CustomTypesConfig {
  return {
    getTypeParser(oid: number): (text: string) => unknown {
      const parse = client.getTypeParser(oid) as (text: string) => unknown;
      if (oid !== BIGINT_OID) return parse;
      return (text) => {
        const value = parse(text);
        return typeof value === "number" && !Number.isSafeInteger(value) ? text : value;
      };
    },
  };
}

/** `transact` is absent for an embedded database, which has no timers and cannot outlive its client. */
export function batchAccess(session: Session, connection: Connection, transact: Transact | undefined): BatchAccess {
  const change = async (sql: string): Promise<number> => (await connection.run(sql)).rowCount ?? 0;
  return {
    nowMs: "floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint",
    comparesRows: true,
    restMs: 0,
    keyText,
    keyOperators: (key) => keyOperators(session, key),
    // A literal with no type takes the column's.
    keyValue: (_column, text) => textLiteral(text),
    select,
    query: knexQuery,
    change,
    update(table, set, where) {
      const filter = { kind: "expression", expression: sqlExpression([where]) } as const;
      return change(updateSql(syntax, { table, set, where: filter }, cellsOf(table)).join(""));
    },
    read: (sql) => connection.read(sql, appTypes(connection.client)),
    writeBack: (rows) => writeBack(connection, rows),
    isLarge: async (table, bytes) => ((await session.catalog.sizes?.([table]))?.[0] ?? 0) >= bytes,
    isUnreadable: async (table) =>
      (await session.query(`SELECT 1 AS denied WHERE NOT has_table_privilege(${regclass(table)}, 'SELECT')`)).length >
      0,
    survey: (table, key, parts) => survey(session, table, key, parts),
    transaction: (limits, work) =>
      transact ? limitedTransaction(connection, transact, limits, work) : session.transaction(work),
    evictIdle: (table, idleMs) => session.execute(evictStalledSql(table, idleMs)),
    replicationLagMs: async () => Number((await session.query(REPLICATION_LAG))[0]?.ms ?? 0),
    faultOf: (error) => faultOf(connection, error),
  };
}
