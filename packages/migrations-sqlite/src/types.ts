import { foreignType, isLongerForm, sizedType } from "@fluens/migrations/provider";
import type { ColumnType, SimpleTypeKind, SizedType } from "@fluens/migrations/provider";
import { conventions } from "./conventions";

/** A float gives back every decimal of this many digits. */
export const EXACT_DIGITS = 15;

// SQLite turns text that looks like a number into one, unless the type's name holds TEXT or CHAR.
const SIMPLE_TYPES: Record<SimpleTypeKind, string> = {
  boolean: "BOOLEAN",
  byte: "TINYINT",
  int16: "SMALLINT",
  // A key of type INTEGER would number itself.
  int32: "INT",
  int64: "BIGINT",
  currency: "MONEY TEXT",
  float: "FLOAT",
  double: "DOUBLE",
  guid: "UUID TEXT",
  date: "DATE TEXT",
  time: "TIME TEXT",
  dateTime: "DATETIME TEXT",
  dateTime2: "DATETIME TEXT",
  xml: "XML TEXT",
  json: conventions.jsonColumnType,
};

export function columnType(type: ColumnType): string {
  switch (type.kind) {
    case "string":
      return type.length === undefined ? "TEXT" : `${type.fixed ? "CHAR" : "VARCHAR"}(${type.length})`;
    case "enum":
      return "TEXT";
    case "binary":
      return type.length === undefined ? "BLOB" : `BLOB(${type.length})`;
    case "decimal":
      return `DECIMAL${type.precision > EXACT_DIGITS ? " TEXT" : ""}(${type.precision},${type.scale})`;
    case "dateTimeOffset":
      return `DATETIMEOFFSET TEXT${type.precision === undefined ? "" : `(${type.precision})`}`;
    case "custom":
      return type.sql;
    case "provider":
      throw foreignType("SQLite", type);
    default:
      return SIMPLE_TYPES[type.kind];
  }
}

/** The type of a STRICT table that stores values as `type` does in any other. */
export function strictType(type: string): string {
  if (/int|bool/i.test(type)) return "INT";
  if (/char|clob|text/i.test(type)) return "TEXT";
  if (/blob/i.test(type)) return "BLOB";
  return /real|floa|doub|decimal|numeric/i.test(type) ? "REAL" : type;
}

/** Types that a client cannot tell apart, as sizes of one type. */
const FAMILIES = new Map<string, Partial<SizedType>>([
  ["text", { base: "varchar" }],
  ["tinyint", { base: "integer", size: 1 }],
  ["smallint", { base: "integer", size: 2 }],
  ["int", { base: "integer", size: 4 }],
  ["bigint", { base: "integer" }],
]);

export function isLengthening(from: string, to: string): boolean {
  return isLongerForm(sizedType(from, FAMILIES), sizedType(to, FAMILIES));
}
