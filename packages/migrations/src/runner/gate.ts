import type { Direction } from "../dsl/migration";
import { isLongWork } from "../operations/long-work";
import { JOBS_TABLE } from "../partitions/table-names";
import type { Step } from "../planning/plan";
import type { Database } from "./database";
import type { WorkGate } from "./work-gate";

const hasJobs = new WeakMap<Database, boolean>();

/** A migration's gate. Where no background work has ever been enqueued there is none, and its code is not loaded. */
export async function gateFor(
  database: Database,
  version: bigint,
  direction: Direction,
  steps: readonly Step[],
): Promise<WorkGate | undefined> {
  // Only the holder of the migration lock enqueues, so one look serves a whole run.
  const needed =
    steps.some(({ operation }) => isLongWork(operation)) ||
    (hasJobs.get(database) ?? (await database.session.catalog.locate(JOBS_TABLE)).exists);
  hasJobs.set(database, needed);
  return needed
    ? new (require("./work-gate") as typeof import("./work-gate")).WorkGate(database, version, direction)
    : undefined;
}
