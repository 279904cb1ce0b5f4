import { driverError, messageOf, selectSql, updateSql, valueSql, writeBackLists } from "@fluens/migrations/provider";
import type { BatchAccess, ColumnModel, Fault, Session, WriteBack } from "@fluens/migrations/provider";
import type { Statement } from "better-sqlite3";
import { codeOf } from "../connection/driver";
import { narrowed } from "../connection/knex-client";
import { identifier, literal, NOW_MS, objectName, syntax } from "../quoting";
import { estimateRows, isLarge } from "./sizes";

/** Prepares one statement on the session's connection, and hands it to `use` once the database is free. */
export type Prepared = <Result>(sql: string, use: (statement: Statement<[]>) => Result) => Promise<Result>;

/** A writer that has waited through one batch looks again every 25 ms, so a longer rest lets it in. */
const REST_MS = 30;

const MISTAKE =
  /no such |syntax error|ambiguous column|wrong number of arguments|misuse of |cannot (modify|UPDATE)|foreign key mismatch/;

function faultOf(thrown: unknown): Fault {
  const error = driverError(thrown);
  const code = codeOf(error);
  if (/^SQLITE_(BUSY|LOCKED)/.test(code)) return "conflict";
  if (/^SQLITE_(FULL|IOERR|CANTOPEN|NOMEM|PROTOCOL)/.test(code)) return "connection";
  if (/^SQLITE_(READONLY|CORRUPT|NOTADB|AUTH|PERM)/.test(code)) return "statement";
  // The same code stands for errors of one row, such as malformed JSON.
  return code === "SQLITE_ERROR" && MISTAKE.test(messageOf(error)) ? "statement" : "row";
}

/** A column may hold any type, so a key's text is its literal. `quote` would cut text short at a NUL. */
function keyText({ name }: ColumnModel): string {
  const column = identifier(name);
  return `CASE WHEN typeof(${column}) = 'text' AND instr(${column}, char(0)) THEN 'CAST(' || quote(CAST(${column} AS BLOB)) || ' AS TEXT)' ELSE quote(${column}) END`;
}

function keyValue(_column: ColumnModel, text: string): string {
  return text;
}

function writeBackSql(writeBack: WriteBack): string[] {
  const { table, key, columns } = writeBack;
  const pair = ({ name }: ColumnModel, index: number): string => `${identifier(name)} = fluens_new.column${index + 1}`;
  const set = columns.map((column, index) => pair(column, key.length + index)).join(", ");
  const match = key.map((column, index) => `fluens_old.${pair(column, index)}`).join(" AND ");
  return writeBackLists(syntax, writeBack, keyValue, (_column, value) => valueSql(syntax, value)).map(
    (list) => `UPDATE ${objectName(table)} AS fluens_old SET ${set} FROM (${list}) AS fluens_new WHERE ${match}`,
  );
}

/** A transaction has the whole database to itself, so nothing here takes a lock, and a table is one partition. */
export function batchAccess(session: Session, prepared: Prepared): BatchAccess {
  const change = (sql: string): Promise<number> => prepared(sql, (statement) => statement.run().changes);
  return {
    nowMs: NOW_MS,
    comparesRows: true,
    restMs: REST_MS,
    keyText,
    keyValue,
    keyTextOf: literal,
    select: (query) => selectSql(syntax, query),
    query: (knex, table, where) => knex(knex.raw(objectName(table))).whereRaw(`(${where})`),
    change,
    update(table, set, where) {
      const [sql] = updateSql(syntax, { table, set, where: { kind: "all" } });
      return change(`${sql} WHERE ${where}`);
    },
    async read(sql) {
      const rows = await prepared(sql, (statement) => statement.safeIntegers().raw().all() as unknown[][]);
      return rows.map((row) => row.map(narrowed));
    },
    async writeBack(writeBack) {
      for (const sql of writeBackSql(writeBack)) await change(sql);
    },
    isLarge: (table, bytes) => isLarge(session, table, bytes),
    survey: async (table) => ({ rows: await estimateRows(session, table), cuts: [] }),
    transaction: (_limits, work) => session.transaction(work),
    replicationLagMs: () => Promise.resolve(0),
    faultOf,
  };
}
