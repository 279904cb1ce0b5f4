import { BlockedError } from "../provider/blocked-error";
import type { Dialect } from "../provider/dialect";
import type { Release, Session } from "../provider/provider";
import { withSession } from "../provider/with-session";
import { retry } from "../retry";
import { compare, type Entry } from "./comparison";
import { discover, type MigrationSource } from "./discovery";
import { historyTableName, readHistory, type History } from "./history";
import type { MigratorOptions } from "./options";

const FIRST_POLL_MS = 20;
const LONGEST_POLL_MS = 500;

/** The code and the history at one moment. */
export interface Survey {
  readonly history: History;
  readonly entries: readonly Entry[];
}

/** What one command works with: a pinned connection, and the migrations as they were when it began. */
export class Database {
  readonly dialect: Dialect;

  private constructor(
    readonly options: MigratorOptions,
    readonly session: Session,
    readonly sources: readonly MigrationSource[],
  ) {
    this.dialect = options.provider.dialect;
  }

  static async use<Result>(options: MigratorOptions, work: (database: Database) => Promise<Result>): Promise<Result> {
    const sources = discover(options.migrations);
    return await withSession(options.provider, (session) => work(new Database(options, session, sources)));
  }

  readHistory(): Promise<History> {
    return readHistory(this.session, this.dialect, historyTableName(this.options.name));
  }

  async survey(loadAll = false): Promise<Survey> {
    const history = await this.readHistory();
    return { history, entries: await compare(this.sources, history, this.dialect.conventions, loadAll) };
  }

  /** Whether boolean SQL is true. */
  async holds(test: string): Promise<boolean> {
    const [row] = await this.session.query(`SELECT CASE WHEN ${test} THEN 1 ELSE 0 END AS held`);
    return row?.held === "1";
  }

  /** Runs `work` as the database's only runner. It polls, as a blocked waiter would deadlock with a concurrent index build. */
  async locked<Result>(work: () => Promise<Result>): Promise<Result> {
    const attempt = async (): Promise<Release> =>
      (await this.session.tryLock()) ?? Promise.reject(new BlockedError([]));
    const release = await retry(attempt, {
      when: (error) => error instanceof BlockedError,
      firstDelayMs: FIRST_POLL_MS,
      longestDelayMs: LONGEST_POLL_MS,
      beforeWait: (_error, count) => count === 1 && this.options.logger?.info({ event: "waiting" }),
    });
    try {
      const { refuseNewerWork } = require("../partitions/formats") as typeof import("../partitions/formats");
      await refuseNewerWork({ session: this.session, dialect: this.dialect, access: this.session.batchAccess() });
      return await work();
    } finally {
      await release();
    }
  }
}
