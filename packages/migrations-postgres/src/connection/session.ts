import { brokenTransaction, leftOpen, lendKnex, terminateSql } from "@fluens/migrations/provider";
import type { BatchAccess, Catalog, OnlineAccess, Release, Session, TextRow } from "@fluens/migrations/provider";
import type { Knex } from "knex";
import { catalogOf } from "../introspection/catalog";
import type { MigrationLock } from "../lock";
import { BEGIN, SEE_EVERY_ROW } from "../transaction-sql";
import { Connection, type Lease } from "./connection";
import { LockWaits } from "./lock-waits";
import { restoreSettingsSql, setLocally } from "./settings";
import { endedTransaction, guardTransaction } from "./transaction-guard";

/** Ends the statement of a killed runner, and so frees its locks, within a second. */
const WATCH_CLIENT = "SET LOCAL client_connection_check_interval = 500";

export class PostgresSession implements Session {
  readonly catalog: Catalog = catalogOf((sql) => this.query(sql));
  readonly #connection: Connection;
  readonly #lock: MigrationLock;
  readonly #knexConfig: Knex.Config;
  /** Present inside `transaction()`: SQL that gives the session its own values back, under the transaction's. */
  #transaction: { readonly hiddenSettings: string } | undefined;
  /** Present inside `withLockWaits()`. */
  #waits: LockWaits | undefined;
  readonly #vacuumed = new Set<string>();

  constructor(lease: Lease, lock: MigrationLock, knexConfig: Knex.Config) {
    this.#connection = new Connection(lease);
    this.#lock = lock;
    this.#knexConfig = knexConfig;
  }

  async execute(sql: string): Promise<void> {
    await this.query(sql);
  }

  async query(sql: string): Promise<readonly TextRow[]> {
    if (this.#waits !== undefined && !this.#connection.inTransaction) return this.#waits.query(sql);
    return (await this.#connection.run(sql)).rows;
  }

  transaction<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.#transact(work, []);
  }

  async #transact<Result>(work: () => Promise<Result>, settings: readonly string[]): Promise<Result> {
    const [connection, waits] = [this.#connection, this.#waits];
    // Between a user's BEGIN and COMMIT, the work shares the fate of that transaction.
    if (connection.inTransaction) return this.execute(SEE_EVERY_ROW).then(work);
    try {
      await this.#begin(settings);
      const result = await work();
      if (!connection.inTransaction) throw endedTransaction();
      await waits?.beforeCommit();
      // The COMMIT of a transaction in which a statement failed succeeds, as a ROLLBACK.
      if ((await connection.run("COMMIT")).command !== "COMMIT") throw brokenTransaction("caught");
      return result;
    } finally {
      this.#transaction = undefined;
      await waits?.letGo();
      await connection.rollBack();
    }
  }

  async #begin(settings: readonly string[]): Promise<void> {
    const watch = this.#lock.watchesClient ? `${WATCH_CLIENT}; ` : "";
    const local = { row_security: "off", ...this.#waits?.timeouts };
    const names = Object.keys(local);
    const own = names.map((name) => `current_setting('${name}', true) AS ${name}`).join(", ");
    const changes = [setLocally(local), ...settings].join(", ");
    const [row = {}] = (
      await this.#connection.run(`${BEGIN}; ${watch}SELECT pg_backend_pid() AS pid, ${own}, ${changes}`)
    ).rows;
    const setOwn = names.filter((name) => row[name] !== null).map((name) => `SET ${name} = '${row[name]}'; `);
    this.#transaction = { hiddenSettings: `${setOwn.join("")}SELECT ${setLocally(local)}` };
    await this.#waits?.begun(Number(row.pid));
  }

  async withLockWaits<Result>(ms: number, work: () => Promise<Result>): Promise<Result> {
    const [{ lookout }, outer] = [this.#lock, this.#waits];
    // Inside a user's own BEGIN, stepping back would lose what came before it.
    if (lookout === undefined || this.#connection.inTransaction) return work();
    this.#waits = new LockWaits(this.#connection, lookout, this.#vacuumed, ms);
    try {
      return await this.#waits.run(work);
    } finally {
      this.#waits = outer;
    }
  }

  async commitEach(transactions: readonly (readonly string[])[]): Promise<void> {
    const groups = transactions.map((statements, position) => {
      // The last commit flushes the earlier ones to disk with it.
      const durability = position < transactions.length - 1 ? " SET LOCAL synchronous_commit = off;" : "";
      return `${BEGIN};${durability}\n${statements.map(terminateSql).join("\n")}\nCOMMIT;`;
    });
    try {
      await this.execute(groups.join("\n"));
    } finally {
      await this.#connection.rollBack();
    }
  }

  guardTransaction(work: () => Promise<void>): Promise<void> {
    return this.#transaction ? guardTransaction(this.#connection, work) : work();
  }

  async keepSettings(work: () => Promise<void>): Promise<void> {
    const connection = this.#connection;
    const restore = await restoreSettingsSql(connection);
    if (this.#transaction) {
      // If the work fails, the rollback restores the settings. A SET would not show under a local value.
      const { hiddenSettings } = this.#transaction;
      await work();
      return this.execute(`${restore}; ${hiddenSettings}`);
    }
    try {
      await work();
      if (connection.inTransaction) throw leftOpen();
    } finally {
      await connection.rollBack();
      await connection.run(restore).catch(connection.spoil);
    }
  }

  async withKnex(work: (knex: Knex) => unknown): Promise<void> {
    const { client, inTransaction } = this.#connection;
    try {
      await lendKnex({ config: this.#knexConfig, connection: client, inTransaction }, work);
    } finally {
      await this.#connection.settle();
    }
  }

  batchAccess(): BatchAccess {
    const { batchAccess } = require("../batches/access") as typeof import("../batches/access");
    return batchAccess(this, this.#connection, this.#lock.lookout && this.#transact.bind(this));
  }

  onlineAccess(): OnlineAccess {
    return (require("../rebuilds/access") as typeof import("../rebuilds/access")).onlineAccess(this, this.#connection);
  }

  tryLock(): Promise<Release | undefined> {
    return this.#lock.tryLock();
  }

  async release(): Promise<void> {
    await this.#connection.close();
    await this.#lock.close();
  }
}
