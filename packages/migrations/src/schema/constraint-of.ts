import type { Constraint } from "../operations/definitions";
import { sqlExpression } from "../operations/values";
import type { ConstraintModel } from "./model";

/** A constraint of the catalog, as the operation that adds it would state it. */
export function constraintOf({ kind, name, columns, expression = "", references }: ConstraintModel): Constraint {
  if (kind === "primaryKey" || kind === "unique") return { kind, name, columns };
  if (references === undefined) return { kind: "check", name, expression: sqlExpression([expression]) };
  const { table: referencedTable, columns: referencedColumns, onDelete, onUpdate } = references;
  return { kind: "foreignKey", name, columns, referencedTable, referencedColumns, onDelete, onUpdate };
}
