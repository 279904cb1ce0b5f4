import type { Value } from "../operations/values";
import type { BatchAccess, Select, WriteBack } from "./batch-access";
import type { SqlSyntax } from "./dialect";
import { rowBatches, type CellWriter } from "./sql-rows";

/** A SELECT with LIMIT and OFFSET, and no lock. */
export function selectSql(syntax: SqlSyntax, { columns, table, where, orderBy, limit, offset }: Select): string {
  const clauses = [
    orderBy && `ORDER BY ${orderBy}`,
    limit !== undefined && `LIMIT ${limit}`,
    offset && `OFFSET ${offset}`,
  ];
  return [`SELECT ${columns} FROM ${syntax.objectName(table)} WHERE ${where}`, ...clauses.filter(Boolean)].join(" ");
}

/** The rows of a write-back as VALUES lists that each fit one statement: the key's columns first, then the new values. */
export function writeBackLists(
  syntax: SqlSyntax,
  { key, columns, rows }: WriteBack,
  keyValue: BatchAccess["keyValue"],
  cell: CellWriter,
): string[] {
  const spelled = rows.map((row) => ({
    tuple: [
      ...key.map((column, index) => keyValue(column, row.key[index] ?? "")),
      ...columns.map(({ name }, index) => cell(name, row.values[index] as Value)),
    ].join(", "),
  }));
  return rowBatches(syntax, spelled, (_column, sql) => sql as string).map(
    ({ tuples }) => `VALUES ${tuples.join(",\n")}`,
  );
}
