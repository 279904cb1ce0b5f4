import { execFile } from "node:child_process";
import path from "node:path";
import { promisify } from "node:util";
import { FLUENS_COMMAND, profileProcess, type Command } from "../measure";
import { assertRows } from "./table";

/** The row-by-row script is too slow to run whole. */
export const ROW_BY_ROW_SHARE = 0.1;

export interface Contender {
  readonly name: string;
  /** Adds the column, fills it and checks the rows. `mb` is the peak memory of a Fluens process. */
  run(url: string, rows: number): Promise<{ ms: number; mb?: number }>;
}

export interface Workload {
  readonly title: string;
  /** How many times faster than the baseline Fluens must be. */
  readonly goal: number;
  readonly baseline: Contender;
  readonly api: Contender;
  readonly cli: Contender;
}

export const CENTS_ARE_RIGHT = "cents = total * 100";
export const SLUG_IS_RIGHT = "slug = 'post-no-' || id";

function host(name: string): string {
  return path.join(__dirname, "hosts", `${name}.js`);
}

function wholeProcess(name: string, isRight: string, command: (url: string) => Command): Contender {
  return {
    name,
    async run(url, rows) {
      const profile = await profileProcess(command(url), __dirname);
      await assertRows(url, isRight, rows);
      return profile;
    },
  };
}

function fluens(folder: string, isRight: string): Pick<Workload, "api" | "cli"> {
  const dir = path.join(__dirname, "migrations", folder);
  const node = process.execPath;
  return {
    api: wholeProcess("Fluens (API)", isRight, (url) => [node, host("fluens"), url, dir]),
    cli: wholeProcess("Fluens (CLI)", isRight, (url) => [
      ...FLUENS_COMMAND,
      "up",
      "--wait",
      "--url",
      url,
      "--dir",
      dir,
    ]),
  };
}

const rowByRow: Contender = {
  name: "row by row, extrapolated",
  async run(url, rows) {
    const share = Math.ceil(rows * ROW_BY_ROW_SHARE);
    const { stdout } = await promisify(execFile)(process.execPath, [host("row-by-row"), url, String(share)]);
    await assertRows(url, SLUG_IS_RIGHT, share);
    return { ms: (Number(stdout) * rows) / share };
  },
};

export const WORKLOADS: readonly Workload[] = [
  {
    title: "By an expression",
    goal: 2,
    baseline: wholeProcess("pgroll's method", CENTS_ARE_RIGHT, (url) => [process.execPath, host("pgroll-method"), url]),
    ...fluens("expression", CENTS_ARE_RIGHT),
  },
  { title: "By a function", goal: 5, baseline: rowByRow, ...fluens("function", SLUG_IS_RIGHT) },
];
