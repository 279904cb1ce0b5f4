import { generateTypes } from "../../tooling/row-types";
import type { Report } from "../command";
import { deliver, type GeneratorFlags } from "../generated-file";
import { offlineHistory } from "../offline";

export async function run(flags: GeneratorFlags): Promise<Report> {
  return deliver(await generateTypes(await offlineHistory(flags)), flags.out);
}
