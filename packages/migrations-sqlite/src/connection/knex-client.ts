import { createKnex } from "@fluens/migrations/provider";
import type { Database } from "better-sqlite3";
import type { Knex } from "knex";
import { isDate } from "node:util/types";
import { dateText } from "../quoting";
import { whenFree } from "./driver";
import type { TransactionGuard } from "./transaction-guard";

interface Query {
  readonly sql: string;
  bindings?: readonly unknown[];
  options?: { readonly safeIntegers?: boolean };
  response?: unknown;
  context?: unknown;
}

type ClientClass = new (config: Knex.Config) => { _query(database: Database, query: Query): Promise<Query> };

const BASE: Knex.Config = { client: "better-sqlite3", useNullAsDefault: true };

/** Knex would bind a Date as a number, and the driver binds every number as a float, which is "5.0" as text. */
function binding(value: unknown): unknown {
  if (isDate(value)) return dateText(value);
  return Number.isSafeInteger(value) ? BigInt(value as number) : value;
}

/** Leaves a bigint only where a number would not be exact. */
export function narrowed(value: unknown): unknown {
  return typeof value === "bigint" && Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

function narrowIntegers(row: unknown): void {
  const cells = (row ?? {}) as Record<string, unknown>;
  for (const [name, value] of Object.entries(cells)) if (typeof value === "bigint") cells[name] = narrowed(value);
}

/** Configures a Knex that waits for locks without blocking, writes values as migrations do, and reads integers exactly. */
export function knexConfig(app: Knex.Config = BASE, guard?: TransactionGuard): Knex.Config {
  const Base = (createKnex(BASE).client as object).constructor as ClientClass;
  const stated = (app.connection as Pick<Query, "options"> | undefined)?.options?.safeIntegers;
  class Client extends Base {
    override async _query(database: Database, query: Query): Promise<Query> {
      const safeIntegers = query.options?.safeIntegers ?? stated;
      // A transaction that reads before it writes could not wait for another writer.
      const sql = query.sql === "BEGIN;" ? "BEGIN IMMEDIATE;" : query.sql;
      const options = { ...query.options, safeIntegers: safeIntegers ?? true };
      const sent = { ...query, sql, options, bindings: query.bindings?.map(binding) };
      const attempt = (): Promise<Query> => whenFree(database, sql, () => super._query(database, sent));
      const { response, context } = await (guard ? guard.run(sql, attempt) : attempt());
      if (safeIntegers === undefined) [response, context].flat().forEach(narrowIntegers);
      return Object.assign(query, { response, context });
    }
  }
  return { ...app, client: Client as unknown as typeof Knex.Client };
}
