import type { ColumnModel, KeyOperators, Session } from "@fluens/migrations/provider";
import { identifier } from "../quoting";

/** No setting changes how these are written. */
const PLAIN = /^(smallint|integer|bigint|text|uuid|citext|boolean|(numeric|character|character varying)(\([\d,]+\))?)$/;

/** The server's default, under which a float is written with every digit that it needs. It lasts for the transaction. */
const EXACT_FLOATS = "(SELECT set_config('extra_float_digits', '1', true))";

/** What decides how the parts of an array, a range or a row are written. */
const STYLES = Object.entries({ DateStyle: "ISO", IntervalStyle: "iso_8601", TimeZone: "UTC", bytea_output: "hex" });

/** JSON has dates in ISO 8601, whatever DateStyle is. */
const iso = (value: string): string => `(to_json(${value}) #>> '{}')`;

/** The zone goes after the time of day, which infinity has none of, and before "BC". */
function utcText(value: string): string {
  return `regexp_replace(${iso(`${value} AT TIME ZONE 'UTC'`)}, '(?<=[0-9])(?= BC$|$)', 'Z')`;
}

function intervalText(value: string): string {
  const fields = ["year", "month", "day", "hour", "minute", "second"].map((unit) => `extract(${unit} FROM ${value})`);
  return `format('P%sY%sM%sDT%sH%sM%sS', ${fields.join(", ")})`;
}

/** The elements are evaluated in order, so the user's own expressions keep the session's styles. */
function nestedText(value: string): string {
  const steps = [
    ...STYLES.map(([name, style]) => `set_config('${name}', '${style}', true)`),
    `${value}::text`,
    ...STYLES.map(([name], index) => `set_config('${name}', fluens_style_${index}, true)`),
  ];
  const own = STYLES.map(([name], index) => `current_setting('${name}') AS fluens_style_${index}`);
  return `(SELECT (ARRAY[${steps.join(", ")}])[${STYLES.length + 1}] FROM (SELECT ${own.join(", ")} OFFSET 0) AS fluens_styles)`;
}

/** SQL for a column's value as text that every session reads as the same value. */
export function keyText({ name, type }: ColumnModel): string {
  const column = identifier(name);
  if (PLAIN.test(type)) return `${column}::text`;
  // The type may be a domain, so the server chooses: COALESCE gives the type beneath. Every branch must suit any type.
  return `CASE pg_typeof(COALESCE(${column}, NULL))
    WHEN 'timestamptz'::regtype THEN ${utcText(`${iso(column)}::timestamptz`)}
    WHEN 'timestamp'::regtype THEN ${iso(column)}
    WHEN 'date'::regtype THEN ${iso(column)}
    WHEN 'interval'::regtype THEN ${intervalText(`${column}::text::interval`)}
    WHEN 'bytea'::regtype THEN chr(92) || 'x' || encode(${column}::text::bytea, 'hex')
    ELSE CASE WHEN ${EXACT_FLOATS} IS NULL THEN NULL
      WHEN ascii(${column}::text) IN (ascii('{'), ascii('['), ascii('(')) THEN ${nestedText(column)}
      ELSE ${column}::text END END`;
}

/**
 * ORDER BY follows a type's own operators wherever they are, but `>` is looked for on the search_path. A citext whose
 * schema is not on it would be compared as text.
 */
export async function keyOperators(session: Session, key: readonly ColumnModel[]): Promise<KeyOperators> {
  if (key.every(({ type }) => type !== "citext" && PLAIN.test(type))) return [];
  const schemas = key.map(
    ({ type }, index) => `(SELECT oprnamespace::regnamespace FROM pg_opclass
      JOIN pg_am ON pg_am.oid = opcmethod AND amname = 'btree'
      JOIN pg_amop ON (amopfamily, amoplefttype, amoprighttype, amopstrategy) = (opcfamily, opcintype, opcintype, 1)
      JOIN pg_operator ON pg_operator.oid = amopopr AND NOT pg_operator_is_visible(amopopr)
      WHERE opcdefault AND opcintype = pg_typeof(CASE WHEN false THEN NULL::${type} END)) AS "${index}"`,
  );
  const [row] = await session.query(`SELECT ${schemas.join(", ")}`);
  return key.map((_column, index) => {
    const schema = row?.[index];
    return schema ? (operator): string => `OPERATOR(${schema}.${operator})` : undefined;
  });
}
