import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

const ESM_STATEMENT = /^\s*(?:import\s*[{*"']|(?:import|export)\s+[\w${*])/m;
const COMMONJS_TYPE = /"type"\s*:\s*"commonjs"/;

const commonJsByFolder = new Map<string, boolean>();

function isInCommonJsPackage(folder: string): boolean {
  let answer = commonJsByFolder.get(folder);
  if (answer === undefined) {
    const [manifest, parent] = [join(folder, "package.json"), dirname(folder)];
    answer = existsSync(manifest)
      ? COMMONJS_TYPE.test(readFileSync(manifest, "utf8"))
      : parent !== folder && isInCommonJsPackage(parent);
    commonJsByFolder.set(folder, answer);
  }
  return answer;
}

/** Whether Node would take this ES module for CommonJS, and so print a warning before it fails. */
export function isMisplacedEsm(path: string, text: string): boolean {
  const isCommonJs = path.endsWith(".cjs") || (path.endsWith(".js") && isInCommonJsPackage(dirname(path)));
  return isCommonJs && ESM_STATEMENT.test(text);
}
