import { FluensError, knexOver, knexTableName, type Provider } from "@fluens/migrations/provider";
import type { Knex } from "knex";
import { Connection } from "../connection/connection";
import { PostgresSession } from "../connection/session";
import { postgresDialect } from "../dialect";
import type { MigrationLock } from "../lock";
import type { PGliteDatabase } from "./database";
import type { Embedded } from "./embedded";

export type { PGliteDatabase };

const KNEX_CONFIG: Knex.Config = { client: "pg" };

/** A session has the one connection to itself, and the data directory is locked against other processes. */
const HELD_LOCK: MigrationLock = { watchesClient: false, tryLock: async () => async () => {}, close: async () => {} };

/**
 * PostgreSQL inside this process, which needs the package `@electric-sql/pglite`. It takes a data directory, a PGlite
 * of your own, which it never closes, or nothing for a database in memory.
 */
export function pglite(given?: string | PGliteDatabase): Provider {
  // A line ending left by a `.env` file would name another directory.
  const target = typeof given === "string" ? given.replace(/[\r\n]+$/, "") : given;
  const isValid =
    typeof target === "string" ? target !== "" : target === undefined || typeof target?.execProtocolRaw === "function";
  if (!isValid) {
    throw new FluensError(
      "invalid-options",
      "pglite() takes a data directory, a PGlite, or nothing for a database in memory.",
    );
  }
  let opening: Promise<Embedded> | undefined;
  let knex: Knex | undefined;
  const lent = new Map<object, Connection>();

  function open(): Promise<Embedded> {
    const { openEmbedded } = require("./embedded") as typeof import("./embedded");
    return (opening ??= openEmbedded(target).catch((error: unknown) => {
      opening = undefined;
      throw error;
    }));
  }

  async function acquire(): Promise<object> {
    const connection = new Connection(await (await open()).lease());
    lent.set(connection.client, connection);
    return connection.client;
  }

  async function release(client: object): Promise<void> {
    const connection = lent.get(client);
    lent.delete(client);
    await connection?.close();
  }

  return {
    dialect: postgresDialect,
    maxSessions: 1,
    connect: async () => new PostgresSession(await (await open()).lease(), HELD_LOCK, KNEX_CONFIG),
    knex: () => (knex ??= knexOver(KNEX_CONFIG, { acquire, release })),
    tableName: knexTableName,
    async close(): Promise<void> {
      const embedded = await opening?.catch(() => undefined);
      opening = undefined;
      await embedded?.close();
    },
  };
}
