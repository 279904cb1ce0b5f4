import { brokenTransaction, FluensError, TRANSACTION_OPT_OUT } from "@fluens/migrations/provider";
import type { Database } from "better-sqlite3";
import { leadingWords } from "../text/statements";

const ROLLBACK_TO = /^ROLLBACK (TRANSACTION )?TO\b/;

function failed(message: string): FluensError {
  return new FluensError("migration-failed", message);
}

function objection(words: string): FluensError | undefined {
  if (/^(BEGIN|COMMIT|END)\b/.test(words)) return brokenTransaction("committed");
  if (/^ROLLBACK\b/.test(words) && !ROLLBACK_TO.test(words)) return brokenTransaction("ended");
  if (/^VACUUM\b/.test(words))
    return failed(`VACUUM cannot run inside a transaction. To run it, ${TRANSACTION_OPT_OUT}.`);
  // SQLite would ignore it, and a DROP TABLE that relied on it would then delete the rows of other tables.
  if (!/^PRAGMA (\S+ \. )?["'`[]?FOREIGN_KEYS\S? [=(] (?!'?(ON|1|TRUE|YES)\b)/.test(words)) return undefined;
  return failed(
    `Foreign keys cannot be switched off inside a transaction. Remove that PRAGMA, or ${TRANSACTION_OPT_OUT}.`,
  );
}

/** Sees each statement of a user's step before it runs, so that the step cannot end or spoil the transaction. */
export class TransactionGuard {
  #problem: FluensError | undefined;

  constructor(private readonly database: Database) {}

  async run<Result>(sql: string, attempt: () => Promise<Result>): Promise<Result> {
    const words = leadingWords(sql);
    const refused = this.database.inTransaction ? objection(words) : brokenTransaction("ended");
    if (refused) throw (this.#problem = refused);
    try {
      const result = await attempt();
      if (ROLLBACK_TO.test(words)) this.#problem = undefined;
      return result;
    } catch (error) {
      this.#problem ??= brokenTransaction("caught", error);
      throw error;
    }
  }

  finish(): void {
    if (this.#problem) throw this.#problem;
    if (!this.database.inTransaction) throw brokenTransaction("ended");
  }
}
