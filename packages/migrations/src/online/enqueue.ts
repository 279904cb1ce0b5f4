import { applyInline, checkedWalker, registerJob, type Origin } from "../background/enqueue";
import { MAX_JOB_NAME_LENGTH, type Job, type JobDetails } from "../background/jobs";
import { isLarge, readTable } from "../background/keyed-table";
import { widen } from "../operations/bigint";
import type { Backfill, ConvertToBigint, Rebuild } from "../operations/long-work";
import type { Operation } from "../operations/operation";
import type { Link } from "../partitions/link";
import { locateTables } from "../partitions/own-table";
import { PARTITION_TABLES } from "../partitions/tables";
import { breakages } from "../planning/breaking";
import { learnColumns } from "../planning/catalog-columns";
import { plan } from "../planning/plan";
import { SchemaFold } from "../schema/fold";
import { familyOf, plainConversion } from "./bigint";
import { lockToFollow, tablesFollowed } from "./locking";
import { start } from "./starting";
import { cannotTrack, type TrackedWork } from "../background/tracking";

/** Whether code from before the cutover fails after it. */
async function isBreaking({ session, dialect }: Link, { table, reshape }: Rebuild): Promise<boolean> {
  const model = await readTable(session, table);
  const known = new SchemaFold(dialect);
  learnColumns(known, table, model);
  return breakages(plan(reshape, dialect), known, dialect).length > 0;
}

/** A small table is left alone until the work is to be finished, so that the change shows at the same point at any size. */
async function enqueueOne(link: Link, work: TrackedWork, origin: Origin, more: JobDetails = {}): Promise<void> {
  const breaking = work.kind === "rebuild" && (await isBreaking(link, work));
  // A key that is wide already needs no copy, though the columns that refer to it may.
  const isIdle = work.kind === "rebuild" && work.reshape.length === 0 && work.change === undefined;
  const inPlace = more.reshape && (await link.session.onlineAccess?.().widenInPlace?.(work.table, more.reshape));
  const needsNoCopy = isIdle || inPlace !== undefined;
  const { jobs, job, waits } = await registerJob(link, work, origin, {
    ...more,
    tracked: true,
    deferred: true,
    blocking: needsNoCopy || origin.largeTableBytes === Infinity,
    breaking,
  });
  const walker = work.kind === "backfill" ? await checkedWalker(link, work) : undefined;
  // A second rebuild cannot begin until the first has given the table its shape.
  const isSecond = work.kind === "rebuild" && waits.some(({ kind }) => kind === "rebuild");
  const online =
    (walker !== undefined && waits.length > 0) || (await isLarge(link, work.table, origin.largeTableBytes));
  if (online && !isSecond && !needsNoCopy) return await start(jobs, job, work);
  if (work.kind === "backfill" && walker !== undefined) await applyInline(link, walker, work);
  await jobs.update(job, { state: "ready" });
}

/** Inside the migration's transaction: begins work that follows a table's writes. `next` is the work that is declared straight after it. */
export async function enqueueTracked(
  link: Link,
  work: Backfill | Rebuild | ConvertToBigint,
  origin: Origin,
  next: readonly Operation[],
): Promise<void> {
  if (work.kind !== "convertToBigint") {
    await lockToFollow(link, await tablesFollowed(link, work), next, origin.largeTableBytes);
    return await enqueueOne(link, work, origin);
  }
  const { name } = work;
  const { schema } = await locateTables(link, PARTITION_TABLES);
  const family = await familyOf(link, schema, work);
  const { widenings } = family;
  if (link.session.onlineAccess === undefined) {
    for (const { table } of widenings) {
      if (await isLarge(link, table, origin.largeTableBytes)) throw cannotTrack(name, table);
    }
    const reshape = plainConversion(family);
    return await enqueueOne(link, { kind: "rebuild", name, table: work.table, reshape, options: {} }, origin, {
      reshape,
    });
  }
  await lockToFollow(link, widenings.map(({ table }) => table).reverse(), next, origin.largeTableBytes);
  for (const [index, widening] of widenings.entries()) {
    const isKey = index === widenings.length - 1;
    const part = `${name.slice(0, MAX_JOB_NAME_LENGTH - 75)}/${index + 1}-${widening.table.name.slice(0, 63)}`;
    const reshape = widen(widening);
    const rebuild: Rebuild = {
      kind: "rebuild",
      name: isKey ? name : part,
      table: widening.table,
      reshape,
      options: work.options,
    };
    await enqueueOne(link, rebuild, origin, { reshape, partOf: isKey ? undefined : name });
  }
}

/** The work of one job of a conversion, whose tables were found when it was enqueued. */
export function conversionWork({ name, table, details }: Job, { options }: ConvertToBigint): Rebuild {
  return { kind: "rebuild", name, table, reshape: details.reshape ?? [], options };
}
