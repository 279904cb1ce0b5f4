import { FluensError } from "../errors";
import type { GeneratedOperation } from "../operations/operation";
import { isGenerated, type Step } from "../planning/plan";
import type { Database } from "./database";

function generatedBy(step: Step): readonly GeneratedOperation[] {
  if (isGenerated(step)) return [step.operation];
  return step.operation.kind === "rebuild" ? step.operation.reshape : [];
}

/** Refuses a migration that this server is too old for. */
export async function refuseUnmet(database: Database, name: string, steps: readonly Step[]): Promise<void> {
  const all = steps.flatMap(generatedBy).flatMap((operation) => database.dialect.requirements?.(operation) ?? []);
  for (const [test, unmet] of new Map(all.map((each) => [each.test, each.unmet]))) {
    if (!(await database.holds(test))) throw new FluensError("unsupported", `Migration ${name}: ${unmet}`);
  }
}
