import { FluensError } from "../errors";
import { endsRebuild } from "../operations/long-work";
import type { Operation } from "../operations/operation";
import { commandFor } from "./commands";
import type { WorkContext } from "./context";
import { isOpen, type Job, type Jobs } from "./jobs";
import type { Method } from "./method";
import { obstacleOf } from "./status";

/** Whether the operation must come after this job, for the order of effects to be the same at any size. */
function disturbs(operation: Operation, job: Job, jobs: Jobs): boolean {
  const isRebuild = job.kind === "rebuild";
  if (operation.kind === "addConstraint" && operation.constraint.kind === "foreignKey" && !isRebuild) {
    if (jobs.sameTable(operation.constraint.referencedTable, job.table)) return true;
  }
  if (!("table" in operation) || !jobs.sameTable(operation.table, job.table)) return false;
  if (isRebuild) return endsRebuild(operation, job.details.reshape !== undefined);
  switch (operation.kind) {
    case "createTable":
    case "describeTable":
    case "backfill":
    case "rebuild":
    case "convertToBigint":
      return false;
    case "insertRows":
    case "updateRows":
    case "deleteRows":
      return job.details.tracked !== true;
    case "addColumn":
      // Its values may be computed from those that are still to be written.
      return (operation.existingRows ?? operation.column.computed) !== undefined;
    case "createIndex":
      return operation.index.unique === true;
    default:
      return true;
  }
}

/** The job of that name, after the parts that it was split into. */
export function membersOf(all: readonly Job[], history: string, name: string): Job[] {
  return all.filter((job) => job.history === history && (job.name === name || job.details.partOf === name));
}

/** The jobs that must finish before this operation, in the order in which they must. */
export function jobsBefore(operation: Operation, jobs: Jobs, all: readonly Job[], history: string): Job[] {
  const asked =
    operation.kind === "ensureFinished"
      ? membersOf(all, history, operation.name).filter(({ state }) => state !== "finished")
      : all.filter((job) => isOpen(job) && disturbs(operation, job, jobs));
  const needed = new Set(asked);
  // The set grows while it is walked. A swap ends all other work on its table, and follows its own parts.
  for (const job of needed) {
    if (job.kind !== "rebuild") continue;
    const onTable = all.filter(
      (other) => jobs.sameTable(other.table, job.table) && (other.kind !== "rebuild" || other.ordinal < job.ordinal),
    );
    for (const other of [...onTable, ...membersOf(all, job.history, job.name)]) if (isOpen(other)) needed.add(other);
  }
  return [...needed].sort(
    (a, b) => Number(a.kind === "rebuild") - Number(b.kind === "rebuild") || a.ordinal - b.ordinal,
  );
}

/** Throws unless all of these jobs can be worked on from here. */
export async function refuseObstacles(context: WorkContext, jobs: Jobs, needed: readonly Job[]): Promise<void> {
  for (const job of needed) {
    const obstacle = await obstacleOf(jobs, job);
    if (obstacle !== undefined) throw new FluensError("background", obstacle);
    if (job.history === context.history) continue;
    const command = job.details.tracked === true ? `background cutover ${job.name}` : "work --until-done";
    const message = `The background migration "${job.name}" of another history must finish first. Run ${commandFor(job.history, command)}.`;
    throw new FluensError("background", message);
  }
}

export async function methodOf(context: WorkContext, job: Job): Promise<Method> {
  const method = await context.codeOf(job);
  if (method !== undefined) return method;
  const message = `This code does not have "${job.name}" as migration ${job.version} enqueued it. Run it from the code that does.`;
  throw new FluensError("background", message);
}
