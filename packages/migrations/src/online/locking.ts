import type { WorkContext } from "../background/context";
import { methodOf } from "../background/finishing";
import type { Job } from "../background/jobs";
import { isLarge } from "../background/keyed-table";
import type { Operation } from "../operations/operation";
import type { ObjectName } from "../operations/values";
import type { Link } from "../partitions/link";
import { locateTables } from "../partitions/own-table";
import { PARTITION_TABLES } from "../partitions/tables";
import type { TableToLock } from "../provider/online-access";
import { familyOf } from "./bigint";

// One transaction may need several tables. Taken one by one, the later lock would always be held by a busy writer who
// waits for the earlier.

/** A family is found by reading the whole schema, which is not to be repeated while writers wait. */
const families = new WeakMap<Link, Map<Operation, ObjectName[]>>();

export async function tablesFollowed(link: Link, operation: Operation): Promise<ObjectName[]> {
  if (operation.kind === "convertToBigint") {
    const known = families.get(link) ?? new Map<Operation, ObjectName[]>();
    const { schema } = await locateTables(link, PARTITION_TABLES);
    const tables =
      known.get(operation) ?? (await familyOf(link, schema, operation)).widenings.map(({ table }) => table);
    families.set(link, known.set(operation, tables));
    return tables;
  }
  const follows = operation.kind === "rebuild" || (operation.kind === "backfill" && operation.visits !== "once");
  return follows && operation.options.capture !== "manual" ? [operation.table] : [];
}

async function largeOnes(link: Link, tables: readonly ObjectName[], largeTableBytes: number): Promise<TableToLock[]> {
  const large: TableToLock[] = [];
  for (const table of tables) if (await isLarge(link, table, largeTableBytes)) large.push({ table });
  return large;
}

/** Inside a transaction: locks the large ones of these tables, and with them those whose writes `next` are about to follow. */
export async function lockToFollow(
  link: Link,
  tables: readonly ObjectName[],
  next: readonly Operation[],
  largeTableBytes: number,
): Promise<void> {
  const online = link.session.onlineAccess?.();
  if (online?.lockTogether === undefined || tables.length + next.length < 2) return;
  const large = await largeOnes(link, tables, largeTableBytes);
  // Work that needs no such lock may take long, and the writers of later tables are not to wait for it.
  if (large.length === 0) return;
  for (const operation of next)
    large.push(...(await largeOnes(link, await tablesFollowed(link, operation), largeTableBytes)));
  if (large.length > 1) await online.lockTogether(large);
}

/** Inside a transaction: locks the small tables of those jobs that were put off, and are about to be done. */
export async function lockToFinish(link: Link, context: WorkContext, jobs: readonly Job[]): Promise<void> {
  const online = link.session.onlineAccess?.();
  if (online?.lockTogether === undefined || jobs.length < 2) return;
  const small: TableToLock[] = [];
  for (const job of jobs) {
    if (job.details.deferred !== true || (await isLarge(link, job.table, context.largeTableBytes))) continue;
    const { work } = await methodOf(context, job);
    small.push({ table: job.table, reshape: work.kind === "rebuild" ? work.reshape : undefined });
  }
  if (small.length > 1) await online.lockTogether(small);
}
