import { createKnex } from "@fluens/migrations/provider";
import type { Knex } from "knex";
import type { Client, Pool, PoolConfig } from "pg";
import type { Lease } from "./connection";
import type { ConnectionSource } from "./source";

const DEFAULTS: PoolConfig = {
  fallback_application_name: "fluens",
  connectionTimeoutMillis: 15_000,
  // The lock's connection is silent for as long as a migration takes, and a firewall may drop a silent one.
  keepAlive: true,
  keepAliveInitialDelayMillis: 30_000,
};

/** The client that honours the URL's `channel_binding=require`, which pg does not read. */
function boundClient({ connectionString = "" }: PoolConfig): { Client: typeof Client } | undefined {
  if (!/[?&]channel_binding=require\b/.test(connectionString)) return undefined;
  return { Client: (require("./channel-binding") as typeof import("./channel-binding")).BoundClient };
}

function openPool(config: PoolConfig): Pool {
  const pg = require("pg") as typeof import("pg");
  // A session takes two connections, so any limit could leave sessions waiting for each other.
  const pool = new pg.Pool({ ...config, ...boundClient(config), max: Infinity, allowExitOnIdle: true });
  // The pool drops an idle connection that fails. Without a listener, it would end the process too.
  return pool.on("error", () => {});
}

/** Connections that Fluens opens itself. */
export function poolSource(given: PoolConfig): ConnectionSource {
  const config = { ...DEFAULTS, ...given };
  const knexConfig = { client: "pg", connection: config as Knex.PgConnectionConfig, pool: { min: 0 } };
  let pool: Pool | undefined;
  let knex: Knex | undefined;

  async function lease(): Promise<Lease> {
    const client = await (pool ??= openPool(config)).connect();
    return { client: client as unknown as Client, end: async (reusable) => client.release(!reusable) };
  }

  function openKnex(): Knex {
    const opened = createKnex(knexConfig);
    const client = opened.client as { driver: object };
    client.driver = { ...client.driver, ...boundClient(config) };
    return opened;
  }

  return {
    knexConfig,
    lease,
    leaseForLock: lease,
    knex: () => (knex ??= openKnex()),
    async close(): Promise<void> {
      const opened = { pool, knex };
      pool = knex = undefined;
      await opened.knex?.destroy();
      await opened.pool?.end();
    },
  };
}
