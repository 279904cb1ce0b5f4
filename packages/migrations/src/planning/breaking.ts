import type { ColumnType } from "../operations/definitions";
import { Lineage } from "../operations/lineage";
import type { AlterColumn } from "../operations/operation";
import { nameKey, type ObjectName } from "../operations/values";
import type { Dialect } from "../provider/dialect";
import type { ExpectedColumn, KnownColumn } from "../schema/expected";
import type { SchemaFold } from "../schema/fold";
import { primaryKeyColumns, removesFilling } from "../schema/fold-table";
import type { ActionStep, Step } from "./plan";

/** A step after which code from before the migration fails. */
export interface Breakage {
  readonly step: ActionStep;
  readonly effect: "drops" | "renames" | "requires" | "retypes" | "drops-default";
}

/** Whether an enum refuses a value that the column took before. */
function dropsValues(before: ColumnType, after: ColumnType): boolean {
  if (after.kind !== "enum") return false;
  const kept = new Set(after.values);
  return before.kind !== "enum" || before.values.some((value) => !kept.has(value));
}

/** A column that is not known may be anything, so the worst is assumed. */
function alterationEffect(
  { change }: AlterColumn,
  before: ExpectedColumn | undefined,
  dialect: Dialect,
): Breakage["effect"] | undefined {
  if (change.type !== undefined) {
    if (before === undefined || !dialect.isLengthening(before.type, dialect.columnType(change.type))) return "retypes";
    if (dropsValues(before.declared, change.type)) return "retypes";
  }
  if (change.nullable === false && before?.nullable !== false) return "requires";
  const refilled = (change.default ?? change.identity) !== undefined;
  return removesFilling(change) && !refilled && before?.filled !== false ? "drops-default" : undefined;
}

function effectOnOld(
  { operation }: ActionStep,
  lineage: Lineage,
  known: SchemaFold,
  dialect: Dialect,
): Breakage["effect"] | undefined {
  const isOld = (name: ObjectName): boolean => lineage.origin(name) !== undefined;
  switch (operation.kind) {
    case "dropSchema":
      return "drops";
    case "dropSequence":
      return isOld(operation.sequence) ? "drops" : undefined;
    case "dropView":
      return isOld(operation.view) ? "drops" : undefined;
    case "dropTable":
      return isOld(operation.table) ? "drops" : undefined;
    case "renameTable":
    case "moveTable":
      return isOld(operation.table) ? "renames" : undefined;
    case "addConstraint": {
      const { table } = operation;
      const tightens = (name: string): boolean => {
        const before = known.column(table, name);
        return before?.nullable !== false && !(before?.filled && lineage.columnOrigin(table, name) === undefined);
      };
      return isOld(table) && primaryKeyColumns(operation).some(tightens) ? "requires" : undefined;
    }
    case "dropColumn":
    case "renameColumn":
    case "alterColumn":
      if (lineage.columnOrigin(operation.table, operation.column) === undefined) return undefined;
      if (operation.kind !== "alterColumn") return operation.kind === "dropColumn" ? "drops" : "renames";
      return alterationEffect(operation, known.column(operation.table, operation.column), dialect);
    default:
      return undefined;
  }
}

/** Whether judging these steps needs to know the columns as they were before. */
export function altersColumns(steps: readonly Step[]): boolean {
  return steps.some(({ operation }) => operation.kind === "alterColumn" || primaryKeyColumns(operation).length > 0);
}

/** The steps that break running code. `known` holds the columns before them, and is moved past them. */
export function breakages(steps: readonly Step[], known: SchemaFold, dialect: Dialect): Breakage[] {
  const lineage = new Lineage();
  const found: Breakage[] = [];
  // A new column of an old table is judged by how the migration leaves it.
  const required = new Map<KnownColumn | undefined, ActionStep>();
  for (const step of steps) {
    if (step.kind === "branch") continue;
    const { operation } = step;
    const effect = effectOnOld(step, lineage, known, dialect);
    if (effect !== undefined) found.push({ step, effect });
    const before =
      operation.kind === "alterColumn" || operation.kind === "dropColumn"
        ? known.column(operation.table, operation.column)
        : undefined;
    // What may never run cannot mend what is sure to.
    const staysRequired = step.conditional && required.get(before)?.conditional === false;
    const wasRequired = !staysRequired && required.delete(before);
    known.follow(operation, step.conditional);
    lineage.follow(operation, step.conditional);
    if (staysRequired || (operation.kind !== "addColumn" && operation.kind !== "alterColumn")) continue;
    const name = operation.kind === "addColumn" ? operation.column.name : operation.column;
    const isNew =
      wasRequired || operation.kind === "addColumn" || lineage.columnOrigin(operation.table, name) === undefined;
    const column = known.column(operation.table, name);
    if (isNew && lineage.origin(operation.table) !== undefined && column?.nullable === false && !column.filled) {
      required.set(column, step);
    }
  }
  return [...found, ...[...required.values()].map((step): Breakage => ({ step, effect: "requires" }))];
}

function columnsDefinedBy({ operation }: ActionStep): string[] {
  const key = (table: ObjectName, column: string): string => `${nameKey(table)}\0${column}`;
  if (operation.kind === "addColumn") return [key(operation.table, operation.column.name)];
  if (operation.kind === "alterColumn") return [key(operation.table, operation.column)];
  if (operation.kind !== "addConstraint") return [];
  return primaryKeyColumns(operation).map((column) => key(operation.table, column));
}

/**
 * The steps that may break running code if they run. `breakages` supposes that every step does, so where it blames a
 * conditional one for a column's definition, any other step that defines that column may be the one.
 */
export function suspectSteps(steps: readonly Step[], known: SchemaFold, dialect: Dialect): ActionStep[] {
  const blamed = new Set(breakages(steps, known, dialect).map(({ step }) => step));
  const inDoubt = new Set([...blamed].filter(({ conditional }) => conditional).flatMap(columnsDefinedBy));
  return steps
    .filter((step) => step.kind === "action")
    .filter((step) => blamed.has(step) || (inDoubt.size > 0 && columnsDefinedBy(step).some((key) => inDoubt.has(key))));
}
