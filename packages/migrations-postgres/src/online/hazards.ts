import { expressionSql, isSqlExpression } from "@fluens/migrations/provider";
import type {
  AddColumn,
  AlterColumn,
  DeleteRows,
  GeneratedOperation,
  Hazard,
  UpdateRows,
  Value,
} from "@fluens/migrations/provider";
import { syntax } from "../quoting";
import { SERIAL_TYPES } from "../serial";
import { columnType } from "../types";
import { canonical, effectOfRetyping } from "./type-changes";

export const MAX_CHANGED_ROWS = 10_000;

/** What is known beyond the operation. The code alone tells at most the old type. */
export interface Facts {
  readonly oldType?: string | undefined;
  readonly oldCollation?: string | undefined;
  readonly inUtc?: boolean;
  /** An index or a foreign key that has the column. */
  readonly keyed?: string | undefined;
  /** An index on it that PostgreSQL rebuilds at any change of type: partial, partitioned or on an expression. */
  readonly fragileIndex?: string | undefined;
  /** A volatile function that the default calls. */
  readonly volatile?: string | undefined;
  readonly isCheckedDomain?: boolean;
  /** How many rows match, counted to just past the limit. `unknown` where only the table's could be counted. */
  readonly rows?: "few" | "many" | "unknown";
}

const VOLATILE =
  /^(?:gen_random_\w+|random(?:_normal)?|clock_timestamp|timeofday|nextval|uuidv[47]|uuid_generate_v(?:1|1mc|4))$/;
const LITERALS_AND_CALLS = /\b[eE]'(?:[^'\\]|\\[^]|'')*'|'[^']*'|--.*|("[^"]+"|[\p{L}_][\p{L}\d_$]*)(\s*\()?/gu;

/** The names that stand before a parenthesis: functions, and some keywords and types. */
export function calledNames(value: Value | undefined): string[] {
  if (!isSqlExpression(value)) return [];
  return [...expressionSql(syntax, value).matchAll(LITERALS_AND_CALLS)].flatMap(([, name, parenthesis]) => {
    if (name === undefined || parenthesis === undefined) return [];
    return name.startsWith('"') ? name.slice(1, -1) : name.toLowerCase();
  });
}

const REWRITES = "rewrites the table, and blocks reads and writes until it is done.";

function quoted(name: string): string {
  return JSON.stringify(name);
}

function backfill({ table }: Pick<AddColumn, "table">): string {
  return `this.backfill(name).onTable(${quoted(table.name)}).once().set({…})`;
}

function rebuild({ table }: Pick<AddColumn, "table">): string {
  return `this.rebuild(name).onTable(${quoted(table.name)}).reshape(…)`;
}

function addHazard(operation: AddColumn, facts: Facts): Hazard | undefined {
  const { identity, computed, type, default: value } = operation.column;
  const rewriting = (what: string): Hazard => ({
    reason: `${what} ${REWRITES}`,
    remedy: `Add it with ${rebuild(operation)}.`,
  });
  if (identity || SERIAL_TYPES.has(columnType(type).toLowerCase())) return rewriting("A new identity column");
  if (computed?.stored) return rewriting("A new stored computed column");
  if (facts.isCheckedDomain) return rewriting("A new column of a domain with constraints");
  if (operation.existingRows !== undefined) return undefined;
  const volatile = facts.volatile ?? calledNames(value).find((name) => VOLATILE.test(name));
  if (volatile === undefined) return undefined;
  return {
    reason: `A default that calls ${volatile}() differs for each row, so it ${REWRITES}`,
    remedy: `Give the same expression to .setExistingRowsTo(…), which fills in batches, or add the column without its default, set that, and use ${backfill(operation)}.`,
  };
}

function alterHazard(operation: AlterColumn, facts: Facts): Hazard | undefined {
  const { type, using } = operation.change;
  if (type === undefined) return undefined;
  const { oldType } = facts;
  const newType = columnType(type);
  const remedy = `Change it with ${rebuild(operation)}, or add a new column and fill it with ${backfill(operation)}.`;
  if (using) return { reason: `A conversion with using() ${REWRITES}`, remedy };
  if (oldType === undefined) {
    return { reason: `Unless it only lengthens the type, changing to ${newType} ${REWRITES}`, remedy };
  }
  const change = `Changing ${oldType} to ${newType}`;
  const effect = effectOfRetyping(oldType, newType, facts.inUtc ?? false);
  if (effect === "rewrite") {
    const widens = canonical(newType).base === "bigint" && ["integer", "smallint"].includes(canonical(oldType).base);
    const convert = `Use this.convertToBigint(${quoted(operation.table.name)}, ${quoted(operation.column)}).`;
    const zone =
      effectOfRetyping(oldType, newType, true) === "rewrite" ? "" : ", unless the session's time zone is UTC,";
    return { reason: `${change}${zone} ${REWRITES}`, remedy: widens ? convert : remedy };
  }
  const collation = type.kind === "string" ? type.collation : undefined;
  if (oldType === newType && collation === undefined) return undefined;
  const reorders = effect === "reindex" || (collation !== undefined && collation !== facts.oldCollation);
  const rebuilt = facts.fragileIndex ?? (reorders ? facts.keyed : undefined);
  if (rebuilt === undefined) return undefined;
  return {
    reason: `${change} builds ${quoted(rebuilt)} again, and blocks reads and writes until it is done.`,
    remedy: `Drop that in an earlier migration and create it again afterwards, or use ${rebuild(operation)}.`,
  };
}

function rowsHazard(operation: UpdateRows | DeleteRows, { rows }: Facts): Hazard | undefined {
  const { where } = operation;
  // By the code alone, rows that are picked by their values are taken to be few.
  const isPicked =
    where.kind === "match" && where.rows.every((row) => Object.values(row).some((value) => value !== null));
  if (rows === "few" || (rows === undefined && isPicked)) return undefined;
  const limit = MAX_CHANGED_ROWS.toLocaleString("en-US");
  const unknown = rows === "unknown" ? " They cannot be counted before the earlier steps have run." : "";
  return {
    reason: `It ${rows === "many" ? "changes" : "may change"} more than ${limit} rows, and blocks writes to them until it commits.${unknown}`,
    remedy:
      operation.kind === "updateRows"
        ? `Use ${backfill(operation)}.`
        : `Delete fewer at a time, in a code step of a migration with static transaction = false.`,
  };
}

export function hazardOf(operation: GeneratedOperation, facts: Facts): Hazard | undefined {
  if (operation.kind === "addColumn") return addHazard(operation, facts);
  if (operation.kind === "alterColumn") return alterHazard(operation, facts);
  return operation.kind === "updateRows" || operation.kind === "deleteRows" ? rowsHazard(operation, facts) : undefined;
}
