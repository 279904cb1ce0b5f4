import type { Direction } from "../dsl/migration";
import { FluensError } from "../errors";
import { checksum } from "../operations/checksum";
import { describeOperation } from "../operations/describe";
import type { Step } from "../planning/plan";
import type { Commit } from "../provider/dialect";

/** A step that has run. */
interface FinishedStep {
  readonly checksum: string;
  /** For a condition: what was decided. It is not asked again, since the steps inside may have changed the answer. */
  readonly held?: boolean;
}

/** An online step that has begun. */
export interface StepUnderWay {
  /** Absent once it is being undone. */
  readonly checksum?: string | undefined;
  readonly phasesDone: number;
  readonly undo?: readonly Commit[] | undefined;
}

/** How far a migration of several commits has come. It is stored as JSON in the history's `progress` column. */
export interface Journal {
  readonly direction: Direction;
  readonly steps: readonly FinishedStep[];
  readonly current?: StepUnderWay | undefined;
  /** Going down from a half-applied migration: how far up it had come. */
  readonly undoing?: Journal | undefined;
}

export function parseJournal(progress: string): Journal {
  return JSON.parse(progress) as Journal;
}

/** The steps inside a condition count by themselves, so those that have not run may be edited. */
export function stepChecksum(step: Step): string {
  const operation = step.kind === "branch" ? { ...step.operation, operations: [] } : step.operation;
  return checksum([operation]).slice(0, 16);
}

/** How many steps to move on after this one. */
export function stride(step: Step, held: boolean | undefined): number {
  return step.kind === "branch" && held !== true ? 1 + step.length : 1;
}

/** The steps that the journal says have run, and the index of the next. It throws if one of them was edited. */
export function replay(journal: Journal, steps: readonly Step[]): { finished: Step[]; next: number } {
  const finished: Step[] = [];
  let next = 0;
  for (const entry of journal.steps) {
    const step = steps[next];
    if (step === undefined || stepChecksum(step) !== entry.checksum) {
      const now = step === undefined ? "is gone" : `is now "${describeOperation(step.operation)}"`;
      throw new FluensError(
        "history-conflict",
        `its step ${finished.length + 1} has already run, but ${now}. Restore it: only steps that have not run may be edited.`,
      );
    }
    finished.push(step);
    next += stride(step, entry.held);
  }
  if (journal.current !== undefined && journal.current.undo === undefined && !continues(journal.current, steps[next])) {
    throw new FluensError(
      "history-conflict",
      `its step ${finished.length + 1} has begun, and cannot be undone. Finish it as it was, with \`fluens up\`.`,
    );
  }
  return { finished, next };
}

/** Whether this is the step that was under way, and not an edit of it. */
export function continues(current: StepUnderWay, step: Step | undefined): boolean {
  return step !== undefined && stepChecksum(step) === current.checksum;
}
