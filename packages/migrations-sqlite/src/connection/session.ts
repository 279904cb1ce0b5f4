import { brokenTransaction, FluensError, leftOpen, lendKnex } from "@fluens/migrations/provider";
import type {
  BatchAccess,
  Catalog,
  OnlineAccess,
  Operation,
  Release,
  Session,
  TextRow,
} from "@fluens/migrations/provider";
import type { Database } from "better-sqlite3";
import type { Knex } from "knex";
import { catalogOf } from "../introspection/catalog";
import { tryLock } from "../lock";
import { splitStatements } from "../text/statements";
import { statementError, whenFree } from "./driver";
import { knexConfig } from "./knex-client";
import { adoptConnection, saveSettings } from "./settings";
import type { ConnectionSource } from "./sources";
import { TransactionGuard } from "./transaction-guard";

const MAY_REBUILD = /^(add|alter|drop|rename)(Column|Constraint)$|^(describe|drop)Table$/;
const MAY_CHANGE_ROWS = /^(sql|code|backfill|insertRows|updateRows|deleteRows)$/;

/** A rebuild is quickest with foreign keys off, which is safe where no step relies on them to cascade or refuse. */
function isPureRebuild(operations: readonly Operation[]): boolean {
  const some = (kinds: RegExp): boolean => operations.some(({ kind }) => kinds.test(kind));
  return some(MAY_REBUILD) && !some(MAY_CHANGE_ROWS);
}

function cellText(value: unknown): string | null {
  if (value === null) return null;
  return typeof value === "object" ? Buffer.from(value as Uint8Array).toString("hex") : `${value as string | bigint}`;
}

function readRows(database: Database, sql: string): TextRow[] {
  const statement = database.prepare<[], Record<string, unknown>>(sql).safeIntegers();
  if (!statement.reader) statement.run();
  return (statement.reader ? statement.all() : []).map((row) =>
    Object.fromEntries(Object.entries(row).map(([name, value]) => [name, cellText(value)])),
  );
}

/** Holds a connection for one statement or transaction at a time, since the app may share the only one there is. */
export class SqliteSession implements Session {
  readonly catalog: Catalog = catalogOf(this);
  #held: { readonly database: Database; users: number; readonly release: () => void } | undefined;
  #taking: Promise<void> | undefined;
  #inOwnTransaction = false;
  #guard: TransactionGuard | undefined;
  #unlock: Release | undefined;

  constructor(
    private readonly source: ConnectionSource,
    private readonly appConfig?: Knex.Config,
  ) {}

  async #take(writing: boolean): Promise<void> {
    const lease = await this.source.lease(writing);
    const { database } = lease;
    try {
      if (database.inTransaction)
        throw new FluensError("invalid-options", "The app has a transaction open on this connection. End it first.");
      const restore = adoptConnection(database);
      const release = (): void => {
        this.#held = undefined;
        restore();
        lease.release();
      };
      this.#held = { database, users: 0, release };
    } catch (error) {
      lease.release();
      throw error;
    }
  }

  async #hold<Result>(writing: boolean, work: (database: Database) => Promise<Result>): Promise<Result> {
    while (this.#held === undefined)
      await (this.#taking ??= this.#take(writing).finally(() => (this.#taking = undefined)));
    const held = this.#held;
    held.users++;
    try {
      return await work(held.database);
    } finally {
      if (--held.users === 0 && !held.database.inTransaction) held.release();
    }
  }

  async #run<Result>(database: Database, sql: string, attempt: () => Result): Promise<Result> {
    const patiently = (): Promise<Result> => whenFree(database, sql, attempt);
    try {
      return await (this.#guard ? this.#guard.run(sql, patiently) : patiently());
    } catch (error) {
      throw statementError(error, sql);
    }
  }

  /** Statements go one by one, so that waiting for a lock repeats none that has run. */
  protected send(sql: string): Promise<void> {
    return this.#hold(true, async (database) => {
      for (const statement of splitStatements(sql))
        await this.#run(database, statement, () => database.exec(statement));
    });
  }

  execute(sql: string): Promise<void> {
    return this.send(sql);
  }

  query(sql: string): Promise<readonly TextRow[]> {
    return this.#hold(false, (database) => this.#run(database, sql, () => readRows(database, sql)));
  }

  transaction<Result>(work: () => Promise<Result>, operations: readonly Operation[] = []): Promise<Result> {
    return this.#hold(true, async (database) => {
      // Between a user's BEGIN and COMMIT, the work shares the fate of that transaction.
      if (database.inTransaction) return await work();
      const switchesOff = isPureRebuild(operations);
      if (switchesOff) await this.send("PRAGMA foreign_keys = OFF");
      try {
        await this.send("BEGIN IMMEDIATE");
        this.#inOwnTransaction = true;
        const result = await work();
        if (!database.inTransaction) throw brokenTransaction("ended");
        await this.send("COMMIT");
        return result;
      } finally {
        this.#inOwnTransaction = false;
        if (database.inTransaction) database.exec("ROLLBACK");
        if (switchesOff) await this.send("PRAGMA foreign_keys = ON");
      }
    });
  }

  /** They share one commit, since each would wait for the disk. */
  commitEach(transactions: readonly (readonly string[])[]): Promise<void> {
    return this.transaction(async () => {
      for (const sql of transactions.flat()) await this.send(sql);
    });
  }

  async guardTransaction(work: () => Promise<void>): Promise<void> {
    if (!this.#inOwnTransaction || this.#held === undefined) return await work();
    this.#guard = new TransactionGuard(this.#held.database);
    try {
      await work();
      this.#guard.finish();
    } finally {
      this.#guard = undefined;
    }
  }

  keepSettings(work: () => Promise<void>): Promise<void> {
    return this.#hold(true, async (database) => {
      const restore = saveSettings(database);
      const isLeftOpen = (): boolean => database.inTransaction && !this.#inOwnTransaction;
      try {
        await work();
        if (isLeftOpen()) throw leftOpen();
      } finally {
        if (isLeftOpen()) database.exec("ROLLBACK");
        restore();
      }
    });
  }

  withKnex(work: (knex: Knex) => unknown): Promise<void> {
    return this.#hold(true, (connection) => {
      const config = knexConfig(this.appConfig, this.#guard);
      return lendKnex({ config, connection, inTransaction: connection.inTransaction }, work);
    });
  }

  batchAccess(): BatchAccess {
    const { batchAccess } = require("../batches/access") as typeof import("../batches/access");
    return batchAccess(this, (sql, use) =>
      this.#hold(true, (database) => this.#run(database, sql, () => use(database.prepare<[]>(sql)))),
    );
  }

  onlineAccess(): OnlineAccess {
    const { onlineAccess } = require("../rebuilds/access") as typeof import("../rebuilds/access");
    return onlineAccess(
      this,
      (source) => new SqliteSession(source),
      (use) => this.#hold(true, (database) => Promise.resolve(use(database))),
    );
  }

  tryLock(): Promise<Release | undefined> {
    return this.#hold(true, async (database) => {
      const [main] = await this.query("PRAGMA database_list");
      const unlock = tryLock(database, main?.file ?? "");
      if (unlock === undefined) return undefined;
      this.#unlock = unlock;
      return () => this.#releaseLock();
    });
  }

  async #releaseLock(): Promise<void> {
    const unlock = this.#unlock;
    this.#unlock = undefined;
    await unlock?.();
  }

  async release(): Promise<void> {
    if (this.#held?.database.inTransaction) this.#held.database.exec("ROLLBACK");
    this.#held?.release();
    await this.#releaseLock();
  }
}
