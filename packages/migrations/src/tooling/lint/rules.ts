import type { Breakage } from "../../planning/breaking";
import type { LintFault } from "../../provider/sql-reader";

export const WAIVERS: Record<LintFault["effect"], string | undefined> = {
  blocks: 'If the table is small or the wait is acceptable, put it inside this.allowBlocking("reason", () => {…}).',
  breaks: "Add `static breaking = true` to keep older code from starting, or `= false` if no running code is affected.",
  fails: undefined,
};

const BREAKAGES: Record<Breakage["effect"], Omit<LintFault, "effect">> = {
  drops: {
    rule: "drop",
    reason: "Running code that still names it fails.",
    remedy: "Release code that does not use it, and drop it a release later.",
  },
  renames: {
    rule: "rename",
    reason: "Running code fails on the old name.",
    remedy: "Add the new one beside the old, move the code over, and drop the old one a release later.",
  },
  requires: {
    rule: "required-column",
    reason: "Running code that writes no value to the column fails, and so does the migration if a row has none.",
    remedy: "Give a new column a default. Or leave it nullable, and require it a release after all code fills it.",
  },
  retypes: {
    rule: "changed-type",
    reason: "Running code expects the old type, and the history does not show that the new one is only longer.",
    remedy: "Add a column of the new type, and move the code over to it.",
  },
  "drops-default": {
    rule: "dropped-default",
    reason: "Running code that leaves the column out of an insert no longer gets its value.",
    remedy: "Release code that supplies the value, and drop the default a release later.",
  },
};

export function breakageFault({ effect }: Breakage): LintFault {
  return { ...BREAKAGES[effect], effect: "breaks" };
}
