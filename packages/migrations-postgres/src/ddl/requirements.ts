import type { ColumnDefinition, GeneratedOperation } from "@fluens/migrations/provider";

/** Boolean SQL about the server, and what to say where it does not hold. */
export interface Requirement {
  readonly test: string;
  readonly unmet: string;
}

function since(version: number, subject: string, remedy: string): Requirement {
  return {
    test: `current_setting('server_version_num')::integer >= ${version * 10_000}`,
    unmet: `${subject} needs PostgreSQL ${version} or later. ${remedy}`,
  };
}

export function columnRequirements(columns: readonly ColumnDefinition[]): Requirement[] {
  return columns
    .filter(({ computed }) => computed !== undefined && !computed.stored)
    .map(({ name }) =>
      since(18, `The computed column "${name}" is not stored, which`, "Store it, with computed(expression, true)."),
    );
}

/** What an operation needs that only newer servers have. */
export function requirements(operation: GeneratedOperation): Requirement[] {
  if (operation.kind === "createTable") return columnRequirements(operation.columns);
  if (operation.kind === "addColumn") return columnRequirements([operation.column]);
  if (operation.kind !== "createIndex" || !operation.index.nullsNotDistinct) return [];
  const remedy = "Index an expression that replaces NULL, such as coalesce(…).";
  return [since(15, `nullsNotDistinct() on "${operation.index.name}"`, remedy)];
}
