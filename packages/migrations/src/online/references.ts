import { commandOn } from "../background/commands";
import type { Job, Jobs } from "../background/jobs";
import { readKeyedTable, unworkable, type KeyedTable } from "../background/keyed-table";
import { trackingOf, type TrackedWork, type Tracking } from "../background/tracking";
import { FluensError } from "../errors";
import type { ForeignKeyConstraint } from "../operations/definitions";
import type { Rebuild } from "../operations/long-work";
import { displayName } from "../operations/values";
import { constraintOf } from "../schema/constraint-of";

/** Whether the rebuild may give a column of the table other values. */
function mayChange({ reshape, change }: Rebuild, { columns }: KeyedTable, column: string): boolean {
  const isWritten = (name: string): boolean =>
    change?.kind === "transform" ||
    (change !== undefined && Object.hasOwn(change.set, name)) ||
    reshape.some(
      (step) =>
        step.kind === "alterColumn" && step.column === name && (step.change.using ?? step.existingRows) !== undefined,
    );
  return (columns.get(column)?.computed ? [...columns.keys()] : [column]).some(isWritten);
}

function isDropped({ reshape }: Rebuild, column: string): boolean {
  return reshape.some((step) => step.kind === "dropColumn" && step.column === column);
}

/**
 * Rows of other tables would lose their parents, or get the wrong ones. A value that none refers to yet is no safer,
 * since one may be written just before the swap. `where` selects the rows to look at.
 */
export async function refuseChangedReferents(
  { job, shadow }: Tracking,
  target: KeyedTable,
  work: Rebuild,
  where = "1 = 1",
): Promise<void> {
  if (shadow === undefined) return;
  const inDoubt = new Set(
    [...target.columns.keys()].filter(
      (column) =>
        !target.key.some(({ name }) => name === column) && !isDropped(work, column) && mayChange(work, target, column),
    ),
  );
  for (const { column, child } of inDoubt.size === 0 ? [] : await shadow.referredColumns()) {
    if (!inDoubt.delete(column) || !(await shadow.replacesValues(column, where))) continue;
    throw new FluensError(
      "background",
      `"${work.name}" would change values of ${displayName(target.table)}.${column}, which a foreign key of ${child} refers to. ` +
        `Drop that foreign key first, or keep those values and start again with ${commandOn(job, "abort")} and then \`retry\`.`,
    );
  }
}

/** The foreign keys that the rebuild adds, and those of the table whose values it may change. */
async function keysInDoubt({ link }: Jobs, target: KeyedTable, work: Rebuild): Promise<ForeignKeyConstraint[]> {
  const added = work.reshape.flatMap((step) =>
    step.kind === "addConstraint" && step.constraint.kind === "foreignKey" ? step.constraint : [],
  );
  const [model] = await link.session.catalog.tables([work.table]);
  const kept = (model?.constraints ?? [])
    .filter(({ valid }) => valid)
    .map(constraintOf)
    .filter((constraint) => constraint.kind === "foreignKey")
    .filter(({ columns }) => columns.some((column) => mayChange(work, target, column)))
    .filter(({ columns }) => !columns.some((column) => isDropped(work, column)));
  return [...added, ...kept];
}

/** The swap adds foreign keys unchecked, and cannot be undone. So they are tried first, while nobody waits. */
export async function refuseOrphans(jobs: Jobs, job: Job, work: TrackedWork): Promise<void> {
  if (work.kind !== "rebuild") return;
  const target = await readKeyedTable(jobs.link, job.table, job.keyColumns);
  const tracking = trackingOf(jobs, job, target, work);
  const { shadow } = tracking;
  if (shadow === undefined) return;
  await refuseChangedReferents(tracking, target, work);
  for (const constraint of await keysInDoubt(jobs, target, work)) {
    const { name, referencedTable, referencedColumns } = constraint;
    if (jobs.sameTable(referencedTable, job.table)) {
      // Only in these columns is the table sure to have the values that its successor will.
      const kept = [
        ...target.key.map((part) => part.name),
        ...(await shadow.referredColumns()).map(({ column }) => column),
      ];
      if (!referencedColumns.every((column) => kept.includes(column))) continue;
    }
    if (!(await shadow.hasOrphans(constraint))) continue;
    throw unworkable(
      `"${job.name}" has not cut over, because rows of ${displayName(job.table)} would violate the foreign key "${name}". ` +
        `Correct them, or add their parents to ${displayName(referencedTable)}, and run it again.`,
    );
  }
}
