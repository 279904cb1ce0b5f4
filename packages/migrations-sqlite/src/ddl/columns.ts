import { enclosedSql, ENUM_CHECK_SUFFIX, enumCheckName, valueSql } from "@fluens/migrations/provider";
import type { AddColumn, AlterColumn, ColumnType, OperationOf, Session } from "@fluens/migrations/provider";
import { indexKeys, referencesTo, storedIndexes, type StoredObject } from "../introspection/objects";
import { identifier, sameName, syntax } from "../quoting";
import { clauseOf, constraintsOf, findColumn, primaryKeyOf } from "../text/constraints";
import { removeConstraint, rowidColumn, usesColumn } from "../text/constraints";
import { parseIndex } from "../text/create-index";
import { columnSql, parseTable, tableSql, type Clause, type ColumnText } from "../text/create-table";
import { mentions } from "../text/tokens";
import { columnType, isLengthening } from "../types";
import { appendColumn, dropIdentity, setDefault, setIdentity, setNullable, setType, typeOf } from "./definitions";
import { fitsSql } from "./loss-check";
import { openTable, rebuild, type OpenTable } from "./rebuild";
import { refusal, refuseIf } from "./refusals";

function columnOf(table: OpenTable, name: string): ColumnText {
  const column = findColumn(table.text, name);
  if (column) return column;
  throw refusal(`The column "${name}" of ${table.name} does not exist. Check its name.`);
}

/** The check is found by its shape, since its name may hold an earlier name of the table. */
function isEnumCheck({ kind, name }: Clause): boolean {
  return kind === "check" && name !== undefined && name.startsWith("ck_") && name.endsWith(ENUM_CHECK_SUFFIX);
}

/** SQLite's own ADD COLUMN, where that can give the rows their values. */
export function addColumnSql({ table, column, existingRows }: AddColumn, text: ColumnText): string | undefined {
  const computesDefault = clauseOf(text, "default")?.sql.startsWith("DEFAULT (");
  if (existingRows !== undefined || column.identity || column.computed?.stored || computesDefault) return undefined;
  return `ALTER TABLE ${syntax.objectName(table)} ADD COLUMN ${columnSql(text)}`;
}

export async function addColumn(session: Session, operation: AddColumn): Promise<void> {
  const { identity } = operation.column;
  const { existingRows } = operation;
  const table = await openTable(session, operation.table);
  const column = appendColumn(operation.table, table.text, operation.column);
  if (identity) setIdentity(table.text, column, identity);
  const sql = addColumnSql(operation, column);
  if (sql !== undefined) return session.execute(sql);
  const sources = new Map(existingRows === undefined ? [] : [[column, valueSql(syntax, existingRows)]]);
  await rebuild(session, table, { sources, seed: identity?.seed });
}

async function refuseLoss(
  session: Session,
  table: string,
  column: string,
  source: string,
  type: ColumnType,
): Promise<void> {
  const fits = fitsSql(type);
  if (fits === undefined) return;
  await refuseIf(
    session,
    `EXISTS (SELECT 1 FROM (SELECT ${source} AS v FROM ${identifier(table)}) WHERE v IS NOT NULL AND (${fits}) IS NOT 1)`,
    `Changing ${table}.${column} to ${columnType(type)} would cut or round values that it holds, or they do not fit it. ` +
      "Correct the rows first, or say how to convert them with .using(sql`…`).",
  );
}

export async function alterColumn(session: Session, operation: AlterColumn): Promise<void> {
  const { change, existingRows } = operation;
  const { type, using, identity } = change;
  const table = await openTable(session, operation.table);
  const { name, text } = table;
  const column = columnOf(table, operation.column);
  let source = using ? enclosedSql(syntax, using) : identifier(column.name);
  if (existingRows !== undefined) source = `coalesce(${source}, ${valueSql(syntax, existingRows)})`;

  if (change.dropIdentity) {
    if (rowidColumn(text) !== column) throw refusal(`The column "${column.name}" of ${name} is not an identity.`);
    dropIdentity(text, column);
  }
  if (type) {
    if (using || !isLengthening(typeOf(column), columnType(type))) {
      await refuseLoss(session, name, column.name, source, type);
      if (type.kind === "binary") source = `CAST(${source} AS BLOB)`;
    }
    column.clauses = column.clauses.filter((clause) => !isEnumCheck(clause));
    setType(operation.table, text, column, type);
  }
  if (change.nullable && primaryKeyOf(text)?.columns.some((key) => sameName(key, column.name)))
    throw refusal(`The column "${column.name}" is in the primary key of ${name}, so it cannot be nullable.`);
  if (change.nullable !== undefined) setNullable(column, change.nullable);
  if (change.dropDefault || change.default !== undefined) setDefault(column, change.default);
  if (identity) setIdentity(text, column, identity);
  if (change.description !== undefined) column.notes.description = change.description || undefined;

  const sameText = tableSql(name, text) === tableSql(name, parseTable(table.sql));
  if (sameText && source === identifier(column.name) && identity?.seed === undefined) return;
  await rebuild(session, table, { sources: new Map([[column, source]]), seed: identity?.seed });
}

async function indexUses(session: Session, { name, sql }: StoredObject, column: string): Promise<boolean> {
  const { keys, filter = "" } = parseIndex(sql);
  const named = await indexKeys(session, name);
  return (
    named.some((key) => sameName(key.name ?? "", column)) || [...keys, filter].some((text) => mentions(text, column))
  );
}

/** SQLite's own DROP COLUMN comes last, because it refuses what would break a view, a trigger or a computed column. */
export async function dropColumn(session: Session, operation: OperationOf<"dropColumn">): Promise<void> {
  const table = await openTable(session, operation.table);
  const column = columnOf(table, operation.column);
  const isColumn = (name: string): boolean => sameName(name, column.name);
  for (const { child, columns, parentColumns } of await referencesTo(session, table.name)) {
    const referenced = parentColumns.length > 0 ? parentColumns : (primaryKeyOf(table.text)?.columns ?? []);
    if (!referenced.some(isColumn) || (child === table.name && columns.some(isColumn))) continue;
    throw refusal(
      `Cannot drop ${table.name}.${column.name}, because a foreign key of ${child} depends on it. Drop that foreign key first.`,
    );
  }
  for (const index of await storedIndexes(session, table.name)) {
    if (await indexUses(session, index, column.name)) await session.execute(`DROP INDEX ${identifier(index.name)}`);
  }
  const obstacles = constraintsOf(table.text).filter((constraint) =>
    constraint.owner === column ? /primaryKey|unique/.test(constraint.kind) : usesColumn(constraint, column.name),
  );
  for (const constraint of obstacles) removeConstraint(table.text, constraint);
  if (obstacles.length > 0) await rebuild(session, table);
  await session.execute(`ALTER TABLE ${identifier(table.name)} DROP COLUMN ${identifier(column.name)}`);
}

/** An enum's check is renamed too. The table's part of its name stays, so that renaming back restores it. */
export async function renameColumn(session: Session, operation: OperationOf<"renameColumn">): Promise<void> {
  const { column, to } = operation;
  const rename = `RENAME COLUMN ${identifier(column)} TO ${identifier(to)}`;
  await session.execute(`ALTER TABLE ${syntax.objectName(operation.table)} ${rename}`);
  const table = await openTable(session, operation.table);
  const check = columnOf(table, to).clauses.find(isEnumCheck);
  if (check?.name === undefined) return;
  const ending = `_${column.toLowerCase()}${ENUM_CHECK_SUFFIX}`;
  const tablePart = check.name.endsWith(ending) ? check.name.slice("ck_".length, -ending.length) : operation.table.name;
  check.name = enumCheckName(tablePart, to);
  await rebuild(session, table);
}
