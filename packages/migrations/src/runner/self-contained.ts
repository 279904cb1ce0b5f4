import { createRequire } from "node:module";
import { dirname } from "node:path";
import { compileFunction } from "node:vm";
import { transform } from "sucrase";

const TYPESCRIPT_FILE = /\.[cm]?ts$/i;
/** Sucrase drops a namespace, values and all. */
const NAMESPACE = /\b(?:namespace|module)\b(?!\.exports\b)/;
const FOREIGN_IMPORT = /\brequire\b(?!\(["']@fluens\/)/;

/** By folder and name. Node would search the packages again for each file. */
const imported = new Map<string, unknown>();

function importFrom(path: string, name: string): unknown {
  const key = `${dirname(path)}\0${name}`;
  if (!imported.has(key)) imported.set(key, createRequire(path)(name));
  return imported.get(key);
}

/**
 * Most migrations import nothing but Fluens. Those need no module loader, and compile twenty times as fast without one.
 * Gives a function that evaluates such a file to its exports, and `undefined` for any other file.
 */
export function compileSelfContained(source: string, path: string): (() => unknown) | undefined {
  if (NAMESPACE.test(source)) return undefined;
  try {
    const { code } = transform(source, {
      transforms: TYPESCRIPT_FILE.test(path) ? ["typescript", "imports"] : ["imports"],
      disableESTransforms: true,
    });
    if (FOREIGN_IMPORT.test(code)) return undefined;
    const body = compileFunction(code, ["exports", "require", "module", "__filename", "__dirname"], { filename: path });
    return () => {
      const module = { exports: {} };
      body(module.exports, (name: string) => importFrom(path, name), module, path, dirname(path));
      return module.exports;
    };
  } catch {
    // A decorator, `import.meta` or a top-level `await`, which the loader understands, or a mistake, which it names.
    return undefined;
  }
}
