import { defaultName, type Constraint } from "@fluens/migrations/provider";
import { sameName } from "../quoting";
import type { Clause, ColumnText, TableText } from "./create-table";
import { firstGroup, hasWord, listItems, mentions, unquote } from "./tokens";

/** A constraint, whether it is written on a column or on the table. */
export interface ConstraintText {
  readonly kind: Constraint["kind"];
  readonly clause: Clause;
  readonly owner: ColumnText | undefined;
  /** Empty for a check. */
  readonly columns: readonly string[];
}

const PREFIXES = { primaryKey: "pk", unique: "uc", foreignKey: "fk", check: "ck" } as const;

export function listedNames(list: string): string[] {
  return listItems(list).flatMap(([first]) => (first ? [unquote(first.text)] : []));
}

function described(clause: Clause, owner?: ColumnText): ConstraintText[] {
  if (!(clause.kind in PREFIXES)) return [];
  const kind = clause.kind as Constraint["kind"];
  const columns = kind === "check" ? [] : owner ? [owner.name] : listedNames(firstGroup(clause.sql));
  return [{ kind, clause, owner, columns }];
}

export function constraintsOf({ columns, constraints }: TableText): ConstraintText[] {
  return [
    ...columns.flatMap((column) => column.clauses.flatMap((clause) => described(clause, column))),
    ...constraints.flatMap((clause) => described(clause)),
  ];
}

/** The constraints that users see. One that was written without a name gets a default one. */
export function namedConstraints(table: TableText, tableName: string): (ConstraintText & { name: string })[] {
  const counts = new Map<string, number>();
  const nameFor = ({ kind, owner, columns }: ConstraintText): string => {
    const parts = kind === "primaryKey" ? [] : owner ? [owner.name] : columns;
    const name = defaultName(PREFIXES[kind], tableName, ...parts);
    const count = (counts.get(name) ?? 0) + 1;
    counts.set(name, count);
    return count === 1 ? name : `${name}_${count}`;
  };
  return constraintsOf(table)
    .filter(({ kind, owner }) => kind !== "primaryKey" || !owner?.notes.keyless)
    .map((constraint) => ({ ...constraint, name: constraint.clause.name ?? nameFor(constraint) }));
}

export function removeConstraint(table: TableText, { clause, owner }: ConstraintText): void {
  if (owner) owner.clauses = owner.clauses.filter((other) => other !== clause);
  else table.constraints = table.constraints.filter((other) => other !== clause);
}

export function usesColumn({ kind, clause, columns }: ConstraintText, column: string): boolean {
  return kind === "check" ? mentions(firstGroup(clause.sql), column) : columns.some((own) => sameName(own, column));
}

export function findColumn(table: TableText, name: string): ColumnText | undefined {
  return table.columns.find((column) => sameName(column.name, name));
}

export function clauseOf(column: ColumnText, kind: Clause["kind"]): Clause | undefined {
  return column.clauses.findLast((clause) => clause.kind === kind);
}

export function primaryKeyOf(table: TableText): ConstraintText | undefined {
  return constraintsOf(table).find(({ kind }) => kind === "primaryKey");
}

function hasRowid(table: TableText): boolean {
  return !hasWord(table.options, "ROWID");
}

/** The column that is the table's rowid, and so numbers itself. */
export function rowidColumn(table: TableText): ColumnText | undefined {
  const key = primaryKeyOf(table);
  if (key?.columns.length !== 1 || !hasRowid(table)) return undefined;
  // SQLite keeps this exception for compatibility.
  if (key.owner && hasWord(key.clause.sql, "DESC")) return undefined;
  const column = findColumn(table, key.columns[0] ?? "");
  return column && sameName(unquote(column.type), "INTEGER") ? column : undefined;
}

/** A name for the rowid that holds before and after a change, unless the table then has none or a column is it. */
export function hiddenRowid(before: TableText, after = before): string | undefined {
  if (!hasRowid(after) || rowidColumn(after)) return undefined;
  return ["rowid", "_rowid_", "oid"].find((alias) => !findColumn(before, alias) && !findColumn(after, alias));
}
