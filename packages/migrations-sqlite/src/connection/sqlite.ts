import { FluensError, knexOver, StatementError, unquoted, type Provider } from "@fluens/migrations/provider";
import type { Database } from "better-sqlite3";
import type { Knex } from "knex";
import { sqliteDialect } from "../dialect";
import { storedName } from "../quoting";
import { cannotOpen, openDatabase } from "./driver";
import { knexConfig } from "./knex-client";
import { SqliteSession } from "./session";
import { appKnexSource, fileSource, sharedSource, type ConnectionSource, type Lease } from "./sources";

/** A file's path or `file:` URL, `":memory:"`, an open better-sqlite3 Database, or the app's Knex. */
export type SqliteTarget = string | Database | Knex;

function invalid(problem: string): FluensError {
  const remedy = 'Pass the path of a file, ":memory:", a better-sqlite3 Database or a Knex.';
  return new FluensError("invalid-options", `${problem} ${remedy}`);
}

const URL_SCHEME = /^(\w{2,}:\/\/|sqlite:|pglite:)/i;

/** Quotes or a line ending left by a `.env` file would name another file, which SQLite would then make. */
function pathOf(text: string): string {
  const bare = unquoted(text.replace(/[\r\n]+$/, ""));
  if (/^file:/i.test(bare)) return (require("./file-url") as typeof import("./file-url")).pathOfFileUrl(bare);
  if (URL_SCHEME.test(bare) || !/\?\w+=/.test(bare)) return bare;
  throw new FluensError("invalid-options", "A SQLite path takes no options. Remove the ? and what follows it.");
}

function pathSource(file: string): ConnectionSource {
  if (file === ":memory:") return sharedSource(() => openDatabase(file), true);
  const scheme = URL_SCHEME.exec(file)?.[0];
  if (scheme === undefined) return fileSource(file);
  // Not at once: the command evaluates a config with a placeholder URL where it needs no database.
  return sharedSource(() => {
    throw invalid(`sqlite() was given a URL that starts with ${scheme}, not a path.`);
  }, false);
}

function sourceOf(target: SqliteTarget | undefined): ConnectionSource {
  if (typeof target === "function") return appKnexSource(target);
  if (!target || (typeof target === "string" && target.trim() === ""))
    throw invalid("sqlite() was given no database. If it comes from a variable, set that variable.");
  if (typeof target === "string") return pathSource(target);
  if (typeof target.pragma !== "function") throw invalid("sqlite() cannot use this object.");
  return sharedSource(() => {
    if (target.open) return target;
    throw cannotOpen(target.name, new Error("the Database that was given has been closed"));
  }, false);
}

function knexOn(source: ConnectionSource): Knex {
  const leases = new Map<Database, Lease>();
  return knexOver(knexConfig(), {
    async acquire(): Promise<Database> {
      const lease = await source.lease(true);
      leases.set(lease.database, lease);
      return lease.database;
    },
    async release(database: Database): Promise<void> {
      const lease = leases.get(database);
      leases.delete(database);
      lease?.release();
    },
  });
}

/** A SQLite database. Nothing is opened until it is used, and the app's Database or Knex is never closed. */
export function sqlite(given: SqliteTarget | undefined): Provider {
  const target = typeof given === "string" ? pathOf(given) : given;
  const source = sourceOf(target);
  const app = typeof target === "function" ? target : undefined;
  let knex = app;
  return {
    dialect: sqliteDialect,
    // There is one writer, so a second session of a worker would only wait.
    maxSessions: 1,
    async connect(): Promise<SqliteSession> {
      const session = new SqliteSession(source, (app?.client as Knex.Client | undefined)?.config);
      await session.query("SELECT 1 FROM sqlite_master LIMIT 1").catch((error: unknown) => {
        if (error instanceof FluensError && !(error instanceof StatementError)) throw error;
        const cause = error instanceof StatementError ? error.cause : error;
        throw cannotOpen(typeof target === "string" ? target : "the app's connection", cause);
      });
      return session;
    },
    knex: () => (knex ??= knexOn(source)),
    tableName: (name, schema) => storedName({ schema, name }),
    ...(typeof target === "string" &&
      !URL_SCHEME.test(target) && {
        scratchDatabase: (template) =>
          (require("./scratch") as typeof import("./scratch")).scratchDatabase(target, sqlite, template),
      }),
    close: () => source.close(),
  };
}
