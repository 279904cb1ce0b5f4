import { execFile } from "node:child_process";
import path from "node:path";
import { promisify } from "node:util";

export type Command = readonly [program: string, ...args: string[]];

export const FLUENS_COMMAND: Command = [
  process.execPath,
  path.resolve(__dirname, "../packages/migrations/bin/fluens.js"),
];

async function run(
  [program, ...args]: Command,
  cwd: string,
  env: NodeJS.ProcessEnv = {},
): Promise<{ ms: number; stderr: string }> {
  const start = performance.now();
  const { stderr } = await promisify(execFile)(program, args, {
    cwd,
    env: { ...process.env, ...env },
    maxBuffer: Infinity,
  });
  return { ms: performance.now() - start, stderr };
}

/** The milliseconds from a process's start to its exit. A failure throws. */
export async function timeProcess(command: Command, cwd: string, env?: NodeJS.ProcessEnv): Promise<number> {
  return (await run(command, cwd, env)).ms;
}

/** The time of a Node process, and its peak resident memory. */
export async function profileProcess([node, ...args]: Command, cwd: string): Promise<{ ms: number; mb: number }> {
  const preload = path.join(__dirname, "print-peak-memory.js");
  // A process inherits the peak of the one it was forked from, so a small shell stands between.
  const { ms, stderr } = await run(["sh", "-c", '"$@"; exit $?', "sh", node, "--require", preload, ...args], cwd);
  return { ms, mb: Number(/peak kilobytes (\d+)/.exec(stderr)?.[1]) / 1024 };
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}

/** Measures every subject once a round, each round starting with the next, and gives a lookup of their medians. */
export async function interleavedMedians<Subject>(
  subjects: readonly Subject[],
  rounds: number,
  measure: (subject: Subject) => Promise<number>,
): Promise<(subject: Subject) => number> {
  const samples = new Map<Subject, number[]>(subjects.map((subject) => [subject, []]));
  for (let round = 0; round < rounds; round++) {
    const first = round % subjects.length;
    for (const subject of [...subjects.slice(first), ...subjects.slice(0, first)]) {
      samples.get(subject)?.push(await measure(subject));
    }
  }
  return (subject) => median(samples.get(subject) ?? []);
}
