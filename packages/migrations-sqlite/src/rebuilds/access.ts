import type { OnlineAccess, Session, Shadow, TableOperation, Tracked } from "@fluens/migrations/provider";
import { hash } from "node:crypto";
import { hasStatistics } from "../ddl/rebuild";
import { storedObjects } from "../introspection/objects";
import { storedName } from "../quoting";
import { copyRows } from "./copy";
import { own, ownSql } from "./names";
import { obstacles } from "./obstacles";
import { hasOrphans, referredColumns, replacesValues } from "./orphans";
import { createShadow, validate } from "./plan";
import { keyQueue } from "./queue";
import { shapeOf, type SessionOver } from "./shape";
import { swap, type WithDatabase } from "./swap";
import { widenInPlace } from "./widening";

/** Rows that ANALYZE reads of each index, while writers wait. */
const ANALYSIS_LIMIT = 1000;

/** Statistics change the plans of queries, so only a table that had them gets them. */
async function analyze(session: Session, tracked: Tracked): Promise<void> {
  if (!(await hasStatistics(session, storedName(tracked.table)))) return;
  const [setting] = await session.query("PRAGMA analysis_limit");
  await session.execute(`PRAGMA analysis_limit = ${ANALYSIS_LIMIT}`);
  try {
    await session.execute(`ANALYZE ${ownSql(tracked, "shadow")}`);
  } finally {
    await session.execute(`PRAGMA analysis_limit = ${setting?.analysis_limit}`);
  }
}

function shadowOf(
  session: Session,
  sessionOver: SessionOver,
  withDatabase: WithDatabase,
  tracked: Tracked,
  reshape: readonly TableOperation[],
): Shadow {
  return {
    obstacles: () => obstacles(session, sessionOver, tracked, reshape),
    async fingerprint() {
      const { table, indexes } = await shapeOf(session, tracked);
      // A table that was dropped and made again has the same text, but has lost its capture.
      const capture = await storedObjects(session, `type = 'trigger' AND name GLOB '${own(tracked, "*")}'`);
      const texts = [...[table, ...indexes].map(({ sql }) => sql), ...capture.map(({ name }) => name)];
      return hash("sha256", JSON.stringify(texts.sort()));
    },
    create: () => createShadow(session, sessionOver, tracked, reshape),
    columns: async () => (await session.catalog.tables([{ name: own(tracked, "shadow") }]))[0]?.columns ?? [],
    copy: (copy) => copyRows(session, tracked, reshape, copy),
    remove: (where) => session.execute(`DELETE FROM ${ownSql(tracked, "shadow")} WHERE ${where}`),
    buildNextIndex: () => analyze(session, tracked).then(() => false),
    // A snapshot holds the schema too, so an old one goes on reading the old table.
    olderSnapshots: () => Promise.resolve(() => Promise.resolve(false)),
    hasOrphans: (reference) => hasOrphans(session, tracked, reference),
    referredColumns: () => referredColumns(session, tracked),
    replacesValues: (column, where) => replacesValues(session, tracked, column, where),
    // The transaction has held the one write lock since it began.
    lock: () => Promise.resolve(),
    swap: () => swap(session, withDatabase, tracked),
    validate: () => validate(session, tracked),
    async drop() {
      await keyQueue(session, tracked).drop();
      for (const part of ["shadow", "old", "plan"])
        await session.execute(`DROP TABLE IF EXISTS ${ownSql(tracked, part)}`);
    },
  };
}

export function onlineAccess(session: Session, sessionOver: SessionOver, withDatabase: WithDatabase): OnlineAccess {
  return {
    queue: (tracked) => keyQueue(session, tracked),
    widenInPlace: (table, widening) => widenInPlace(session, sessionOver, withDatabase, table, widening),
    shadow: (tracked, reshape) => shadowOf(session, sessionOver, withDatabase, tracked, reshape),
  };
}
