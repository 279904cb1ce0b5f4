import { foreignType, isLongerForm, limitedPrecision, sizedType, unsupported } from "@fluens/migrations/provider";
import type { ColumnType, SimpleTypeKind, SizedType, StringType } from "@fluens/migrations/provider";
import { conventions } from "./conventions";

const MAX_STRING_LENGTH = 10_485_760;
const MAX_DECIMAL_PRECISION = 1000;
export const MAX_TIME_PRECISION = 6;

export const TIMESTAMPTZ = "timestamp with time zone";

/** SQL that holds where a timestamp gains a time zone without changing. */
export const IN_UTC = "current_setting('TimeZone') ~ '^(Etc/)?(UTC|GMT)$'";

const SIMPLE_TYPES: Record<SimpleTypeKind, string> = {
  boolean: "boolean",
  byte: "smallint",
  int16: "smallint",
  int32: "integer",
  int64: "bigint",
  currency: "money",
  float: "real",
  double: "double precision",
  guid: "uuid",
  date: "date",
  time: "time without time zone",
  dateTime: "timestamp without time zone",
  dateTime2: "timestamp without time zone",
  xml: "xml",
  json: "jsonb",
};

function stringType({ length, fixed }: StringType): string {
  if (length !== undefined && length <= MAX_STRING_LENGTH) return `character${fixed ? "" : " varying"}(${length})`;
  if (!fixed) return "text";
  throw unsupported("PostgreSQL", `fixed-length strings over ${MAX_STRING_LENGTH} characters`, "Use asString().");
}

/** The type as `format_type` spells it. */
export function columnType(type: ColumnType): string {
  switch (type.kind) {
    case "string":
      return stringType(type);
    case "enum":
      return "text";
    case "binary":
      return "bytea";
    case "decimal":
      return `numeric(${limitedPrecision("PostgreSQL", "decimals", type.precision, MAX_DECIMAL_PRECISION)},${type.scale})`;
    case "dateTimeOffset":
      if (type.precision === undefined) return TIMESTAMPTZ;
      return `timestamp(${limitedPrecision("PostgreSQL", "timestamps", type.precision, MAX_TIME_PRECISION)}) with time zone`;
    case "custom":
      return type.sql;
    case "provider":
      if (type.provider === conventions.provider) return type.name === "timestamptz" ? TIMESTAMPTZ : type.name;
      throw foreignType("PostgreSQL", type);
    default:
      return SIMPLE_TYPES[type.kind];
  }
}

/** Types that a client cannot tell apart, as sizes of one type. A bigint reaches JavaScript as a string, so it is not here. */
const FAMILIES = new Map<string, Partial<SizedType>>([
  ["text", { base: "character varying" }],
  ["varchar", { base: "character varying" }],
  ["decimal", { base: "numeric" }],
  ["smallint", { base: "integer", size: 2 }],
]);

export function isLengthening(from: string, to: string): boolean {
  return isLongerForm(sizedType(from, FAMILIES), sizedType(to, FAMILIES));
}
