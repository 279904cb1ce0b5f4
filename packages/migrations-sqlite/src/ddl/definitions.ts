import { constraintSql, enclosedSql, enumChecks, unsupported, valueSql } from "@fluens/migrations/provider";
import type {
  ColumnDefinition,
  ColumnType,
  Constraint,
  Identity,
  ObjectName,
  Value,
} from "@fluens/migrations/provider";
import { identifier, sameName, syntax } from "../quoting";
import { clauseOf, primaryKeyOf, removeConstraint, rowidColumn } from "../text/constraints";
import { NEW_LINE, type Clause, type ColumnText, type TableText } from "../text/create-table";
import { hasWord, terms, textOf, word } from "../text/tokens";
import { columnType, strictType } from "../types";

// Edits of a table's text, for new tables and old ones alike.

/** Replaces the column's clauses of one kind. With no `sql` it removes them. */
function setClause(column: ColumnText, kind: Clause["kind"], sql?: string): void {
  const position = column.clauses.findIndex((clause) => clause.kind === kind);
  column.clauses = column.clauses.filter((clause) => clause.kind !== kind);
  if (sql !== undefined) column.clauses.splice(position < 0 ? Infinity : position, 0, { kind, lead: " ", sql });
}

export function setNullable(column: ColumnText, nullable: boolean): void {
  setClause(column, "null");
  if (nullable) setClause(column, "notNull");
  else if (!clauseOf(column, "notNull")) setClause(column, "notNull", "NOT NULL");
}

export function setDefault(column: ColumnText, value: Value | undefined): void {
  setClause(column, "default", value === undefined ? undefined : `DEFAULT ${valueSql(syntax, value)}`);
}

export function typeOf(column: ColumnText): string {
  return column.notes.type ?? column.type;
}

function declare(column: ColumnText, declared: string, meant = typeOf(column)): void {
  column.type = declared;
  column.notes.type = declared === meant ? undefined : meant;
}

export function refuseClustered({ name, clustered }: { readonly name: string; readonly clustered?: boolean }): void {
  if (clustered) throw unsupported("SQLite", "clustered indexes", `Remove clustered() from "${name}".`);
}

export function constraintClause(constraint: Constraint, lead = NEW_LINE): Clause {
  refuseClustered(constraint);
  const sql = textOf(terms(constraintSql(syntax, constraint)).slice(2));
  return { kind: constraint.kind, lead, name: constraint.name, sql };
}

/** Keeps a key that is no identity from numbering itself, as one of type INTEGER would. */
export function keepUnnumbered(text: TableText): void {
  const column = rowidColumn(text);
  if (column) declare(column, "INT");
}

export function setType(table: ObjectName, text: TableText, column: ColumnText, type: ColumnType): void {
  const meant = columnType(type);
  const numbered = rowidColumn(text);
  if (numbered === column && /int/i.test(meant)) return declare(column, "INTEGER", meant);
  if (numbered === column && hasWord(primaryKeyOf(text)?.clause.sql ?? "", "AUTOINCREMENT"))
    throw unsupported("SQLite", `an identity of type ${meant}`, `Drop the identity of "${column.name}" first.`);
  declare(column, hasWord(text.options, "STRICT") ? strictType(meant) : meant, meant);
  if (numbered === undefined) keepUnnumbered(text);
  if (type.kind === "string" && type.collation !== undefined)
    setClause(column, "collate", `COLLATE ${identifier(type.collation)}`);
  column.clauses.push(...enumChecks(table, { name: column.name, type }).map((check) => constraintClause(check, " ")));
}

export function checkIdentity(column: string, { seed = 1, increment = 1, always }: Identity, type?: string): void {
  const remedy = `Change the identity of "${column}", or put it inside ifDatabase().`;
  if (type !== undefined && !/int/i.test(type)) throw unsupported("SQLite", `an identity of type ${type}`, remedy);
  if (always) throw unsupported("SQLite", "an identity that refuses explicit values", remedy);
  if (BigInt(increment) !== 1n) throw unsupported("SQLite", "an identity with an increment other than 1", remedy);
  if (seed < 1) throw unsupported("SQLite", "an identity that starts below 1", remedy);
}

/** Moves the primary key, which must be this column's or missing, onto the column. */
function setKey(text: TableText, column: ColumnText, suffix: string): void {
  const key = primaryKeyOf(text);
  const tokens = terms(key?.clause.sql ?? "");
  const on = tokens.findIndex((token) => word(token) === "ON");
  const conflict = on < 0 ? "" : ` ${textOf(tokens.slice(on, on + 3))}`;
  if (key) removeConstraint(text, key);
  else column.notes.keyless = true;
  column.clauses.push({
    kind: "primaryKey",
    lead: " ",
    name: key?.clause.name,
    sql: `PRIMARY KEY${conflict}${suffix}`,
  });
}

export function setIdentity(text: TableText, column: ColumnText, identity: Identity): void {
  checkIdentity(column.name, identity, typeOf(column));
  if (primaryKeyOf(text)?.columns.some((name) => !sameName(name, column.name))) {
    const remedy = `Make "${column.name}" the whole primary key, or fill it from a sequence.`;
    throw unsupported("SQLite", "an identity that is not the table's primary key", remedy);
  }
  setKey(text, column, " AUTOINCREMENT");
  declare(column, "INTEGER");
}

export function dropIdentity(text: TableText, column: ColumnText): void {
  setKey(text, column, "");
  if (column.notes.keyless) setClause(column, "primaryKey");
  column.notes.keyless = undefined;
  setNullable(column, false);
  declare(column, hasWord(text.options, "STRICT") ? "INT" : typeOf(column));
  keepUnnumbered(text);
}

/** Adds a column to the text. Its identity is left to the caller, who knows when the keys are there. */
export function appendColumn(table: ObjectName, text: TableText, definition: ColumnDefinition): ColumnText {
  const { name, type, nullable, identity, computed, description } = definition;
  if (identity && nullable) throw unsupported("SQLite", "a nullable identity", `Remove nullable() from "${name}".`);
  const column: ColumnText = { lead: NEW_LINE, name, notes: { description }, gap: "", type: "", clauses: [] };
  text.columns.push(column);
  if (computed) {
    const storage = computed.stored ? "STORED" : "VIRTUAL";
    setClause(column, "generated", `GENERATED ALWAYS AS ${enclosedSql(syntax, computed.expression)} ${storage}`);
  }
  setNullable(column, nullable === true);
  setDefault(column, definition.default);
  setType(table, text, column, type);
  return column;
}

export function emptyTable(description?: string): TableText {
  return { notes: { description }, gap: " ", columns: [], constraints: [], trail: "\n", options: "" };
}
