import { hash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { extname, join } from "node:path";
import { decodeText } from "./decode-text";

const JAVASCRIPT_FILE = /\.[cm]?js$/;
const AS_TEXT = { encoding: "utf8" } as const;
const NEEDS_TRANSPILING = new Set(["ERR_REQUIRE_ESM", "ERR_REQUIRE_ASYNC_MODULE"]);

/** Node never loads a file twice, so one that was edited since must be evaluated another way. */
const requiredHashes = new Map<string, string>();

/** A file as it was at one moment. */
export interface FileSnapshot {
  /** Absolute. */
  readonly path: string;
  /** Text where the file is UTF-8, which Node reads twice as fast as bytes. */
  readonly content: string | Buffer;
  /** Of its bytes. */
  readonly hash: string;
}

export function snapshotFile(path: string): FileSnapshot {
  const text = readFileSync(path, AS_TEXT);
  const content = text.includes("\ufffd") ? readFileSync(path) : text;
  return { path, content, hash: hash("sha256", content) };
}

/** By default jiti caches in the shared temporary folder, and a config file may hold a password. */
function cacheFolder(path: string): string | false {
  const modules = createRequire(path).resolve.paths("jiti")?.find(existsSync);
  return modules !== undefined && join(modules, ".cache", "jiti");
}

async function transpile({ path, content }: FileSnapshot): Promise<unknown> {
  const { createJiti } = require("jiti") as typeof import("jiti");
  const jiti = createJiti(path, { interopDefault: false, fsCache: cacheFolder(path) });
  const options = { filename: path, ext: extname(path).toLowerCase(), async: true, forceTranspile: true };
  try {
    return await jiti.evalModule(decodeText(Buffer.from(content), path), options);
  } finally {
    // The entry would keep a whole loader alive for each migration.
    delete jiti.cache[path];
  }
}

/** The exports of a user's TypeScript or JavaScript file. */
export async function loadModule(file: string | FileSnapshot): Promise<unknown> {
  const snapshot = typeof file === "string" ? snapshotFile(file) : file;
  const { path, content, hash: fileHash } = snapshot;
  if (
    JAVASCRIPT_FILE.test(path) &&
    typeof content === "string" &&
    (requiredHashes.get(path) ?? fileHash) === fileHash &&
    !(require("./package-type") as typeof import("./package-type")).isMisplacedEsm(path, content)
  ) {
    try {
      const exports: unknown = require(path);
      requiredHashes.set(path, fileHash);
      return exports;
    } catch (error) {
      // Under jest, `import` is a syntax error.
      const { code, name } = error as NodeJS.ErrnoException;
      if (name !== "SyntaxError" && !NEEDS_TRANSPILING.has(code ?? "")) throw error;
    }
  }
  return await transpile(snapshot);
}
