const EXTENSION = /(?:\.[cm]?[jt]s|(?:\.up|\.down)?\.sql)$/i;
const NUMBER = /^v?(\d+)(?:$|[^\d.]|\.\D)/i;
/** Umzug's prefixes: `2024.01.05T10.30.00.name` and `2024.01.05.name`. */
const UMZUG_TIME = /^\d{4}\.\d\d\.\d\d(?:T\d\d\.\d\d\.\d\d(?=$|[._-])|(?=\.\D))/;
const TIMESTAMP_LENGTH = "YYYYMMDDHHmmss".length;
const NUMBERED = /^v?\d/i;
/** Hidden files and editors' locks, and the declarations and tests that sit beside migrations under their numbers. */
const COMPANION = /^(?:\.|~\$)|\.(?:d|test|spec)\.[cm]?[jt]sx?$/i;
/** A version with several parts, such as a date, of which only the first would count. */
const SPLIT_NUMBER = /^(?:\d+[-.]\d+[-._T]|v\d+[_.]\d+[._]|(?:19|20)\d\d_\d\d_\d\d)/i;
const UNRUNNABLE = /^[^.]*$|\.(?:[jt]sx|(?:lit)?coffee|iced|(?:[cm]?[jt]s|sql)\.txt)$/i;
const DIRECTED_SQL = /\.(?:up|down)\.sql$/i;

export const SOURCE_FILE: RegExp = /\.[cm]?[jt]s$/i;
export const UNNUMBERED = "it has no number. Name it like 0001_name.ts, or move it out of the folder";

export interface MigrationFileName {
  readonly version: bigint;
  /** The number as it is written, with its padding. */
  readonly digits: string;
  /** The migration's name: the file's, without `.ts`, `.sql`, `.up.sql` and the like. */
  readonly name: string;
  readonly kind: "module" | "sql" | "sqlDown";
}

export function isCompanion(fileName: string): boolean {
  return COMPANION.test(fileName);
}

export function withoutExtension(fileName: string): string {
  return fileName.replace(EXTENSION, "");
}

/** The number that a migration's name begins with. */
export function digitsOf(name: string): string | undefined {
  const time = UMZUG_TIME.exec(name)?.[0];
  if (time !== undefined) return time.replace(/\D/g, "").padEnd(TIMESTAMP_LENGTH, "0");
  return SPLIT_NUMBER.test(`${name}.`) ? undefined : NUMBER.exec(name)?.[1];
}

/** Reads `0001_create_orders.ts`, and also `V3_x.sql`, `3-x.down.sql` and `2024.01.05T10.30.00.x.js`. */
export function parseMigrationFileName(fileName: string): MigrationFileName | undefined {
  const name = withoutExtension(fileName);
  const digits = name === fileName || isCompanion(fileName) ? undefined : digitsOf(name);
  if (digits === undefined) return undefined;
  const kind = SOURCE_FILE.test(fileName) ? "module" : /\.down\.sql$/i.test(fileName) ? "sqlDown" : "sql";
  return { version: BigInt(digits), digits, name, kind };
}

/** Why a file that did not parse, but is named like a migration, cannot be run. */
export function whyUnrunnable(fileName: string): string | undefined {
  if (parseMigrationFileName(fileName.trim().replace(/[\s.]+$/, "")) !== undefined)
    return "its name has a space before it, or a space or a dot after it. Rename it";
  if (!NUMBERED.test(fileName)) return DIRECTED_SQL.test(fileName) ? UNNUMBERED : undefined;
  if (EXTENSION.test(fileName)) return "its version is not one number. Name it like 0001_name.ts or 20240105_name.ts";
  if (!UNRUNNABLE.test(fileName)) return undefined;
  return "its name does not end in .ts, .js, .mts, .mjs, .cts, .cjs or .sql. Rename it";
}
