import { applyChange } from "../background/changes";
import { unworkable, type KeyWalker } from "../background/keyed-table";
import type { Selection } from "../background/method";
import { transformEach, type Applied } from "../background/transform";
import { displayName } from "../operations/values";
import type { Rebuild } from "../operations/long-work";
import type { Link } from "../partitions/link";
import type { Copy, Shadow } from "../provider/online-access";
import type { TrackedWork, Tracking } from "../background/tracking";
import { refuseChangedReferents } from "./references";

async function copyRows(
  link: Link,
  walker: KeyWalker,
  shadow: Shadow,
  { change }: Rebuild,
  selection: Selection,
): Promise<Applied> {
  const { where, deadline, again } = selection;
  const copy = { where, evictQueued: again };
  if (change?.kind !== "transform") return { changed: await shadow.copy({ ...copy, set: change?.set }) };
  const known = new Set((await shadow.columns()).map(({ name }) => name));
  const patches: NonNullable<Copy["patches"]>[number][] = [];
  const stopped = await transformEach(link, walker, { where }, change.transform, deadline, (key, names, values) => {
    for (const name of names) checkWritable(walker, known, name);
    patches.push({ key, cells: Object.fromEntries(names.map((name, index) => [name, values[index]])) });
  });
  return { changed: patches.length === 0 ? 0 : await shadow.copy({ ...copy, patches }), stopped };
}

export function checkWritable({ target }: KeyWalker, known: ReadonlySet<string>, name: string): void {
  if (!known.has(name)) throw unworkable(`"${name}" is not a column of the new ${displayName(target.table)}.`);
  if (target.key.some((column) => column.name === name)) {
    throw unworkable(`A rebuild cannot change the values of "${name}": the rows are matched by that key.`);
  }
}

/** Brings the selected rows up to date, in place or in the shadow. The one worker serves both. */
export async function bringUpToDate(
  link: Link,
  walker: KeyWalker,
  tracking: Tracking,
  work: TrackedWork,
  selection: Selection,
): Promise<Applied> {
  const { queue, shadow } = tracking;
  if (work.kind === "backfill")
    return await queue.muted(() => applyChange(link, walker, work, selection.where, selection.deadline));
  if (shadow === undefined) throw new TypeError("A rebuild has a shadow.");
  if (selection.keys === undefined) return await copyRows(link, walker, shadow, work, selection);
  const where = queue.among(selection.keys);
  // A row that has gone from the table is not copied again, and so goes from the shadow.
  await shadow.remove(where);
  const applied = await copyRows(link, walker, shadow, work, selection);
  // The ranges are checked all at once, before the fence. A row may be written after that.
  await refuseChangedReferents(tracking, walker.target, work, where);
  return applied;
}
