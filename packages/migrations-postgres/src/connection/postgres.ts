import { connectionFailed, FluensError, knexTableName, type Provider } from "@fluens/migrations/provider";
import type { Knex } from "knex";
import type { PoolConfig } from "pg";
import { postgresDialect } from "../dialect";
import { AdvisoryLock } from "../lock";
import { appKnexSource } from "./app-knex";
import type { Lease } from "./connection";
import type { ReadString } from "./connection-string";
import { Lookout } from "./lookout";
import { poolSource } from "./pool";
import { PostgresSession } from "./session";
import type { ConnectionSource } from "./source";
import { invalid, remedyFor } from "./target-errors";

/** A `postgres://` URL or other connection string, node-postgres's configuration, or the app's Knex. */
export type PostgresTarget = string | PoolConfig | Knex;

/** What pg reads rightly as it is: a URL with no options to speak of, or its own forms for a socket. */
const PLAIN =
  /^(?:postgres(?:ql)?:\/\/(?:[\w.-]+(?::[\w.~-]*)?@)?[\w.-]+(?::[1-5]?\d{1,4})?\/[\w-]+(?:\?sslmode=(?:disable|verify-full))?$|socket:|\/)/;

function read(config: PoolConfig): ReadString {
  const { connectionString: text, host } = config;
  // pg would fall back on a local server, which is never what an unset variable means.
  const isEmpty = "connectionString" in config ? !text && !host : Object.values(config).every((value) => !value);
  if (isEmpty) throw invalid("postgres() was given no database. If it comes from DATABASE_URL, set that variable.");
  if (!text || PLAIN.test(text)) return { config };
  return (require("./connection-string") as typeof import("./connection-string")).readConnectionString(text, config);
}

function configOf(target: string | PoolConfig | undefined): PoolConfig {
  if (typeof target === "string" || !target) return { connectionString: target?.trim() };
  if (typeof target !== "object" || "connect" in target || "client" in target || "href" in target) {
    throw invalid("postgres() cannot use a pg Pool or Client, a URL object or a Knex configuration.");
  }
  return target;
}

async function reach(open: () => Promise<Lease>): Promise<Lease> {
  try {
    return await open();
  } catch (error) {
    throw error instanceof FluensError ? error : connectionFailed("PostgreSQL", error, remedyFor(error));
  }
}

function providerOn(source: ConnectionSource): Provider {
  return {
    dialect: postgresDialect,
    maxSessions: source.maxLeases,
    async connect(): Promise<PostgresSession> {
      const lock = new AdvisoryLock(new Lookout(() => reach(() => source.leaseForLock()), source.sharesPool !== true));
      return new PostgresSession(await reach(() => source.lease()), lock, source.knexConfig);
    },
    knex: () => source.knex(),
    tableName: knexTableName,
    close: () => source.close(),
  };
}

/** A PostgreSQL server, version 13 or later. Nothing is opened until it is used, and the app's Knex is never closed. */
export function postgres(target: PostgresTarget | undefined): Provider {
  if (typeof target === "function") return providerOn(appKnexSource(target));
  const { config, schema } = read(configOf(target));
  const provider = providerOn(poolSource(config));
  return {
    ...provider,
    ...(schema !== undefined && {
      connect: (require("./named-schema") as typeof import("./named-schema")).connectInSchema(provider, schema),
    }),
    scratchDatabase: (template) =>
      (require("./scratch") as typeof import("./scratch")).scratchDatabase(
        { config, schema, providerOf: postgres, reach },
        template,
      ),
  };
}
