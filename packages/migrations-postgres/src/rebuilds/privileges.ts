import type { ObjectName } from "@fluens/migrations/provider";
import { executeEach } from "../plpgsql";
import { regclass } from "../quoting";

const GRANTEE = "CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END";

/** Every privilege on the `pg_class` row `relation`, and on its columns, in the order of the catalog. */
export const PRIVILEGES = `LATERAL (
    SELECT 0 AS attnum, NULL::name AS attname,
      coalesce(relation.relacl, acldefault(CASE relation.relkind WHEN 'S' THEN 's' ELSE 'r' END::"char", relation.relowner)) AS acl
    UNION ALL SELECT attnum, attname, attacl FROM pg_attribute WHERE attrelid = relation.oid AND NOT attisdropped
  ) AS lists, unnest(acl) WITH ORDINALITY AS items (item, place), aclexplode(ARRAY[item])`;

/** Takes away what default privileges or earlier grants gave. `oids` is SQL. */
export function revokeAll(oids: string, from: "others" | "everyone"): string {
  return executeEach(`SELECT format('REVOKE ALL ON %s FROM %s CASCADE', relation.oid::regclass, string_agg(DISTINCT ${GRANTEE}, ', '))
    FROM pg_class relation, ${PRIVILEGES}
    WHERE relation.oid IN (${oids})${from === "others" ? " AND grantee <> relowner" : ""} GROUP BY relation.oid`);
}

export function keepPrivate(...tables: ObjectName[]): string {
  return revokeAll(tables.map(regclass).join(", "), "others");
}

/** A query for the statements that grant again what these relations have. A grant is made as the role that made it. */
export function grantsSql(oids: string, columnStays: string): string {
  const grant = `format('GRANT %s ON %s TO %s%s',
    string_agg(privilege_type || coalesce(' (' || quote_ident(attname) || ')', ''), ', '),
    relation.oid::regclass, ${GRANTEE}, CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)`;
  return `SELECT CASE grantor WHEN relowner THEN ${grant}
      ELSE format('SET LOCAL ROLE %s; %s; SELECT set_config(''role'', %L, true)', grantor::regrole, ${grant}, current_setting('role')) END
    FROM pg_class relation, ${PRIVILEGES} WHERE relation.oid = ANY (${oids}) AND (attname IS NULL OR ${columnStays})
    GROUP BY relation.oid, relowner, attnum, place, grantor, grantee, is_grantable ORDER BY relation.oid, attnum, place`;
}
