import { FluensError, messageOf, TEMPLATE_LIFETIME_MS } from "@fluens/migrations/provider";
import type { Provider, ScratchDatabase, Template } from "@fluens/migrations/provider";
import { hash, randomBytes } from "node:crypto";
import type { Client, PoolConfig } from "pg";
import { identifier } from "../quoting";
import { Connection, type Lease } from "./connection";
import { poolSource } from "./pool";
import { siblingOf } from "./sibling";
import { sqlState } from "./sql-state";

/**
 * "flue" in ASCII, as the connection limit of every database made here. Unlike a comment it is set by CREATE DATABASE
 * itself, so a kill cannot come between the two, and no copy inherits it.
 */
const MARK = 0x666c7565;
/** The server's own limit for a database whose drop was interrupted. */
const HALF_DROPPED = -2;
const OURS = `datconnlimit IN (${MARK}, ${HALF_DROPPED}) AND pg_get_userbyid(datdba) = current_user`;

/** A copy is in use while its maker stays connected under its name, or anyone is connected to it. */
const LEFTOVERS = `SELECT datname FROM pg_database d WHERE ${OURS} AND datname ~ '^fluens_copy_[0-9a-f]{24}$'
  AND NOT EXISTS (SELECT FROM pg_stat_activity a WHERE a.application_name = d.datname OR a.datid = d.oid)`;
const TEMPLATES = `SELECT datname, datconnlimit = ${MARK} AS whole, shobj_description(oid, 'pg_database') AS built
  FROM pg_database WHERE ${OURS} AND datname ~ '^fluens_template_[0-9a-f]{12}_[0-9a-f]{24}$'`;
const NO_TIMEOUTS = `SELECT set_config(name, '0', false) FROM pg_settings
  WHERE name IN ('statement_timeout', 'lock_timeout', 'idle_session_timeout', 'transaction_timeout')`;

const NO_USABLE_TEMPLATE = new Set<unknown>(["3D000", "55000"]);
const NOT_PERMITTED = "42501";

export interface ScratchServer {
  readonly config: PoolConfig;
  /** The schema that the connection string names. */
  readonly schema: string | undefined;
  providerOf(config: PoolConfig): Provider;
  reach(open: () => Promise<Lease>): Promise<Lease>;
}

/** Makes one database, over a connection that it keeps for as long as that database is in use. */
class Maker {
  readonly name = `fluens_copy_${randomBytes(12).toString("hex")}`;

  constructor(
    private readonly connection: Connection,
    private readonly client: Client,
    private readonly furnish: () => Promise<void>,
  ) {}

  async begin(): Promise<void> {
    const { rows } = await this.connection.run(`SET application_name = '${this.name}'; ${NO_TIMEOUTS}; ${LEFTOVERS}`);
    for (const { datname } of rows) await this.#discard(datname);
  }

  async create(template?: string): Promise<void> {
    const from = template === undefined ? "" : ` TEMPLATE ${template}`;
    await this.connection.run(`CREATE DATABASE ${this.name}${from} CONNECTION LIMIT ${MARK}`);
    if (template === undefined) await this.furnish();
  }

  async drop(): Promise<void> {
    await this.connection.run(`DROP DATABASE IF EXISTS ${this.name} WITH (FORCE)`);
  }

  async copy(template: Template, provider: Provider): Promise<void> {
    // An advisory lock is a database's own, and only a template's owner may copy it.
    const history = hash("sha256", `${template.history} ${this.client.database} ${this.client.user}`).slice(0, 12);
    const prefix = `fluens_template_${history}_`;
    const name = prefix + template.fingerprint;
    try {
      return await this.create(name);
    } catch (error) {
      if (!NO_USABLE_TEMPLATE.has(sqlState(error))) throw error;
    }
    await this.connection.run(`SELECT pg_advisory_lock(${BigInt(`0x${history}`)})`);
    const { rows } = await this.connection.run(TEMPLATES);
    if (!rows.some(({ datname, whole }) => datname === name && whole === "1")) {
      for (const { datname, built } of rows) {
        const expired = Date.now() - Date.parse(built ?? "") > TEMPLATE_LIFETIME_MS;
        if (expired || datname?.startsWith(prefix)) await this.#discard(datname);
      }
      await this.#build(template, provider, name);
    }
    await this.create(name);
    await this.connection.run("SELECT pg_advisory_unlock_all()");
  }

  /** It gets a template's name only when it is whole. Until then, a kill leaves an ordinary leftover. */
  async #build(template: Template, provider: Provider, name: string): Promise<void> {
    await this.create();
    await template.build(provider).finally(() => provider.close());
    // Any connection, such as that of a database browser, would keep it from being copied.
    await this.connection.run(`ALTER DATABASE ${this.name} ALLOW_CONNECTIONS false`);
    await this.connection.run(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity
      WHERE datname = '${this.name}' AND usename = current_user AND backend_type = 'client backend'`);
    await this.connection.run(`COMMENT ON DATABASE ${this.name} IS '${new Date().toISOString()}';
      ALTER DATABASE ${this.name} RENAME TO ${name}`);
  }

  /** What cannot be dropped now, since someone has just connected, is left for the next time. */
  async #discard(name: string | null | undefined): Promise<void> {
    await this.connection.run(`DROP DATABASE IF EXISTS ${name}`).catch(() => {});
  }
}

async function createSchema(config: PoolConfig, schema: string | undefined): Promise<void> {
  if (schema === undefined || schema === "public") return;
  const source = poolSource(config);
  const connection = new Connection(await source.lease());
  await connection.run(`CREATE SCHEMA IF NOT EXISTS ${identifier(schema)}`).finally(async () => {
    await connection.close();
    await source.close();
  });
}

/** A new database on the server: a copy of the template, or an empty one. */
export async function scratchDatabase(server: ScratchServer, template: Template | undefined): Promise<ScratchDatabase> {
  const source = poolSource(server.config);
  const lease = await server.reach(() => source.lease());
  const client = lease.client as Client & { ref(): void; unref(): void };
  const connection = new Connection(lease);
  const maker = new Maker(connection, client, () => createSchema(config, server.schema));
  const { url, config } = siblingOf(server.config, client, maker.name);
  const provider = server.providerOf(config);

  async function drop(): Promise<void> {
    client.ref();
    // Knex would wait for ever for a transaction that a test left open. The drop ends that connection.
    provider.close().catch(() => {});
    try {
      await maker.drop();
    } finally {
      await connection.close();
      await source.close();
    }
  }

  try {
    await maker.begin();
    await (template === undefined ? maker.create() : maker.copy(template, provider));
  } catch (error) {
    await drop().catch(() => {});
    if (sqlState(error) !== NOT_PERMITTED) throw error;
    const message = `${messageOf(error)}\nTest databases need a role that may create them: ALTER ROLE … CREATEDB.`;
    throw new FluensError("invalid-options", message, { cause: error });
  }
  client.unref();
  return { url, provider, drop };
}
