import { nameJson } from "../introspection/model-sql";

// What `pull` needs beyond the schema model. An object's id is its catalog's oid and its own, as pg_depend has them.

/** Lower oids are the server's own. */
export const FIRST_USER_OID = 16_384;

export function idSql(catalog: string, oid: string): string {
  return `concat('${catalog}'::regclass::oid, ':', ${oid})`;
}

export function isUsers(namespace: string): string {
  return `${namespace} IN (SELECT oid FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema')`;
}

/** Storage options as `SET (…)` takes them. Newer servers keep notes of their own among them. */
export function optionsSql(options: string, prefix = ""): string {
  return `(SELECT string_agg(format('${prefix}%I = %L', option_name, option_value), ', ') FROM pg_options_to_table(${options})
    WHERE option_name !~ '^pg_')`;
}

export interface DependencyRow {
  readonly id: string;
  readonly on: string;
  readonly kind: string;
}

export const DEPENDENCIES: string = `SELECT concat(classid, ':', objid) AS id, concat(refclassid, ':', refobjid) AS on, deptype AS kind
  FROM pg_depend WHERE objid >= ${FIRST_USER_OID} AND (refobjid >= ${FIRST_USER_OID} OR deptype = 'e')
    AND (classid, objid) <> (refclassid, refobjid)`;

export interface RelationRow {
  readonly id: string;
  readonly name: { readonly schema?: string; readonly name: string };
  readonly kind: string;
  readonly unlogged: boolean;
  readonly options?: string;
  readonly partitionKey?: string;
  readonly bound?: string;
  readonly parents?: readonly { readonly id: string; readonly sql: string }[];
  readonly columns?: readonly ColumnRow[];
  readonly constraints?: readonly ConstraintRow[];
  readonly indexes?: readonly IndexRow[];
  readonly sequence?: SequenceRow;
}

interface ColumnRow {
  readonly name: string;
  readonly local: boolean;
  readonly inheritsNotNull: boolean;
  readonly defaultId?: string;
  /** Present where the search path does not find the collation. */
  readonly collation?: string;
}

export interface ConstraintRow {
  readonly id: string;
  readonly name: string;
  readonly sql: string;
  /** INHERITS brings it. */
  readonly derived: boolean;
}

export interface IndexRow {
  readonly id: string;
  readonly name: string;
  readonly sql: string;
  readonly valid: boolean;
  readonly options?: readonly string[];
  readonly keys: readonly {
    readonly operatorClass: string;
    readonly nullsFirst: boolean;
    readonly hasOptions: boolean;
  }[];
}

export interface SequenceRow extends Record<"type" | "start" | "increment" | "min" | "max" | "cache", string> {
  readonly cycle: boolean;
  /** The default that draws from it. */
  readonly nextValue: string;
  readonly owner?: { readonly id: string; readonly table: string; readonly column: string; readonly identity: boolean };
}

const COLUMNS = `SELECT attname AS name, attislocal AS local,
    EXISTS (SELECT FROM pg_inherits JOIN pg_attribute parent ON parent.attrelid = inhparent
      WHERE inhrelid = relation.oid AND parent.attname = pg_attribute.attname AND parent.attnotnull) AS "inheritsNotNull",
    (SELECT ${idSql("pg_attrdef", "oid")} FROM pg_attrdef WHERE adrelid = attrelid AND adnum = attnum) AS "defaultId",
    CASE WHEN attcollation <> 0 AND NOT pg_collation_is_visible(attcollation) THEN attcollation::regcollation::text END AS collation
  FROM pg_attribute WHERE attrelid = relation.oid AND attnum > 0 AND NOT attisdropped`;

const CONSTRAINTS = `SELECT ${idSql("pg_constraint", "oid")} AS id, conname AS name, pg_get_constraintdef(oid) AS sql,
    NOT conislocal AND NOT relation.relispartition AS derived
  FROM pg_constraint WHERE conrelid = relation.oid AND contype IN ('p', 'u', 'f', 'c', 'x') ORDER BY oid`;

const INDEX_KEYS = `SELECT indoption[place] & 2 = 2 AS "nullsFirst", ${optionsSql("attoptions")} IS NOT NULL AS "hasOptions",
    concat(CASE WHEN NOT pg_opclass_is_visible(class.oid) THEN opcnamespace::regnamespace || '.' END, quote_ident(opcname)) AS "operatorClass"
  FROM generate_series(0, indnkeyatts - 1) AS place JOIN pg_opclass class ON class.oid = indclass[place]
  JOIN pg_attribute ON attrelid = indexrelid AND attnum = place + 1 ORDER BY place`;

/** The rows of a query as a JSON array. */
export function rowsSql(query: string): string {
  return `(SELECT json_agg(found) FROM (${query}) AS found)`;
}

const INDEXES = `SELECT ${idSql("pg_class", "indexrelid")} AS id, own.relname AS name, pg_get_indexdef(indexrelid) AS sql,
    indisvalid AS valid, own.reloptions AS options, ${rowsSql(INDEX_KEYS)} AS keys
  FROM pg_index JOIN pg_class own ON own.oid = indexrelid WHERE indrelid = relation.oid ORDER BY own.relname`;

const PARENTS = `SELECT ${idSql("pg_class", "inhparent")} AS id, inhparent::regclass::text AS sql
  FROM pg_inherits WHERE inhrelid = relation.oid ORDER BY inhseqno`;

const SEQUENCE = `(SELECT json_build_object('type', format_type(seqtypid, NULL), 'start', seqstart::text,
    'increment', seqincrement::text, 'min', seqmin::text, 'max', seqmax::text, 'cache', seqcache::text, 'cycle', seqcycle,
    'nextValue', format('nextval(%L::regclass)', seqrelid::regclass),
    'owner', (SELECT json_build_object('id', ${idSql("pg_class", "attrelid")}, 'table', attrelid::regclass::text,
        'column', attname, 'identity', deptype = 'i')
      FROM pg_depend JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
      WHERE classid = 'pg_class'::regclass AND objid = seqrelid AND refclassid = classid AND deptype IN ('a', 'i')))
  FROM pg_sequence WHERE seqrelid = relation.oid)`;

export const RELATIONS: string = `SELECT ${idSql("pg_class", "oid")} AS id, ${nameJson("relation")} AS name, relkind AS kind,
    relpersistence = 'u' AS unlogged, ${optionsSql("reloptions")} AS options,
    pg_get_partkeydef(oid) AS "partitionKey", pg_get_expr(relpartbound, oid) AS bound, ${rowsSql(PARENTS)} AS parents,
    ${rowsSql(COLUMNS)} AS columns, ${rowsSql(CONSTRAINTS)} AS constraints, ${rowsSql(INDEXES)} AS indexes, ${SEQUENCE} AS sequence
  FROM pg_class relation WHERE relkind IN ('r', 'p', 'v', 'm', 'S') AND ${isUsers("relnamespace")}
  ORDER BY relnamespace::regnamespace::text, relname`;
