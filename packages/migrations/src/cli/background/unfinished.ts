import { commandFor } from "../../background/commands";
import type { BackgroundState, BackgroundStatus } from "../../background/types";
import type { Migrator } from "../../runner/migrator";
import { printable } from "../printable";

const NEXT_STEP: Partial<Record<BackgroundState, string>> = {
  paused: "resume",
  quarantined: "show",
  failed: "show",
  aborted: "retry",
};

export async function unfinishedWork(migrator: Migrator): Promise<BackgroundStatus[]> {
  return (await migrator.background.list()).filter(({ state }) => state !== "finished" && state !== "discarded");
}

/** Whether workers have nothing left to do but to keep it in step until its cutover. */
export function isReady({ state }: BackgroundStatus): boolean {
  return state === "ready";
}

/** Lines to end a report with: what is unfinished in this history, and what to run. */
export function unfinishedLines(unfinished: readonly BackgroundStatus[], history: string | undefined): string[] {
  if (unfinished.length === 0) return [];
  const { listLines } = require("./listing") as typeof import("./listing");
  const steps = unfinished.map(({ state, name, message }) => {
    if (message !== undefined) return printable(message);
    const command = NEXT_STEP[state] === undefined ? "work --until-done" : `background ${NEXT_STEP[state]} ${name}`;
    return printable(`Run ${commandFor(history, command)}.`);
  });
  return ["", "Unfinished background migrations:", ...listLines(unfinished), ...new Set(steps)];
}
