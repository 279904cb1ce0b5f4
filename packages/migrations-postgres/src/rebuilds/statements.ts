import { terminateSql } from "@fluens/migrations/provider";
import type { Connection } from "../connection/connection";
import { textLiteral } from "../quoting";

/** SQL for the value of each setting. */
type Settings = Readonly<Record<string, string>>;

/** Under these the catalog spells a definition so that every session reads it alike. */
export const PORTABLE: Settings = {
  search_path: "'pg_catalog, pg_temp'",
  DateStyle: "'ISO'",
  IntervalStyle: "'postgres'",
  TimeZone: "'UTC'",
  extra_float_digits: "'3'",
  bytea_output: "'hex'",
  quote_all_identifiers: "'off'",
  jit: "'off'",
};

/** Select lists. The transaction may be a migration's, whose later statements must find the settings as they were. */
function detour(settings: Settings, purpose: string): { readonly enter: string; readonly leave: string } {
  const saved = (name: string): string => `'fluens.${purpose}_${name}'`;
  const entries = Object.entries(settings);
  const enter = entries.map(
    ([name, value]) =>
      `set_config(${saved(name)}, current_setting('${name}'), true), set_config('${name}', ${value}, true)`,
  );
  const leave = entries.map(([name]) => `set_config('${name}', current_setting(${saved(name)}), true)`);
  return { enter: enter.join(", "), leave: leave.join(", ") };
}

export function under(settings: Settings, statements: readonly string[]): string[] {
  const { enter, leave } = detour(settings, "run");
  return [`SELECT ${enter}`, ...statements, `SELECT ${leave}`];
}

/** One round trip. It resolves to the result of the last statement. */
export function runAll(connection: Connection, statements: readonly string[]): ReturnType<Connection["run"]> {
  return connection.run(statements.map(terminateSql).join("\n"));
}

/** The value of an SQL expression, by way of JSON. */
export async function read<Value>(connection: Connection, expression: string, settings = PORTABLE): Promise<Value> {
  const { enter, leave } = detour(settings, "read");
  const { rows } = await runAll(connection, [
    `SELECT ${enter}`,
    `WITH found AS MATERIALIZED (SELECT to_json(${expression}) AS value) SELECT value, ${leave} FROM found`,
  ]);
  return JSON.parse(rows[0]?.value ?? "null") as Value;
}

export function textArray(texts: Iterable<string>): string {
  return `ARRAY[${[...texts].map(textLiteral).join(", ")}]::text[]`;
}
