import fs from "node:fs";
import path from "node:path";
import { startProcess } from "./processes";
import { createFolder, repositoryRoot } from "./project";

/** Type-checks these files strictly against the built packages, and resolves to the compiler's complaints. */
export async function typeErrors(files: Record<string, string>): Promise<string> {
  const compilerOptions = { noEmit: true, noImplicitOverride: true, types: ["node", "jest"] };
  const config = { extends: path.join(repositoryRoot, "tsconfig.base.json"), compilerOptions };
  const { dir } = createFolder({ ...files, "tsconfig.json": JSON.stringify(config) });
  fs.symlinkSync(path.join(repositoryRoot, "node_modules"), path.join(dir, "node_modules"), "junction");
  const tsc = path.join(repositoryRoot, "node_modules/typescript/bin/tsc");
  const { code, stdout, stderr } = await startProcess(process.execPath, [tsc], { cwd: dir }).done;
  return code === 0 ? "" : `tsc exited with ${code}:\n${stdout}${stderr}`;
}
