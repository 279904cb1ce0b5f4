import { foreignType, isLongerForm, limitedPrecision, sizedType, unsupported } from "@fluens/migrations/provider";
import type { ColumnType, SimpleTypeKind, SizedType, StringType } from "@fluens/migrations/provider";
import { conventions } from "./conventions";

const MAX_BYTES = 8000;
const MAX_DECIMAL_PRECISION = 38;
const MAX_TIME_PRECISION = 7;
/** One length for every enum, so that a new value rewrites nothing. It fits an index key. */
const ENUM_LENGTH = 255;

export const TEXT_TYPES: readonly string[] = ["char", "varchar", "text", "nchar", "nvarchar", "ntext"];

const SIMPLE_TYPES: Record<SimpleTypeKind, string> = {
  boolean: "bit",
  byte: "tinyint",
  int16: "smallint",
  int32: "int",
  int64: "bigint",
  currency: "money",
  float: "real",
  double: "float",
  guid: "uniqueidentifier",
  date: "date",
  time: "time",
  // `datetime` would round to a 300th of a second.
  dateTime: "datetime2",
  dateTime2: "datetime2",
  xml: "xml",
  json: conventions.jsonColumnType,
};

function stringType({ length = Infinity, fixed, ansi }: StringType): string {
  const limit = ansi ? MAX_BYTES : MAX_BYTES / 2;
  const base = `${ansi ? "" : "n"}${fixed ? "char" : "varchar"}`;
  if (length <= limit) return `${base}(${length})`;
  if (!fixed) return `${base}(max)`;
  throw unsupported("SQL Server", `fixed-length strings over ${limit} characters`, "Use asString().");
}

function enumType(values: readonly string[]): string {
  if (values.every(({ length }) => length <= ENUM_LENGTH)) return `nvarchar(${ENUM_LENGTH})`;
  throw unsupported("SQL Server", `enum values over ${ENUM_LENGTH} characters`, "Shorten them, or use asString().");
}

/** The type as `TYPE_OF_COLUMN` spells it. */
export function columnType(type: ColumnType): string {
  switch (type.kind) {
    case "string":
      return stringType(type);
    case "enum":
      return enumType(type.values);
    case "binary":
      return `varbinary(${type.length !== undefined && type.length <= MAX_BYTES ? type.length : "max"})`;
    case "decimal":
      return `decimal(${limitedPrecision("SQL Server", "decimals", type.precision, MAX_DECIMAL_PRECISION)},${type.scale})`;
    case "dateTimeOffset": {
      const precision = limitedPrecision(
        "SQL Server",
        "timestamps",
        type.precision ?? MAX_TIME_PRECISION,
        MAX_TIME_PRECISION,
      );
      return precision === MAX_TIME_PRECISION ? "datetimeoffset" : `datetimeoffset(${precision})`;
    }
    case "custom":
      return type.sql;
    case "provider":
      if (type.provider === conventions.provider) return type.name;
      throw foreignType("SQL Server", type);
    default:
      return SIMPLE_TYPES[type.kind];
  }
}

function typeOfColumn(id: "user_type_id" | "system_type_id"): string {
  return `(SELECT CASE
    WHEN y.is_user_defined = 1 THEN QUOTENAME(SCHEMA_NAME(y.schema_id)) + N'.' + QUOTENAME(y.name)
    WHEN y.name IN (N'varchar', N'nvarchar', N'varbinary') AND c.max_length = -1 THEN y.name + N'(max)'
    WHEN y.name IN (N'char', N'varchar', N'binary', N'varbinary') THEN CONCAT(y.name, N'(', c.max_length, N')')
    WHEN y.name IN (N'nchar', N'nvarchar') THEN CONCAT(y.name, N'(', c.max_length / 2, N')')
    WHEN y.name IN (N'decimal', N'numeric') THEN CONCAT(y.name, N'(', c.precision, N',', c.scale, N')')
    WHEN y.name IN (N'time', N'datetime2', N'datetimeoffset') AND c.scale < ${MAX_TIME_PRECISION} THEN CONCAT(y.name, N'(', c.scale, N')')
    ELSE y.name END
  FROM sys.types AS y WHERE y.user_type_id = c.${id})`;
}

/** SQL that spells the type of the `sys.columns` row `c`. */
export const TYPE_OF_COLUMN: string = typeOfColumn("user_type_id");

/** The same for CAST, which takes an alias type only by what it stands for. It is NULL for a CLR type. */
export const CAST_TYPE_OF_COLUMN: string = typeOfColumn("system_type_id");

/** SQL for the collation of the `sys.columns` row `c`, where it is not the database's. */
export const COLLATION_OF_COLUMN =
  "NULLIF(c.collation_name, CAST(DATABASEPROPERTYEX(DB_NAME(), N'Collation') AS sysname))";

export const KEY_REMEDY = "Give the column a length, as in asString(200). A clustered key holds 450 characters.";

export function canBeKey(type: string): boolean {
  return !/\(\s*max\s*\)|^\s*(n?text|image|xml)\b/i.test(type);
}

/** Types that a client cannot tell apart, as sizes of one type. A bigint reaches JavaScript as a string, so it is not here. */
const FAMILIES = new Map<string, Partial<SizedType>>([
  ["numeric", { base: "decimal" }],
  ["tinyint", { base: "int", size: 1 }],
  ["smallint", { base: "int", size: 2 }],
]);

export function isLengthening(from: string, to: string): boolean {
  return isLongerForm(sizedType(from, FAMILIES), sizedType(to, FAMILIES));
}
