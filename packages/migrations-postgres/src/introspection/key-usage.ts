import type { KeyUsage } from "@fluens/migrations/provider";
import type { Query } from "./query";

/** The columns that a sequence feeds and those that refer to them, since a narrow one fails first. */
const KEY_USAGE = `WITH fed (relation, attribute, sequence) AS (
    SELECT refobjid, refobjsubid::smallint, objid FROM pg_depend
    WHERE classid = 'pg_class'::regclass AND refclassid = 'pg_class'::regclass AND deptype = 'i' AND refobjsubid > 0
    UNION SELECT adrelid, adnum, refobjid FROM pg_depend JOIN pg_attrdef ON pg_attrdef.oid = objid
    WHERE classid = 'pg_attrdef'::regclass AND refclassid = 'pg_class'::regclass
  ), holders AS (
    TABLE fed UNION SELECT conrelid, conkey[array_position(confkey, attribute)], sequence
    FROM fed JOIN pg_constraint ON confrelid = relation AND attribute = ANY (confkey)
  )
  SELECT nullif(nspname, current_schema()) AS schema, relname, attname,
    CASE WHEN has_sequence_privilege(seqrelid, 'SELECT, USAGE') THEN abs(pg_sequence_last_value(seqrelid)::float8) END
      / (2 ^ (attlen * 8 - 1) - 1) AS used
  FROM holders JOIN pg_sequence ON seqrelid = sequence AND NOT seqcycle
    JOIN pg_attribute ON attrelid = relation AND attnum = attribute AND atttypid IN ('int2'::regtype, 'int4'::regtype)
    JOIN pg_class ON pg_class.oid = relation AND relpersistence = 'p' AND NOT relispartition AND relname !~ '^fluens_'
    JOIN pg_namespace ON pg_namespace.oid = relnamespace
  ORDER BY nspname, relname, attnum`;

export async function readKeyUsage(query: Query): Promise<KeyUsage[]> {
  return (await query(KEY_USAGE)).map(({ schema, relname, attname, used }) => ({
    table: { schema: schema ?? undefined, name: relname ?? "" },
    column: attname ?? "",
    used: Number(used),
  }));
}
