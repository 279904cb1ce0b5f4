import { applyInline, walkerOf } from "../background/enqueue";
import type { Job, Jobs } from "../background/jobs";
import type { Rebuild } from "../operations/long-work";
import type { TableOperation } from "../operations/operation";
import type { Link } from "../partitions/link";
import { NOW } from "../partitions/own-table";
import { runStatements } from "../provider/run-statements";
import { bringUpToDate } from "./copying";
import { refuseChangedReferents } from "./references";
import { createShadow } from "./starting";
import { refuseUncarried, trackingOf, type TrackedWork } from "../background/tracking";

async function run({ session, dialect }: Link, operations: readonly TableOperation[]): Promise<void> {
  for (const operation of operations) await runStatements(session, dialect.statements(operation));
}

/** Without a shadow, the new values are written between making room for them and holding them to the new rules. */
async function alterInPlace(link: Link, { table, reshape, change, options }: Rebuild): Promise<void> {
  if (change === undefined) return await run(link, reshape);
  const before: TableOperation[] = [];
  const after: TableOperation[] = [];
  for (const operation of reshape) {
    if (operation.kind === "addColumn") {
      const { column } = operation;
      const staysAsItIs =
        (column.nullable ?? column.default ?? column.identity ?? column.computed ?? operation.existingRows) !==
        undefined;
      before.push(staysAsItIs ? operation : { ...operation, column: { ...column, nullable: true } });
      if (!staysAsItIs) after.push({ kind: "alterColumn", table, column: column.name, change: { nullable: false } });
    } else if (operation.kind === "alterColumn" && operation.change.nullable === false) {
      before.push({ ...operation, change: { ...operation.change, nullable: undefined } });
      after.push({ kind: "alterColumn", table, column: operation.column, change: { nullable: false } });
    } else {
      (operation.kind === "alterColumn" ? before : after).push(operation);
    }
  }
  await run(link, before);
  const walker = await walkerOf(link, table);
  await applyInline(link, walker, { kind: "backfill", name: "", table, visits: "once", change, options });
  await run(link, after);
}

/** The online way with no one else about, so that a small table ends exactly as a large one does. */
async function swapAtOnce(jobs: Jobs, job: Job, rebuild: Rebuild): Promise<boolean> {
  const { link } = jobs;
  if (link.session.onlineAccess === undefined) return false;
  const needsShadow = rebuild.change !== undefined;
  const [model] = await link.session.catalog.tables([job.table]);
  if (!needsShadow && !model?.constraints.some(({ kind }) => kind === "primaryKey")) return false;
  const walker = await walkerOf(link, job.table);
  const tracking = trackingOf(jobs, job, walker.target, rebuild);
  const { queue, shadow } = tracking;
  if (shadow === undefined || (!needsShadow && (await shadow.obstacles()).length > 0)) return false;
  await refuseUncarried(tracking, job.name);
  // First, since raising a weaker lock later could deadlock with a writer.
  await shadow.lock();
  await queue.create(false);
  await createShadow(tracking, walker, rebuild);
  await walker.eachRange(async (where) => {
    await bringUpToDate(link, walker, tracking, rebuild, { where, deadline: Infinity, again: false });
  });
  while (await shadow.buildNextIndex());
  await refuseChangedReferents(tracking, walker.target, rebuild);
  await queue.drop();
  await shadow.swap();
  await shadow.validate();
  await shadow.drop();
  return true;
}

/** Inside a transaction: does the whole of a job that was put off because its table is small. False if that is no longer so. */
export async function finishPlainly(jobs: Jobs, job: Job, work: TrackedWork): Promise<boolean> {
  const { link } = jobs;
  // Someone else may have finished, started or paused it, and a rebuild's change must not be made twice.
  const locked = await jobs.find(job, "update");
  if (locked?.state !== "ready" || locked.details.deferred !== true) return locked?.state === "finished";
  if (work.kind === "backfill") {
    // Any row may have been written since, and the change is idempotent.
    const lock = link.dialect.lockTable?.(work.table);
    if (lock !== undefined) await link.session.execute(lock);
    await applyInline(link, await walkerOf(link, work.table), work);
  } else if (work.reshape.length > 0 || work.change !== undefined) {
    const widen = job.details.reshape && (await link.session.onlineAccess?.().widenInPlace?.(work.table, work.reshape));
    if (widen !== undefined) await widen();
    else if (!(await swapAtOnce(jobs, job, work))) await alterInPlace(link, work);
  }
  await jobs.update(job, { state: "finished", finished_at: NOW });
  return true;
}
