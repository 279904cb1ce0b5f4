import { sqlExpression } from "@fluens/migrations/provider";
import type { ColumnDefinition, SqlExpression } from "@fluens/migrations/provider";
import type { ColumnDef, Constraint, Node, TypeName } from "libpg-query";
import { SERIAL_TYPES } from "../serial";
import { descendants, strings, unwrap, unwrapAll } from "./tree";

/** Stands for an expression where only its presence counts. */
export const SOME_EXPRESSION: SqlExpression = sqlExpression([]);

/** From the parser's names to those of `format_type`. A `#` marks a size that does not come last. */
const SPELLINGS = new Map([
  ...SERIAL_TYPES,
  ["int2", "smallint"],
  ["int4", "integer"],
  ["int8", "bigint"],
  ["float4", "real"],
  ["float8", "double precision"],
  ["bool", "boolean"],
  ["varchar", "character varying"],
  ["bpchar", "character"],
  ["varbit", "bit varying"],
  ["time", "time# without time zone"],
  ["timetz", "time# with time zone"],
  ["timestamp", "timestamp# without time zone"],
  ["timestamptz", "timestamp# with time zone"],
]);

function baseName(type: TypeName | undefined): string {
  return strings(type?.names)
    .join(".")
    .replace(/^pg_catalog\./, "");
}

function modifier(node: Node): string {
  const constant = unwrap(node, "A_Const");
  return constant?.sval?.sval ?? strings(unwrap(node, "ColumnRef")?.fields)[0] ?? String(constant?.ival?.ival ?? 0);
}

/** A type as `columnType` and the catalog spell it. */
export function spell(type: TypeName | undefined): string {
  const base = baseName(type);
  const modifiers = (type?.typmods ?? []).map(modifier);
  if (base === "numeric" && modifiers.length === 1) modifiers.push("0");
  const size = modifiers.length === 0 ? "" : `(${modifiers.join(",")})`;
  const [before, after = ""] = SPELLINGS.get(base)?.split("#") ?? [base];
  return `${before}${size}${after}${type?.arrayBounds === undefined ? "" : "[]"}`;
}

export function constraintOf(column: ColumnDef, kind: Constraint["contype"]): Constraint | undefined {
  return unwrapAll(column.constraints, "Constraint").find(({ contype }) => contype === kind);
}

export function isNull(expression: Node | undefined): boolean {
  return unwrap(unwrap(expression, "TypeCast")?.arg ?? expression, "A_Const")?.isnull === true;
}

/** An expression cut down to the functions that it calls, which decide whether it is volatile. */
function callsOf(expression: Node): SqlExpression {
  const names = [...descendants(expression, "FuncCall")].flatMap(({ funcname }) => strings(funcname).slice(-1));
  return sqlExpression(names.flatMap((identifier) => [{ identifier }, "() "]));
}

/** `keys` are the columns of the table's primary key. */
export function columnDefinition(column: ColumnDef, keys: readonly string[] = []): ColumnDefinition {
  const { colname: name = "", typeName } = column;
  const identity = SERIAL_TYPES.has(baseName(typeName)) || constraintOf(column, "CONSTR_IDENTITY") !== undefined;
  const stated = constraintOf(column, "CONSTR_NOTNULL") ?? constraintOf(column, "CONSTR_PRIMARY");
  const value = constraintOf(column, "CONSTR_DEFAULT")?.raw_expr;
  const generated = constraintOf(column, "CONSTR_GENERATED");
  return {
    name,
    type: { kind: "custom", sql: spell(typeName) },
    nullable: identity || stated !== undefined || keys.includes(name) ? undefined : true,
    default: value === undefined || isNull(value) ? undefined : callsOf(value),
    identity: identity ? {} : undefined,
    computed: generated && { expression: SOME_EXPRESSION, stored: generated.generated_kind === "s" || undefined },
  };
}
