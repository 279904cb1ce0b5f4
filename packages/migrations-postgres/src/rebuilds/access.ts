import type { ColumnModel, ObjectName, OnlineAccess, Session, Shadow } from "@fluens/migrations/provider";
import type { TableOperation, Tracked } from "@fluens/migrations/provider";
import { createHash } from "node:crypto";
import type { Connection } from "../connection/connection";
import { tableOid } from "../online/family";
import { captureState, dropTrigger } from "./capture";
import { copySql, prepareCopier, type Copier } from "./copy";
import { createShadow } from "./create";
import { readDefinition } from "./definition";
import { buildNextIndex } from "./indexes";
import { tableFirst } from "./keys";
import { lockRelated, lockTogether } from "./locks";
import { locate, once, own, ownSql } from "./names";
import { obstacles } from "./obstacles";
import { hasOrphans, referredColumns, replacesValues } from "./orphans";
import { readPlan, type Plan } from "./plan";
import { keyQueue } from "./queue";
import { olderSnapshots } from "./snapshots";
import { read, runAll } from "./statements";
import { swap, validate } from "./swap";

/** Reading the catalog costs as much as copying thousands of rows, so it is done once for each claim. */
const copiers = new WeakMap<Tracked["key"], Copier>();

function shadowOf(
  session: Session,
  connection: Connection,
  tracked: Tracked,
  reshape: readonly TableOperation[],
): Shadow {
  const job = once(() => locate(connection, tracked));
  const plan = (): Promise<Plan> => readPlan(connection, tracked);
  const columnsOf = async (table: ObjectName): Promise<readonly ColumnModel[]> =>
    (await session.catalog.tables([table]))[0]?.columns ?? [];
  const columns = (): Promise<readonly ColumnModel[]> => columnsOf(own(tracked, "shadow"));
  const copier = async (): Promise<Copier> => {
    const known =
      copiers.get(tracked.key) ??
      (await prepareCopier(connection, await job(), reshape, {
        plan: await plan(),
        source: await columnsOf(tracked.table),
        target: await columns(),
      }));
    copiers.set(tracked.key, known);
    return known;
  };
  return {
    obstacles: async () => obstacles(connection, await job(), reshape),
    async fingerprint() {
      const definition = await readDefinition(connection, (await job()).table);
      const capture = await read<string[]>(connection, captureState(await job()));
      return createHash("sha256")
        .update(JSON.stringify([definition, capture]))
        .digest("hex");
    },
    create: async () => createShadow(connection, await job(), reshape),
    columns: async () => copiers.get(tracked.key)?.target ?? (await columns()),
    copy: async (copy) => (await runAll(connection, copySql(await copier(), copy))).rowCount ?? 0,
    async remove(where) {
      await runAll(connection, [tableFirst(tracked), `DELETE FROM ${ownSql(tracked, "shadow")} WHERE ${where}`]);
    },
    buildNextIndex: async () => buildNextIndex(connection, await job(), await plan()),
    olderSnapshots: () => olderSnapshots(connection),
    hasOrphans: async (reference) => hasOrphans(connection, await job(), reference),
    referredColumns: async () => referredColumns(connection, await job()),
    replacesValues: async (column, where) => replacesValues(connection, await job(), column, where),
    lock: async () => lockRelated(connection, await job(), reshape),
    swap: async () => swap(connection, await job(), reshape, await plan()),
    async validate() {
      const { rows } = await connection.run(`SELECT WHERE ${tableOid(own(tracked, "plan"))} IS NOT NULL`);
      if (rows.length > 0) await validate(connection, await job(), await plan());
    },
    async drop() {
      await runAll(connection, [
        dropTrigger(tracked, "truncate"),
        dropTrigger(tracked, "capture"),
        `DROP FUNCTION IF EXISTS ${ownSql(tracked, "refuse")}(text)`,
        `DROP TABLE IF EXISTS ${["queue", "shadow", "old", "plan"].map((part) => ownSql(tracked, part)).join(", ")}`,
      ]);
    },
  };
}

export function onlineAccess(session: Session, connection: Connection): OnlineAccess {
  return {
    queue: (tracked) => keyQueue(connection, tracked),
    lockTogether: (tables) => lockTogether(connection, tables),
    shadow: (tracked, reshape) => shadowOf(session, connection, tracked, reshape),
  };
}
