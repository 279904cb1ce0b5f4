import { isMeantAsSql } from "../../dsl/column-draft";
import { FluensError } from "../../errors";
import type { ColumnType, SimpleTypeKind } from "../../operations/definitions";
import type { SystemMethod } from "../../operations/values";
import type { Dialect } from "../../provider/dialect";
import type { PulledColumn } from "../../provider/inventory";
import { sizedType } from "../../provider/sql-types";
import { stringSource, templateSource } from "../source-text";
import { bare, call, chain, expressionSource, integerSource, named } from "./calls";

/** Where two kinds make one SQL type, the first is meant. */
// prettier-ignore
const SIMPLE_KINDS: readonly SimpleTypeKind[] = [
  "boolean", "int16", "byte", "int32", "int64", "currency", "float", "double", "guid", "date", "time", "dateTime", "xml", "json",
];

const SYSTEM_METHODS: Partial<Record<ColumnType["kind"], readonly SystemMethod[]>> = {
  guid: ["newGuid", "newSequentialId"],
  dateTime: ["currentUtcDateTime", "currentDateTime"],
  dateTimeOffset: ["currentDateTimeOffset"],
};

const TEXT = /'(?:[^']|'')*'/g;
const ONE_TEXT = new RegExp(`^N?(${TEXT.source})$`);
const IN_LIST = new RegExp(`^(.+?) IN \\((${TEXT.source}(?:, ${TEXT.source})*)\\)$`, "s");

function unquoted(literal: string): string {
  return literal.slice(1, -1).replaceAll("''", "'");
}

function candidates(sqlType: string): ColumnType[] {
  const { size, scale } = sizedType(sqlType);
  const length = size >= 1 && size < Infinity ? size : undefined;
  const strings = [{}, { ansi: true }, ...(length ? [{ fixed: true }, { fixed: true, ansi: true }] : [])];
  return [
    ...strings.map((flags) => ({ kind: "string", length, ...flags }) as ColumnType),
    ...SIMPLE_KINDS.map((kind) => ({ kind })),
    { kind: "binary", length },
    { kind: "dateTimeOffset", precision: size <= 7 ? size : undefined },
    ...(length && length <= 1000 && scale >= 0 && scale <= length
      ? [{ kind: "decimal", precision: length, scale } as const]
      : []),
  ];
}

function makes(dialect: Dialect, type: ColumnType, sqlType: string): boolean {
  try {
    return dialect.columnType(type) === sqlType;
  } catch (error) {
    if (error instanceof FluensError && error.code === "unsupported") return false;
    throw error;
  }
}

/** The portable type that makes exactly this column's, or else a custom one. */
export function typeOfColumn(dialect: Dialect, { type: sql, collation }: PulledColumn): ColumnType {
  const type = candidates(sql).find((candidate) => makes(dialect, candidate, sql));
  if (collation === undefined) return type ?? { kind: "custom", sql };
  if (type?.kind === "string") return { ...type, collation };
  return { kind: "custom", sql: `${sql} COLLATE ${dialect.syntax.identifier(collation)}` };
}

/** The `asEnum` that makes this column with this check, if one does. */
export function enumOf(dialect: Dialect, column: PulledColumn, check: string): ColumnType | undefined {
  const [, subject = "", list = ""] = IN_LIST.exec(bare(check)) ?? [];
  if (column.collation !== undefined || ![column.name, dialect.syntax.identifier(column.name)].includes(subject))
    return undefined;
  const values = (list.match(TEXT) ?? []).map(unquoted);
  const type = { kind: "enum", values } as const;
  return values.length > 0 && new Set(values).size === values.length && makes(dialect, type, column.type)
    ? type
    : undefined;
}

function typeCall(type: ColumnType): string {
  switch (type.kind) {
    case "string": {
      const method = `as${type.fixed ? "FixedLength" : ""}${type.ansi ? "Ansi" : ""}String`;
      return call(method, type.length, type.collation && stringSource(type.collation));
    }
    case "binary":
      return call("asBinary", type.length);
    case "decimal":
      return call("asDecimal", type.precision, type.scale);
    case "dateTimeOffset":
      return call("asDateTimeOffset", type.precision);
    case "enum":
      return call("asEnum", `[${type.values.map(stringSource).join(", ")}]`);
    case "custom":
      return named("asCustom", type.sql);
    default:
      return call(`as${type.kind.charAt(0).toUpperCase()}${type.kind.slice(1)}`);
  }
}

/** The default as a plain value, where the DSL takes that value and spells it the same way. */
function valueSource({ syntax }: Dialect, sql: string, type: ColumnType): string | undefined {
  const flag = [true, false].find((value) => type.kind === "boolean" && syntax.literal(value) === sql.toUpperCase());
  if (flag !== undefined) return String(flag);
  const isWhole = /^-?\d{1,15}$/.test(sql);
  const isFraction = /^-?\d+\.\d+$/.test(sql) && !/^int|^byte/.test(type.kind);
  if ((isWhole || isFraction) && String(Number(sql)) === sql) return sql;
  const literal = ONE_TEXT.exec(sql)?.[1];
  if (literal === undefined) return undefined;
  const text = unquoted(literal);
  const fits =
    type.kind === "enum"
      ? type.values.includes(text)
      : type.kind !== "string" || text.length <= (type.length ?? Infinity);
  return fits && !isMeantAsSql(text, type) ? stringSource(text) : undefined;
}

export function defaultCall(dialect: Dialect, expression: string, type: ColumnType): string {
  const sql = bare(expression);
  const system = SYSTEM_METHODS[type.kind]?.find(
    (method) => bare(dialect.syntax.system(method)).toLowerCase() === sql.toLowerCase(),
  );
  if (system !== undefined) return named("withDefault", system);
  return call("withDefaultValue", valueSource(dialect, sql, type) ?? `sql${templateSource(sql)}`);
}

function identityCall({ identity, seed = 1, increment = 1 }: PulledColumn): string {
  const numbers = Object.entries({ seed, increment }).filter(([, value]) => BigInt(value) !== 1n);
  const options = numbers.map(([name, value]) => `${name}: ${integerSource(value)}`);
  if (identity === "always") options.push("always: true");
  return call("identity", options.length === 0 ? undefined : `{ ${options.join(", ")} }`);
}

/** A column's part of its table's chain. `keys` are the calls for its keys, checks and indexes. */
export function columnSource(
  dialect: Dialect,
  column: PulledColumn,
  type: ColumnType,
  keys: readonly string[],
): string {
  const { name, nullable, identity, computed, description } = column;
  return chain(
    named("withColumn", name),
    typeCall(type),
    nullable && call("nullable"),
    identity && identityCall(column),
    computed && call("computed", expressionSource(computed.expression), computed.stored ? "true" : undefined),
    column.default !== undefined && defaultCall(dialect, column.default, type),
    ...keys,
    description && named("withColumnDescription", description),
  );
}
