import type { Constraint } from "../operations/definitions";
import type { Lineage } from "../operations/lineage";
import type { ObjectName } from "../operations/values";
import type { Step } from "./plan";

function referencedTables(constraints: readonly Constraint[]): ObjectName[] {
  return constraints.flatMap((constraint) => (constraint.kind === "foreignKey" ? [constraint.referencedTable] : []));
}

/** The tables that a step locks, or `undefined` where only the database can tell. */
export function lockedTables({ operation }: Step): ObjectName[] | undefined {
  switch (operation.kind) {
    case "createSchema":
    case "createSequence":
      return [];
    case "createTable":
      return [operation.table, ...referencedTables(operation.constraints)];
    case "addConstraint":
      return [operation.table, ...referencedTables([operation.constraint])];
    default:
      return "table" in operation ? [operation.table] : undefined;
  }
}

/**
 * A migration's SQL, if all of it is generated and touches only tables that this run made. Nobody waits for such tables,
 * so it can travel in one message with its neighbours. `run` is moved past the steps either way.
 */
export function sqlOnNewTables(steps: readonly Step[], run: Lineage): string[] | undefined {
  const statements: string[] = [];
  const isNew = (table: ObjectName): boolean => run.origin(table) === undefined;
  let eligible = true;
  for (const step of steps) {
    if (step.kind === "branch") {
      eligible = false;
      continue;
    }
    const { operation } = step;
    // A new table is new to its own step too.
    if (operation.kind === "createTable") run.follow(operation, step.conditional);
    eligible &&= step.phases === undefined && (lockedTables(step)?.every(isNew) ?? false);
    run.follow(operation, step.conditional);
    for (const statement of step.statements) {
      const sql = typeof statement === "string" ? statement : statement.onNewTable;
      if (sql === undefined) eligible = false;
      else statements.push(sql);
    }
  }
  return eligible ? statements : undefined;
}
