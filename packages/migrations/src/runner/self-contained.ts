import { createRequire } from "node:module";
import { dirname } from "node:path";
import { compileFunction } from "node:vm";
import { transform } from "sucrase";

const TYPESCRIPT_FILE = /\.[cm]?ts$/i;
/** What Sucrase would give another meaning, and no error. A false alarm costs only time. */
const MISREAD = [
  // It drops a namespace, values and all.
  /\b(?:namespace|module)\b(?!\.exports\b)/,
  // It takes a type away and puts no brackets or semicolon in its place.
  /\b(?:as|satisfies) \w+ [*/%+-] |\breturn\s*</,
  /(?:[\w}\]]|[^=]>)[ \t\r]*\n\s*[([]/,
];
/** Another module, or a default import, which Fluens's packages do not have. */
const FOREIGN_IMPORT = /\brequire\b(?!\(["']@fluens\/)|\b_interopRequireDefault\b/;

/** By folder and name. Node would search the packages again for each file. */
const imported = new Map<string, unknown>();

function importFrom(path: string, name: string): unknown {
  const key = `${dirname(path)}\0${name}`;
  if (!imported.has(key)) imported.set(key, createRequire(path)(name));
  return imported.get(key);
}

/**
 * Most migrations import nothing but Fluens. Those need no module loader, and compile twenty times as fast without one.
 * Gives such a file's exports, and `undefined` for any other file.
 */
export function evaluateSelfContained(source: string, path: string): { readonly exports: unknown } | undefined {
  if (MISREAD.some((pattern) => pattern.test(source))) return undefined;
  try {
    const { code } = transform(source, {
      transforms: TYPESCRIPT_FILE.test(path) ? ["typescript", "imports"] : ["imports"],
      disableESTransforms: true,
    });
    if (FOREIGN_IMPORT.test(code)) return undefined;
    const body = compileFunction(code, ["exports", "require", "module", "__filename", "__dirname"], { filename: path });
    const module = { exports: {} };
    body(module.exports, (name: string) => importFrom(path, name), module, path, dirname(path));
    return module;
  } catch {
    // A decorator, `import.meta`, a top-level `await` or an import below its use, which the loader understands, or a
    // mistake, which it names.
    return undefined;
  }
}
