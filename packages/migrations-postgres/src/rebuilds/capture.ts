import type { ColumnModel, Tracked } from "@fluens/migrations/provider";
import { family } from "../online/family";
import { executeEach } from "../plpgsql";
import { identifier, objectName, regclass, textLiteral } from "../quoting";
import { keyList } from "./keys";
import { own, ownSql, type Located } from "./names";
import { keepPrivate } from "./privileges";

/** The queue's last column: 0, or the transaction that has an entry for the key to itself. */
export const WRITER = "fluens_writer";

const EQUALS = "OPERATOR(pg_catalog.=)";

/** A transaction with one snapshot fails if it meets an entry that has come or gone since, so it shares none. */
const SHARES_ENTRIES = `pg_catalog.current_setting('transaction_isolation') ${EQUALS} 'read committed'`;
const THIS_WRITER = `CASE WHEN ${SHARES_ENTRIES} THEN 0 ELSE pg_catalog.txid_current() END`;

/** On while any tracked backfill writes. */
export const BACKFILLING = "'fluens.backfilling'";

export function mutedSetting({ id }: Tracked): string {
  return `'fluens.muted_${id}'`;
}

export function createQueue(job: Located): string[] {
  const [queue, key] = [own(job, "queue"), keyList(job.key)];
  return [
    // A vacuum that shortened the file would lock writers out.
    `CREATE TABLE ${objectName(queue)} WITH (vacuum_truncate = false)
      AS SELECT ${key}, 0::bigint AS ${WRITER} FROM ${objectName(job.table)} WITH NO DATA`,
    `ALTER TABLE ${objectName(queue)} ADD CONSTRAINT ${own(job, "keys").name} PRIMARY KEY (${key}, ${WRITER})`,
    keepPrivate(queue),
  ];
}

/**
 * A trigger and its function, both named `part`. It runs with the rights of its maker, and for replicated writes too.
 * Setting a search path would slow every write, so `body` must name the schema of each table, function and operator.
 */
function createTrigger(job: Located, part: string, events: string, each: string, body: string): string[] {
  const [name, call] = [identifier(own(job, part).name), `${ownSql(job, part)}()`];
  const create = `CREATE TRIGGER ${name} AFTER ${events} ON %1$s FOR EACH ${each} EXECUTE FUNCTION %2$s;
    ALTER TABLE %1$s ENABLE ALWAYS TRIGGER ${name}`;
  return [
    `CREATE OR REPLACE FUNCTION ${call} RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
      AS ${textLiteral(`BEGIN ${body} RETURN OLD; END`)}`,
    `REVOKE ALL ON FUNCTION ${call} FROM PUBLIC`,
    // Partitions get their parent's triggers, and tables that merely inherit do not.
    executeEach(`SELECT format(${textLiteral(create)}, oid::regclass, ${textLiteral(call)}) FROM pg_class
      WHERE oid IN (${family(job.table)}) AND (oid = ${regclass(job.table)} OR NOT relispartition)
        AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = pg_class.oid AND tgname = '${own(job, part).name}')`),
  ];
}

/** Holds where a row was deleted, or this column of its key has changed. It may hold for an insert too. */
function leftSql({ name, type }: ColumnModel): string {
  const [before, after] = [`OLD.${identifier(name)}`, `NEW.${identifier(name)}`];
  if (/^(smallint|integer|bigint|uuid)$/.test(type)) return `${after} IS NULL OR NOT ${before} ${EQUALS} ${after}`;
  // Bytes are compared, because the type's own operators may be anywhere.
  return `pg_catalog.record_image_ne(ROW(${before}), ROW(${after}))`;
}

export function captureWrites(job: Located): string[] {
  // The update never happens, but locks the entry: no worker takes the key before this write has committed.
  const enqueue = (row: string, writer: string): string =>
    `INSERT INTO ${ownSql(job, "queue")} VALUES (${keyList(job.key, row)}, ${writer})
      ON CONFLICT ON CONSTRAINT ${own(job, "keys").name} DO UPDATE SET ${WRITER} = 0 WHERE false;`;
  const isOn = (setting: string): string =>
    job.onlyReads ? "false" : `pg_catalog.current_setting(${setting}, true) ${EQUALS} 'on'`;
  // Two backfills of one table would queue each other's writes for ever, if those that change nothing counted.
  const isEcho = `${isOn(BACKFILLING)} AND TG_OP ${EQUALS} 'UPDATE' AND pg_catalog.record_image_eq(OLD, NEW)`;
  const left = job.key.map(leftSql).join(" OR ");
  // Each expression is set up anew in every transaction, so an ordinary write meets only the first.
  const body = `IF ${isOn(BACKFILLING)} OR ${left} OR NOT ${SHARES_ENTRIES} THEN
      IF ${isOn(mutedSetting(job))} THEN RETURN OLD; END IF;
      IF ${isEcho} THEN RETURN OLD; END IF;
      IF (${left}) AND NOT TG_OP ${EQUALS} 'INSERT' THEN ${enqueue("OLD", THIS_WRITER)} END IF;
      IF NOT TG_OP ${EQUALS} 'DELETE' THEN ${enqueue("NEW", THIS_WRITER)} END IF;
    ELSE
      ${enqueue("NEW", "0")}
    END IF;`;
  return createTrigger(job, "capture", "INSERT OR UPDATE OR DELETE", "ROW", body);
}

export function captureTruncation(job: Located): string[] {
  return createTrigger(job, "truncate", "TRUNCATE", "STATEMENT", `TRUNCATE ${ownSql(job, "shadow")};`);
}

/** SQL for when the job's triggers fire. One that was disabled has missed writes, and a plain ENABLE does not hide that. */
export function captureState(job: Located): string {
  return `ARRAY(SELECT tgname || tgenabled::text FROM pg_trigger WHERE tgrelid = ${regclass(job.table)}
    AND tgname IN ('${own(job, "capture").name}', '${own(job, "truncate").name}') ORDER BY tgname)`;
}

/** SQL that holds while each table of the family has the capture, and it fires always. */
export function isCapturing(tracked: Tracked): string {
  return `NOT EXISTS (SELECT FROM (${family(tracked.table)}) AS member WHERE NOT EXISTS (
    SELECT FROM pg_trigger WHERE tgrelid = member.id AND tgname = '${own(tracked, "capture").name}' AND tgenabled = 'A'))`;
}

/** The trigger goes with its function, wherever the table is by now. */
export function dropTrigger(tracked: Tracked, part: "capture" | "truncate"): string {
  return `DROP FUNCTION IF EXISTS ${ownSql(tracked, part)}() CASCADE`;
}
