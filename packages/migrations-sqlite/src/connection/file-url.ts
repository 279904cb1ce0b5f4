import { FluensError } from "@fluens/migrations/provider";
import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";

/** What only Prisma's pool would use. */
const IGNORED = /^(?:connection_limit|(?:socket|pool)_timeout)$/;
const PRISMA_FOLDER = "prisma";

function decodedPath(path: string): string {
  try {
    return fileURLToPath(`file:${path}`);
  } catch (cause) {
    throw new FluensError("invalid-options", "The file: URL cannot be read. Write a % of the path as %25.", { cause });
  }
}

/** The file of `file:///data/app.db`, or of Prisma's `file:./dev.db`. */
export function pathOfFileUrl(url: string): string {
  const [, path = "", query] = /^file:([^?]*)\??(.*)$/is.exec(url) ?? [];
  if ([...new URLSearchParams(query).keys()].some((name) => !IGNORED.test(name)))
    throw new FluensError("invalid-options", "Fluens cannot honour the options of a file: URL. Remove them.");
  if (/^\/\/(?:localhost)?\//.test(path)) return decodedPath(path);
  if (path.startsWith("//"))
    throw new FluensError("invalid-options", "A file:// URL needs an absolute path. Write file:./name.db instead.");
  if (path === "" || path === ":memory:" || isAbsolute(path) || !existsSync(PRISMA_FOLDER)) return path;
  // Prisma starts from its schema's folder up to version 6, and from the project's since.
  const candidates = [path, join(PRISMA_FOLDER, path)];
  const [found, another] = candidates.filter((file) => existsSync(file));
  if (found !== undefined && another === undefined) return found;
  const choices = candidates.map((file) => `sqlite:${file}`).join(" or ");
  throw new FluensError(
    "invalid-options",
    `file:${path} may mean ${candidates.join(" or ")}, depending on Prisma's version. Pass the one path, as in --url ${choices}.`,
  );
}
