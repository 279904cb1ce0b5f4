import { FluensError, unsupported } from "@fluens/migrations/provider";
import type { ObjectName, Scalar, SqlSyntax, SystemMethod } from "@fluens/migrations/provider";
import { isDate } from "node:util/types";

export const MAX_NAME_BYTES = 63;

const LONE_SURROGATE = /\p{Surrogate}/u;
/** What could end a comment or a dollar quote around a literal, or depends on `standard_conforming_strings`. */
const NEEDS_ESCAPE = /[\\$\r\n]|\*(?=\/)|(?<=\/)\*/g;
const ESCAPES: Record<string, string> = { "\\": "\\\\", $: "\\x24", "\r": "\\r", "\n": "\\n", "*": "\\x2a" };

const MILLISECONDS_IN_HEX = "lpad(to_hex(floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint), 12, '0')";
const SYSTEM_METHODS: Record<SystemMethod, string> = {
  newGuid: "gen_random_uuid()",
  // A version 7 UUID. uuidv7() itself needs PostgreSQL 18.
  newSequentialId: `overlay(replace(gen_random_uuid()::text, '-', '') PLACING ${MILLISECONDS_IN_HEX} || '7' FROM 1)::uuid`,
  currentDateTime: "now()",
  currentUtcDateTime: "(now() AT TIME ZONE 'UTC')",
  currentDateTimeOffset: "now()",
  currentUser: "CURRENT_USER",
};

function storable(text: string): string {
  if (text.includes("\0")) {
    throw unsupported("PostgreSQL", "the NUL character in text", "Remove it, or store the value as bytes.");
  }
  if (LONE_SURROGATE.test(text)) {
    throw unsupported("PostgreSQL", "half of a surrogate pair in text", "Remove it, or store the value as bytes.");
  }
  return text;
}

export function identifier(name: string): string {
  if (Buffer.byteLength(name) > MAX_NAME_BYTES) {
    throw unsupported("PostgreSQL", `names over ${MAX_NAME_BYTES} bytes`, `Shorten "${name}".`);
  }
  return `"${storable(name).replaceAll('"', '""')}"`;
}

export function objectName({ schema, name }: ObjectName): string {
  return schema === undefined ? identifier(name) : `${identifier(schema)}.${identifier(name)}`;
}

export function textLiteral(text: string): string {
  const plain = storable(text).replaceAll("'", "''");
  const escaped = plain.replace(NEEDS_ESCAPE, (character) => ESCAPES[character] ?? character);
  return escaped === plain ? `'${plain}'` : `E'${escaped}'`;
}

function dateText(date: Date): string {
  const year = date.getUTCFullYear();
  if (Number.isNaN(year)) throw new FluensError("invalid-migration", "A value is an invalid Date. Give a valid one.");
  const afterYear = date.toISOString().replace(/^[+-]?\d+/, "");
  // JavaScript's year 0 is 1 BC.
  return `${String(year > 0 ? year : 1 - year).padStart(4, "0")}${afterYear}${year > 0 ? "" : " BC"}`;
}

/** The value as the input function of a PostgreSQL type reads it. */
export function inputText(value: NonNullable<Scalar>): string {
  if (typeof value !== "object") return Object.is(value, -0) ? "-0" : String(value);
  return isDate(value) ? dateText(value) : `\\x${Buffer.from(value).toString("hex")}`;
}

function literal(value: Scalar): string {
  if (value === null) return "NULL";
  const text = inputText(value);
  if (typeof value === "boolean") return text.toUpperCase();
  if (typeof value === "bigint" || (Number.isFinite(value) && text !== "-0")) return text;
  return typeof value === "object" && !isDate(value) ? `${textLiteral(text)}::bytea` : textLiteral(text);
}

/** The oid of a relation, found as a statement that names it would find it. */
export function regclass(name: ObjectName): string {
  return `${textLiteral(objectName(name))}::regclass`;
}

export const syntax: SqlSyntax = { identifier, objectName, literal, system: (method) => SYSTEM_METHODS[method] };
