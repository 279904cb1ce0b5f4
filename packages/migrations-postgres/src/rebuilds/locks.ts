import type { ObjectName, OnlineAccess, TableOperation } from "@fluens/migrations/provider";
import type { Connection } from "../connection/connection";
import { tableOid } from "../online/family";
import { doBlock } from "../plpgsql";
import { objectName, textLiteral } from "../quoting";
import { own, type Located } from "./names";
import { related } from "./related";
import { read } from "./statements";

type Lock = readonly [oid: string, statement: string];

/** The waits for a lock while others are held. Together they stay far below any sensible `deadlock_timeout`. */
const PATIENCE_MS = [2, 4, 8, 16, 32, 64];
const LONGEST_PAUSE_SECONDS = 0.004;

const HOLDER_WAITS_FOR_US = `EXISTS (SELECT FROM pg_locks WHERE relation = wanted AND granted
  AND pg_backend_pid() = ANY (pg_blocking_pids(pid)))`;

const OUT_OF_TIME = "budget > interval '0' AND clock_timestamp() >= began + budget";

/**
 * An application takes its locks in any order, so no order of ours is safe. This waits long only while it holds nothing.
 * When a later lock does not come soon, or its holder waits for us, it lets go of all, long before anyone is found
 * deadlocked, and begins again with that one. `lock_timeout` bounds the whole.
 */
function takeAll(locks: readonly Lock[]): string {
  const take = "EXECUTE statements ->> wanted::text";
  return doBlock(
    `LOOP
    BEGIN
      wanted := ids[1];
      ${take};
      FOREACH wanted IN ARRAY ids[2:] LOOP
        FOREACH patience IN ARRAY ARRAY[${PATIENCE_MS.join(", ")}] LOOP
          BEGIN
            PERFORM set_config('lock_timeout', patience::text, true);
            ${take};
            EXIT;
          EXCEPTION WHEN lock_not_available THEN
            IF patience = ${PATIENCE_MS.at(-1)} OR ${OUT_OF_TIME} OR ${HOLDER_WAITS_FOR_US} THEN RAISE; END IF;
          END;
        END LOOP;
      END LOOP;
      PERFORM set_config('lock_timeout', usual, true);
      RETURN;
    EXCEPTION WHEN lock_not_available THEN
      IF ${OUT_OF_TIME} THEN RAISE; END IF;
      ids := wanted || array_remove(ids, wanted);
    END;
    -- Those who were held up are about to want the very lock that comes first now.
    PERFORM pg_sleep(random() * ${LONGEST_PAUSE_SECONDS});
  END LOOP`,
    [
      `statements jsonb := ${textLiteral(JSON.stringify(Object.fromEntries(locks)))}`,
      `ids oid[] := '{${locks.map(([id]) => id).join(",")}}'`,
      "wanted oid",
      "patience integer",
      "usual text := current_setting('lock_timeout')",
      "budget interval := usual::interval",
      "began timestamptz := clock_timestamp()",
    ],
  );
}

/** The locks that a swap needs, with those on the shadow and the queue of `job`. */
function swapLocks(
  connection: Connection,
  table: ObjectName,
  reshape: readonly TableOperation[],
  job?: Located,
): Promise<Lock[]> {
  const made = (part: string): string => (job === undefined ? "NULL" : tableOid(own(job, part)));
  const newParents = reshape.flatMap((step) =>
    step.kind === "addConstraint" && step.constraint.kind === "foreignKey" ? [step.constraint.referencedTable] : [],
  );
  // LOCK refuses a sequence, and would take all that a view reads. Giving either to its own owner only locks it.
  return read<Lock[]>(
    connection,
    `ARRAY(${related({ table }, reshape)}, wanted (id, place) AS (
      SELECT ${made("shadow")}::oid, -1000
      UNION ALL SELECT id, -depth FROM replaced
      UNION ALL SELECT unnest(ARRAY[conrelid, confrelid]), 1 FROM foreign_keys
      ${newParents.map((parent) => `UNION ALL SELECT ${tableOid(parent)}, 1`).join(" ")}
      UNION ALL SELECT id, 2 FROM sequences
      UNION ALL SELECT ${made("queue")}, 3
    ) SELECT json_build_array(oid::text, CASE WHEN relkind IN ('v', 'S') THEN format('ALTER TABLE %s OWNER TO %s', oid::regclass, relowner::regrole)
      ELSE format('LOCK TABLE %s IN ACCESS EXCLUSIVE MODE', oid::regclass) END)
    FROM pg_class WHERE oid = ANY (ARRAY(SELECT id FROM wanted))
      AND CASE WHEN relkind IN ('v', 'S') THEN pg_has_role(relowner, 'USAGE') ELSE has_table_privilege(oid, 'UPDATE, DELETE, TRUNCATE') END
    ORDER BY (SELECT min(place) FROM wanted WHERE id = oid), oid)`,
    { jit: "'off'" },
  );
}

/** A table that does not exist is left for its own step to report. */
async function tableLocks(connection: Connection, table: ObjectName): Promise<Lock[]> {
  const { rows } = await connection.run(`SELECT oid FROM pg_class WHERE oid = ${tableOid(table)}`);
  return rows.map(({ oid }) => [oid ?? "", `LOCK TABLE ${objectName(table)} IN ACCESS EXCLUSIVE MODE`]);
}

export async function lockTogether(
  connection: Connection,
  tables: Parameters<NonNullable<OnlineAccess["lockTogether"]>>[0],
): Promise<void> {
  const locks: Lock[] = [];
  for (const { table, reshape } of tables)
    locks.push(...(reshape ? await swapLocks(connection, table, reshape) : await tableLocks(connection, table)));
  if (locks.length > 0) await connection.run(takeAll([...new Map(locks)]));
}

export async function lockRelated(
  connection: Connection,
  job: Located,
  reshape: readonly TableOperation[],
): Promise<void> {
  const locks = await swapLocks(connection, job.table, reshape, job);
  if (locks.length > 0) await connection.run(takeAll(locks));
}
