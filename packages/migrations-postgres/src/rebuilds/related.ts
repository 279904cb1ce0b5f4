import type { TableOperation } from "@fluens/migrations/provider";
import { regclass } from "../quoting";
import { ownedSequences } from "./definition";
import type { Located } from "./names";
import { droppedColumns } from "./plan";
import { textArray } from "./statements";

/** Views can be made to depend on each other in a ring. */
const DEEPEST_VIEW = 100;

/**
 * Common table expressions for what a swap touches. `replaced` has the table at depth 0, and each view deeper than all
 * that it reads. `gone` has the numbers of the table's columns that the reshape drops.
 */
export function related({ table }: Pick<Located, "table">, reshape: readonly TableOperation[]): string {
  const oid = `${regclass(table)}::oid`;
  return `WITH RECURSIVE readers (id, depth) AS (
    SELECT ${oid}, 0
    UNION SELECT view.id, depth + 1 FROM readers, LATERAL (
      SELECT (SELECT ev_class FROM pg_rewrite WHERE oid = objid AND ev_type = '1'
        AND (SELECT relkind FROM pg_class WHERE oid = ev_class) = 'v') AS id
      FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = readers.id AND classid = 'pg_rewrite'::regclass
      OFFSET 0) AS view
    WHERE view.id <> readers.id AND depth < ${DEEPEST_VIEW}
  ), replaced AS MATERIALIZED (SELECT id, max(depth) AS depth FROM readers GROUP BY id),
  gone AS MATERIALIZED (
    SELECT attnum AS number FROM pg_attribute WHERE attrelid = ${oid} AND attname = ANY (${textArray(droppedColumns(reshape))})
  ), sequences AS MATERIALIZED (
    SELECT seqrelid AS id, attname AS owner, deptype = 'i' AS is_identity, attnum NOT IN (TABLE gone) AS stays
    FROM ${ownedSequences(oid)}
  ), foreign_keys AS MATERIALIZED (
    SELECT oid AS id, conname, conrelid, confrelid, convalidated, NOT (conrelid = ${oid} AND conkey && ARRAY(TABLE gone)) AS stays
    FROM pg_constraint WHERE contype = 'f' AND conparentid = 0 AND oid = ANY (ARRAY(
      SELECT objid FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = ${oid} AND classid = 'pg_constraint'::regclass))
  )`;
}

/** Follows an oid. As an array, the list is looked up by index whatever the planner guesses of its length. */
export const IS_REPLACED = "= ANY (ARRAY(SELECT id FROM replaced))";
