import { describeOperation, displayName } from "@fluens/migrations/provider";
import type { ColumnModel, TableOperation } from "@fluens/migrations/provider";
import type { Connection } from "../connection/connection";
import { regclass, textLiteral } from "../quoting";
import { columnType } from "../types";
import type { Located } from "./names";
import { PRIVILEGES } from "./privileges";
import { IS_REPLACED, related } from "./related";
import { read } from "./statements";

const RESHAPING = new Set(["addColumn", "alterColumn", "dropColumn", "addConstraint", "createIndex"]);

/** Along each of these lists a key keeps its identity, and an index of the new type finds the old values. */
const WIDENINGS = [[/^smallint$/, /^integer$/, /^bigint$/, /^numeric/], [/^(text|character varying(\(\d+\))?)$/]];

function keepsKey({ type: from }: ColumnModel, to: string): boolean {
  return (
    from === to ||
    WIDENINGS.some((types) => {
      const place = types.findIndex((type) => type.test(from));
      return place >= 0 && types.slice(place).some((type) => type.test(to));
    })
  );
}

function reshapeObstacles({ key }: Located, step: TableOperation): string[] {
  if (!RESHAPING.has(step.kind))
    return [`A reshape cannot do this: ${describeOperation(step)}. Do it before or after.`];
  if (step.kind !== "dropColumn" && step.kind !== "alterColumn") return [];
  const column = key.find(({ name }) => name === step.column);
  if (column === undefined) return [];
  const { type, using } = step.kind === "alterColumn" ? step.change : {};
  const kept = step.kind === "alterColumn" && !using && (!type || keepsKey(column, columnType(type)));
  return kept ? [] : [`Rows are followed by the key column "${column.name}", so it can only be widened.`];
}

/** Everything in `pg_depend` that hangs on what is replaced, less what the swap is known to carry over. */
function dependents(table: string): string {
  const ownedBy = (catalog: string, owner: string): string =>
    `(SELECT ${owner} FROM ${catalog} WHERE oid = objid) ${IS_REPLACED}`;
  const unharmed = `NOT (refobjid = ${table} AND refobjsubid IN (TABLE gone))`;
  return `SELECT DISTINCT format('The %s depends on %s.', coalesce(
      (SELECT pg_describe_object('pg_class'::regclass, ev_class, 0) FROM pg_rewrite
        WHERE classid = 'pg_rewrite'::regclass AND oid = objid AND ev_type = '1'),
      pg_describe_object(classid, objid, objsubid)),
      pg_describe_object(refclassid, refobjid, CASE WHEN ${unharmed} THEN 0 ELSE refobjsubid END))
    FROM (
      SELECT 'pg_class'::regclass, id FROM replaced
      UNION ALL SELECT 'pg_class'::regclass, id FROM sequences WHERE is_identity OR NOT stays
      UNION ALL SELECT 'pg_class'::regclass, indexrelid FROM pg_index WHERE indrelid = ${table}
      UNION ALL SELECT 'pg_constraint'::regclass, oid FROM pg_constraint WHERE conrelid = ${table} AND contype <> 'f'
      UNION ALL SELECT 'pg_type'::regclass, unnest(ARRAY[oid, typarray]) FROM pg_type
        WHERE oid = ANY (ARRAY(SELECT reltype FROM pg_class WHERE oid ${IS_REPLACED}))
    ) AS parts (class, id), LATERAL (SELECT * FROM pg_depend WHERE refclassid = class AND refobjid = id OFFSET 0) AS dependency
    WHERE deptype <> 'i' AND CASE classid
      WHEN 'pg_class'::regclass THEN objid IN (SELECT id FROM sequences) OR objid ${IS_REPLACED}
        OR EXISTS (SELECT FROM pg_index WHERE indexrelid = objid AND indrelid = ${table})
      WHEN 'pg_attrdef'::regclass THEN ${ownedBy("pg_attrdef", "adrelid")} AND (refobjsubid > 0 OR refobjid IN (SELECT id FROM sequences WHERE NOT stays))
      WHEN 'pg_constraint'::regclass THEN ${ownedBy("pg_constraint", "conrelid")} AND (deptype = 'a' OR refobjsubid > 0 OR objid IN (SELECT id FROM foreign_keys))
        OR ${unharmed} AND (SELECT contype FROM pg_constraint WHERE oid = objid) = 'f'
      WHEN 'pg_rewrite'::regclass THEN ${ownedBy("pg_rewrite", "ev_class")} AND ${unharmed}
      WHEN 'pg_trigger'::regclass THEN (SELECT tgisinternal FROM pg_trigger WHERE oid = objid) OR ${ownedBy("pg_trigger", "tgrelid")} AND ${unharmed}
      WHEN 'pg_policy'::regclass THEN ${ownedBy("pg_policy", "polrelid")} AND ${unharmed}
      WHEN 'pg_statistic_ext'::regclass THEN ${ownedBy("pg_statistic_ext", "stxrelid")}
      WHEN 'pg_publication_rel'::regclass THEN true
    END IS NOT TRUE`;
}

function kinds({ table: name }: Located): string[] {
  const table = regclass(name);
  return [
    `SELECT format('The publication %I includes it.', pubname) FROM pg_publication WHERE puballtables
      OR ${table} IN (SELECT relid FROM pg_get_publication_tables(pubname::text))`,
    `SELECT 'A subscription writes to it.' FROM pg_subscription_rel WHERE srrelid = ${table}`,
    `SELECT CASE relkind WHEN 'p' THEN 'It is partitioned.' ELSE 'It is not an ordinary table.' END
      FROM pg_class WHERE oid = ${table} AND (relkind <> 'r' OR relpersistence = 't')`,
    `SELECT format('It is a table of the type %s.', reloftype::regtype) FROM pg_class WHERE oid = ${table} AND reloftype <> 0`,
    `SELECT format('It %s %s.', CASE WHEN relispartition THEN 'is a partition of' ELSE 'inherits from' END, inhparent::regclass)
      FROM pg_inherits JOIN pg_class ON oid = inhrelid WHERE inhrelid = ${table}`,
    `SELECT format('The foreign key %I comes from the partitioned table %s.', conname, conrelid::regclass)
      FROM foreign_keys WHERE conrelid <> ${table} AND (SELECT relkind FROM pg_class WHERE oid = conrelid) = 'p'`,
    `SELECT format('The %s belongs to the %s.', pg_describe_object(classid, objid, 0), pg_describe_object(refclassid, refobjid, 0))
      FROM pg_depend WHERE classid = 'pg_class'::regclass AND deptype IN ('e', 'x')
        AND objid = ANY (ARRAY(SELECT id FROM replaced UNION ALL SELECT indexrelid FROM pg_index WHERE indrelid = ${table}))`,
    `SELECT format('The %s has a security label.', pg_describe_object(classoid, objoid, objsubid))
      FROM pg_seclabel WHERE classoid = 'pg_class'::regclass AND objoid ${IS_REPLACED}`,
    `SELECT format('The view %s is temporary.', oid::regclass) FROM pg_class WHERE oid ${IS_REPLACED} AND relkind = 'v' AND relpersistence = 't'`,
  ];
}

function rights({ table: name, home }: Located): string[] {
  const table = regclass(name);
  return [
    `SELECT format('Its row-level security is forced on the role %I, which would miss rows. Use a role with BYPASSRLS.', current_user)
      WHERE row_security_active(${table})`,
    `SELECT format('The role %I does not own the %s.', current_user, pg_describe_object('pg_class'::regclass, oid, 0)) FROM pg_class
      WHERE oid = ANY (ARRAY(SELECT id FROM replaced UNION SELECT conrelid FROM foreign_keys)) AND NOT pg_has_role(relowner, 'USAGE')`,
    `SELECT format('The role %I does not own the statistics %I.', current_user, stxname)
      FROM pg_statistic_ext WHERE stxrelid = ${table} AND NOT pg_has_role(stxowner, 'USAGE')`,
    `SELECT format('The role %I lacks REFERENCES on %s, for the foreign key %I.', current_user, confrelid::regclass, conname)
      FROM foreign_keys WHERE stays AND NOT has_any_column_privilege(confrelid, 'REFERENCES')`,
    `SELECT format('The role %I lacks EXECUTE on %s, for the trigger %I.', current_user, tgfoid::regprocedure, tgname)
      FROM pg_trigger WHERE tgrelid ${IS_REPLACED} AND NOT tgisinternal AND NOT has_function_privilege(tgfoid, 'EXECUTE')`,
    `SELECT DISTINCT format('The role %I lacks CREATE on the schema %s.', role, schema::regnamespace) FROM (
        SELECT unnest(ARRAY[current_user, pg_get_userbyid(relowner)]), relnamespace FROM pg_class WHERE oid ${IS_REPLACED}
        UNION ALL SELECT current_user, oid FROM pg_namespace WHERE nspname = ${textLiteral(home)}) AS needs (role, schema)
      WHERE NOT has_schema_privilege(role, schema, 'CREATE') AND current_setting('is_superuser') = 'off'`,
    `SELECT format('The role %I lacks TEMPORARY on the database, where the new shape is tried out.', current_user)
      WHERE NOT has_database_privilege(current_database(), 'TEMPORARY')`,
    `SELECT DISTINCT format('The role %s has granted privileges on %s, and %I cannot act as it.', grantor::regrole, relation.oid::regclass, session_user)
      FROM pg_class relation, ${PRIVILEGES}
      WHERE relation.oid ${IS_REPLACED} AND grantor <> relowner AND NOT pg_has_role(session_user, grantor, 'MEMBER')`,
  ];
}

export async function obstacles(
  connection: Connection,
  job: Located,
  reshape: readonly TableOperation[],
): Promise<string[]> {
  const queries = [...kinds(job), dependents(regclass(job.table)), ...rights(job)];
  const found = await read<string[]>(connection, `ARRAY(${related(job, reshape)} ${queries.join("\nUNION ALL ")})`);
  const named = found.map((sentence) => sentence.replace(/^It(?= )/, () => `The table ${displayName(job.table)}`));
  return [...reshape.flatMap((step) => reshapeObstacles(job, step)), ...named];
}
