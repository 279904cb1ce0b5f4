import { BIGINT_ADVICE } from "../operations/bigint";
import { commandOn } from "./commands";
import type { Job } from "./jobs";

/** What to do about a job that has caught up. The parts of a conversion all say the same, and name the whole. */
export function readyMessage({ name, history, details }: Job): string {
  const whole = details.partOf ?? name;
  const command = commandOn({ history, name: whole }, "cutover");
  const how = `Finish it with this.ensureFinished(${JSON.stringify(whole)}) in a later migration, or run ${command}.`;
  return details.reshape === undefined ? how : `${how} ${BIGINT_ADVICE}`;
}
