import type { TableOperation } from "@fluens/migrations/provider";
import { regclass } from "../quoting";
import { own, type Located } from "./names";
import { droppedColumns, type Plan } from "./plan";
import { grantsSql } from "./privileges";
import { IS_REPLACED } from "./related";
import { textArray } from "./statements";
import { optionList, tuningSql } from "./tuning";

// Queries over `related` for statements. They are read before the swap, and run when the same names mean the new objects.

const VIEWS = "replaced JOIN pg_class ON oid = id WHERE depth > 0";

/** SQL for a statement that sets when a trigger or a rule fires, or NULL where that is the default. */
function firing(kind: string, table: string, name: string, state: string): string {
  return `format('ALTER TABLE %s ', ${table}::regclass)
    || CASE ${state} WHEN 'D' THEN 'DISABLE' WHEN 'R' THEN 'ENABLE REPLICA' WHEN 'A' THEN 'ENABLE ALWAYS' END
    || format(' ${kind} %I', ${name})`;
}

/** SQL for a statement, or NULL where the object has no comment. */
function comment(target: string, catalog: string, oid: string, column = "0"): string {
  return `(SELECT format('COMMENT ON %s IS %L', ${target}, description) FROM pg_description
    WHERE objoid = ${oid} AND classoid = '${catalog}'::regclass AND objsubid = ${column})`;
}

function commentOnPart(kind: string, catalog: string, name: string, table: string, oid = "oid"): string {
  return comment(`format('${kind} %I ON %s', ${name}, ${table}::regclass)`, catalog, oid);
}

const each = (...statements: string[]): string => `SELECT unnest(ARRAY[${statements.join(", ")}])`;

const CREATE_VIEWS = `${each(
  `format('CREATE VIEW %s %s AS %s', id::regclass, 'WITH (' || ${optionList("reloptions")} || ')', rtrim(pg_get_viewdef(id), ';'))`,
  "format('ALTER VIEW %s OWNER TO %s', id::regclass, relowner::regrole)",
)} FROM (SELECT * FROM ${VIEWS} ORDER BY depth, id) AS views`;

const VIEW_DEFAULTS = `SELECT format('ALTER VIEW %s ALTER %I SET DEFAULT %s', adrelid::regclass, attname, pg_get_expr(adbin, adrelid))
  FROM pg_attrdef JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum
  WHERE adrelid = ANY (ARRAY(SELECT id FROM replaced WHERE depth > 0))`;

const FOREIGN_KEYS = `${each(
  `format('ALTER TABLE %s ADD CONSTRAINT %I %s%s', conrelid::regclass, conname, pg_get_constraintdef(id), CASE WHEN convalidated THEN ' NOT VALID' END)`,
  commentOnPart("CONSTRAINT", "pg_constraint", "conname", "conrelid", "id"),
)} FROM (SELECT * FROM foreign_keys WHERE stays ORDER BY id) AS keys`;

const RULES = `${each(
  "rtrim(pg_get_ruledef(oid), ';')",
  firing("RULE", "ev_class", "rulename", "ev_enabled"),
  commentOnPart("RULE", "pg_rewrite", "rulename", "ev_class"),
)} FROM pg_rewrite WHERE ev_class ${IS_REPLACED} AND ev_type <> '1'`;

export const CREATE_POLICY = `format('CREATE POLICY %I ON %s AS %s FOR %s TO %s %s %s', polname, polrelid::regclass,
    CASE WHEN polpermissive THEN 'PERMISSIVE' ELSE 'RESTRICTIVE' END,
    CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE' WHEN 'd' THEN 'DELETE' ELSE 'ALL' END,
    (SELECT string_agg(CASE role WHEN 0 THEN 'PUBLIC' ELSE role::regrole::text END, ', ') FROM unnest(polroles) AS role),
    'USING (' || pg_get_expr(polqual, polrelid) || ')', 'WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')')`;

const POLICIES = `${each(
  CREATE_POLICY,
  commentOnPart("POLICY", "pg_policy", "polname", "polrelid"),
)} FROM pg_policy WHERE polrelid ${IS_REPLACED}`;

export const STATISTICS_NAME = "format('%s.%I', stxnamespace::regnamespace, stxname)";

const STATISTICS = `${each(
  "pg_get_statisticsobjdef(oid)",
  `format('ALTER STATISTICS %s OWNER TO %s', ${STATISTICS_NAME}, stxowner::regrole)`,
  `format('ALTER STATISTICS %s SET STATISTICS %s', ${STATISTICS_NAME}, coalesce(stxstattarget, -1))`,
  comment(`'STATISTICS ' || ${STATISTICS_NAME}`, "pg_statistic_ext", "oid"),
)} FROM pg_statistic_ext WHERE stxrelid ${IS_REPLACED} AND NOT EXISTS (SELECT FROM pg_depend
  WHERE classid = 'pg_statistic_ext'::regclass AND objid = pg_statistic_ext.oid AND refobjid = stxrelid AND refobjsubid IN (TABLE gone))`;

export function isUsersTrigger(job: Located): string {
  return `NOT tgisinternal AND tgname NOT IN ('${own(job, "capture").name}', '${own(job, "truncate").name}')`;
}

function triggers(job: Located): string {
  return `${each(
    "pg_get_triggerdef(oid)",
    firing("TRIGGER", "tgrelid", "tgname", "tgenabled"),
    commentOnPart("TRIGGER", "pg_trigger", "tgname", "tgrelid"),
  )} FROM pg_trigger WHERE tgrelid ${IS_REPLACED} AND ${isUsersTrigger(job)}`;
}

function marks(table: string, { indexes, checks }: Plan): string[] {
  const names = (parts: readonly { name: string }[]): string => textArray(parts.map(({ name }) => name));
  const kept = `pg_index JOIN pg_class ON oid = indexrelid AND indrelid = ${table} AND relname = ANY (${names(indexes)})`;
  const alter = (test: string, action: string, argument = "NULL"): string =>
    `CASE WHEN ${test} THEN format('ALTER TABLE %s ${action}', ${table}, ${argument}) END`;
  return [
    `${each(
      alter("relrowsecurity", "ENABLE ROW LEVEL SECURITY"),
      alter("relforcerowsecurity", "FORCE ROW LEVEL SECURITY"),
      alter("relreplident = 'f'", "REPLICA IDENTITY FULL"),
      alter("relreplident = 'n'", "REPLICA IDENTITY NOTHING"),
    )} FROM pg_class WHERE oid = ${table}`,
    `${each(
      alter("indisreplident", "REPLICA IDENTITY USING INDEX %I", "relname"),
      alter("indisclustered", "CLUSTER ON %I", "relname"),
      comment("'INDEX ' || oid::regclass", "pg_class", "oid"),
    )} FROM ${kept}`,
    `SELECT format('ALTER INDEX %s ALTER %s SET STATISTICS %s', oid::regclass, attnum, attstattarget)
      FROM ${kept} JOIN pg_attribute ON attrelid = oid WHERE attstattarget >= 0 AND indkey[attnum - 1] = 0`,
    `SELECT ${commentOnPart("CONSTRAINT", "pg_constraint", "conname", "conrelid")} FROM pg_constraint
      WHERE conrelid = ${table} AND (contype = 't' OR conname = ANY (${names([...indexes, ...checks])}))`,
  ];
}

/** The relations that the swap makes anew. */
export function remade({ sequences }: Plan): string {
  const continued = textArray(sequences.filter(({ continues }) => continues).map(({ column }) => column));
  return `SELECT id FROM replaced UNION ALL SELECT id FROM sequences WHERE is_identity AND owner = ANY (${continued})`;
}

/** What the table has and its shadow lacks, by the step of the swap that puts it back. */
export function attachments(
  job: Located,
  reshape: readonly TableOperation[],
  plan: Plan,
): Record<"tuning" | "attach" | "grant", string[]> {
  const table = regclass(job.table);
  const stays = (relation: string): string => `NOT (${relation} = ${table} AND attnum IN (TABLE gone))`;
  const kind = "CASE relkind WHEN 'v' THEN 'VIEW ' WHEN 'S' THEN 'SEQUENCE ' ELSE 'TABLE ' END";
  const comments = [
    `SELECT ${comment(`${kind} || oid::regclass`, "pg_class", "oid")} FROM pg_class WHERE oid = ANY (ARRAY(${remade(plan)}))`,
    `SELECT ${comment("format('COLUMN %s.%I', attrelid::regclass, attname)", "pg_class", "attrelid", "attnum")}
      FROM pg_attribute WHERE attrelid ${IS_REPLACED} AND attnum > 0 AND ${stays("attrelid")}`,
  ];
  return {
    tuning: [tuningSql(job.table, own(job, "shadow"), droppedColumns(reshape))],
    attach: [
      FOREIGN_KEYS,
      CREATE_VIEWS,
      VIEW_DEFAULTS,
      RULES,
      triggers(job),
      POLICIES,
      STATISTICS,
      ...marks(table, plan),
      ...comments,
    ],
    grant: [grantsSql(`ARRAY(${remade(plan)})`, stays("relation.oid"))],
  };
}
