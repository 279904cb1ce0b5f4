import type { Job } from "./jobs";

/** A command line for a remedy, in backticks. Without its history's name it would not find a module's job. */
export function commandFor(history: string | undefined, words: string): string {
  return `\`fluens ${words}${history ? ` --name ${history}` : ""}\``;
}

export function commandOn({ history, name }: Pick<Job, "history" | "name">, verb: string): string {
  return commandFor(history, `background ${verb} ${name}`);
}
