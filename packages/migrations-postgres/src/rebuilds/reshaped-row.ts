import { enclosedSql, isSqlExpression } from "@fluens/migrations/provider";
import type { AddColumn, ColumnModel, TableOperation, Value } from "@fluens/migrations/provider";
import { cellsOf, defaultSql } from "../ddl/values";
import { identifier, syntax } from "../quoting";
import { columnType } from "../types";
import { convert, type Types } from "./conversions";
import { own, type Located } from "./names";

/** What the reshape makes of a row. Each step is a select list over the one before, as each statement sees the last one's work. */
export interface ReshapedRow {
  readonly steps: readonly string[];
  /** The columns that the last step has. The shadow fills the others. */
  readonly columns: ReadonlySet<string>;
}

/** A custom type may be a `serial`, or a domain with a default. */
function fillsItself({ column, existingRows }: AddColumn): boolean {
  if (column.computed) return true;
  if (existingRows !== undefined) return false;
  return column.identity !== undefined || (column.type.kind === "custom" && column.default === undefined);
}

export function typesIn(reshape: readonly TableOperation[]): string[] {
  return reshape.flatMap((step) => {
    if (step.kind === "addColumn" && !fillsItself(step)) return [columnType(step.column.type)];
    return step.kind === "alterColumn" && step.change.type ? [columnType(step.change.type)] : [];
  });
}

export function reshapedRow(
  job: Located,
  reshape: readonly TableOperation[],
  source: readonly ColumnModel[],
  types: Types,
): ReshapedRow {
  const current = new Map(source.map(({ name, type }) => [name, types(type)]));
  const steps: string[] = [];
  const assign = (column: string, value: string, type: ReturnType<Types>): void => {
    const others = [...current.keys()].filter((name) => name !== column).map(identifier);
    steps.push([...others, `(${value})::${type.bare} AS ${identifier(column)}`].join(", "));
    current.set(column, type);
  };
  const cell = (column: string, value: Value): string => cellsOf(own(job, "shadow"))(column, value);

  for (const step of reshape) {
    if (step.kind === "dropColumn") current.delete(step.column);
    if (step.kind === "addColumn" && !fillsItself(step)) {
      const { column, existingRows } = step;
      const type = columnType(column.type);
      const value = isSqlExpression(existingRows)
        ? cell(column.name, existingRows)
        : defaultSql(existingRows === undefined ? (column.default ?? null) : existingRows, type);
      assign(column.name, value, types(type));
    }
    if (step.kind !== "alterColumn") continue;
    const { column, change, existingRows } = step;
    const from = current.get(column);
    if (from === undefined) continue;
    const to = change.type ? types(columnType(change.type)) : from;
    if (change.type)
      assign(column, change.using ? enclosedSql(syntax, change.using) : convert(job, column, from, to), to);
    if (existingRows !== undefined)
      assign(column, `coalesce(${identifier(column)}, (${cell(column, existingRows)})::${to.bare})`, to);
  }
  return { steps, columns: new Set(current.keys()) };
}
