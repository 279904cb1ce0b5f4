import { regclass } from "../quoting";
import { isUsersTrigger, STATISTICS_NAME } from "./attachments";
import type { Located } from "./names";

/**
 * Queries over `related` for the statements that leave the table nothing but its rows, so that it holds no name and
 * depends on no function. Nothing cascades: a dependency that was overlooked is an error, not a loss.
 */
export function retirement(job: Located): string[] {
  const table = regclass(job.table);
  const alter = (action: string, name: string, from: string): string =>
    `SELECT format('ALTER TABLE %s ', ${table}) || string_agg(format('${action}', ${name}), ', ') FROM ${from}`;
  const columns = `pg_attribute WHERE attrelid = ${table} AND attnum > 0 AND NOT attisdropped`;
  return [
    `SELECT format('DROP TRIGGER %I ON %s', tgname, ${table}) FROM pg_trigger WHERE tgrelid = ${table} AND ${isUsersTrigger(job)}`,
    `SELECT format('DROP POLICY %I ON %s', polname, ${table}) FROM pg_policy WHERE polrelid = ${table}`,
    `SELECT format('DROP RULE %I ON %s', rulename, ${table}) FROM pg_rewrite WHERE ev_class = ${table}`,
    `SELECT 'DROP STATISTICS ' || ${STATISTICS_NAME} FROM pg_statistic_ext WHERE stxrelid = ${table}`,
    "SELECT 'DROP VIEW ' || string_agg(id::regclass::text, ', ') FROM replaced WHERE depth > 0",
    "SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname) FROM foreign_keys",
    alter(
      "DROP CONSTRAINT %I",
      "conname",
      `pg_constraint WHERE conrelid = ${table} AND contype IN ('p', 'u', 'x', 'c')`,
    ),
    `SELECT 'DROP INDEX ' || string_agg(indexrelid::regclass::text, ', ') FROM pg_index WHERE indrelid = ${table}
      AND indexrelid NOT IN (SELECT conindid FROM pg_constraint WHERE conrelid = ${table} AND contype <> 'f')`,
    alter("ALTER %I DROP IDENTITY", "attname", `${columns} AND attidentity <> ''`),
    alter("ALTER %I DROP DEFAULT", "attname", `${columns} AND atthasdef AND attgenerated = ''`),
    alter("ALTER %I DROP EXPRESSION", "attname", `${columns} AND attgenerated = 's'`),
    alter("ALTER %I DROP NOT NULL", "attname", `${columns} AND attnotnull`),
    alter("DROP %I", "attname", `${columns} AND attgenerated = 'v'`),
    `SELECT format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY', oid::regclass) FROM pg_class WHERE oid = ${table} AND relforcerowsecurity`,
    `SELECT format(CASE WHEN stays THEN 'ALTER SEQUENCE %s OWNED BY NONE' ELSE 'DROP SEQUENCE %s' END, id::regclass)
      FROM sequences WHERE NOT is_identity`,
  ];
}
