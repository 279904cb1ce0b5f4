import { messageOf } from "../errors";
import type { ColumnChange, ExistenceTarget } from "../operations/definitions";
import { describeOperation } from "../operations/describe";
import type { GeneratedOperation } from "../operations/operation";
import { isGenerated, type ActionStep, type Step } from "../planning/plan";
import { StatementError } from "../provider/statement-error";
import type { Database } from "./database";

/** More lines than this for one alteration are Fluens's own procedure, which tells a user nothing. */
const MAX_ALTERATION_LINES = 6;

function remedyForRows(operation: GeneratedOperation, reason: string): string | undefined {
  if (operation.kind !== "addColumn" && operation.kind !== "alterColumn") return undefined;
  const stated: Pick<ColumnChange, "type"> = operation.kind === "addColumn" ? operation.column : operation.change;
  if (stated.type?.kind === "enum" && /_enum\b/.test(reason)) {
    return "Some rows hold a value that the list lacks. Keep that value, or change those rows first with this.update.";
  }
  if (!/\bnulls?\b/i.test(reason)) return undefined;
  if (operation.existingRows !== undefined) return "The value of setExistingRowsTo(…) must not be NULL for any row.";
  if (operation.kind === "alterColumn") {
    return operation.change.nullable === false ? "Fill the rows that hold NULL with .setExistingRowsTo(…)." : undefined;
  }
  const { nullable, default: value, computed } = operation.column;
  if (nullable || value !== undefined || computed) return undefined;
  return "A new column is NOT NULL, and the table has rows. Add .nullable(), .withDefaultValue(…) or .setExistingRowsTo(…).";
}

/** The catalog is as it was before the transaction, so what other steps make is left alone. */
async function remedyForNew(
  database: Database,
  operation: GeneratedOperation,
  earlier: readonly Step[],
): Promise<string | undefined> {
  if (operation.kind !== "createTable") return undefined;
  const { schema, name } = operation.table;
  const exists = (target: ExistenceTarget): Promise<boolean> => database.holds(database.dialect.exists(target));
  if (earlier.some((step) => !isGenerated(step))) return undefined;
  const makesSchema = earlier.some((step) => step.operation.kind === "createSchema");
  if (schema !== undefined && !makesSchema && !(await exists({ schema }))) {
    return `Create the schema first: this.create.schema(${JSON.stringify(schema)}).`;
  }
  const freesName = earlier.some((step) => /^(drop|rename|move)Table$/.test(step.operation.kind));
  if (freesName || (await database.readHistory()).rows.size > 0) return undefined;
  if (!(await exists({ schema, table: name }))) return undefined;
  return "This database has that table, but no history. To record what it already has, run `fluens baseline VERSION`.";
}

/** Why a step failed: the database's words, then the operation and, where it can be told, the remedy. */
export async function diagnose(
  database: Database,
  error: unknown,
  step: ActionStep | undefined,
  steps: readonly Step[],
): Promise<string> {
  const message = messageOf(error);
  if (!(error instanceof StatementError) || step === undefined || !isGenerated(step)) return message;
  const { operation } = step;
  const [reason = ""] = message.split("\nStatement: ");
  const isProcedure =
    !/^(createTable|createView|.*Rows)$/.test(operation.kind) &&
    error.statement.split("\n").length > MAX_ALTERATION_LINES;
  const earlier = steps.slice(0, steps.indexOf(step));
  const remedy =
    remedyForRows(operation, reason) ?? (await remedyForNew(database, operation, earlier).catch(() => undefined));
  const shown = isProcedure ? message.replace(`\nStatement: ${error.statement}`, "") : message;
  return [shown, `Operation: ${describeOperation(operation)}`, ...(remedy === undefined ? [] : [remedy])].join("\n");
}
