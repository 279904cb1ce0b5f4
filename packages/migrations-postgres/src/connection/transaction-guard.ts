import { brokenTransaction, FluensError, messageOf, TRANSACTION_OPT_OUT } from "@fluens/migrations/provider";
import type { Connection } from "./connection";
import { sqlState } from "./sql-state";

const MARK = "fluens_commit_guard";

/** A held cursor is read to its end by COMMIT, and reading this one fails, so the COMMIT rolls back. */
const failingCursor = (name: string): string =>
  `DECLARE ${name} CURSOR WITH HOLD FOR SELECT ('${MARK}' || pg_catalog.random())::integer`;

const ABORTED_TRANSACTION = "25P02";
const NEEDS_NO_TRANSACTION = "25001";
const MISSING_CURSOR = "34000";

export function endedTransaction(cause?: unknown): FluensError {
  return brokenTransaction("ended", cause, "What it ran after that may have been committed.");
}

function explained(error: unknown): unknown {
  if (messageOf(error).includes(MARK) && sqlState(error) === "22P02") return brokenTransaction("committed", error);
  if (sqlState(error) === ABORTED_TRANSACTION) return brokenTransaction("caught", error);
  if (sqlState(error) !== NEEDS_NO_TRANSACTION) return error;
  return new FluensError("migration-failed", `${messageOf(error)}\nTo run it, ${TRANSACTION_OPT_OUT}.`, {
    cause: error,
  });
}

let cursorCount = 0;

/** Runs `work` inside the open transaction, which it can neither commit nor end or spoil unnoticed. */
export async function guardTransaction(connection: Connection, work: () => Promise<void>): Promise<void> {
  const cursor = `fluens_guard_${++cursorCount}`;
  await connection.run(failingCursor(cursor));
  await work().catch((error: unknown) => {
    throw explained(error);
  });
  await connection.run(`CLOSE ${cursor}`).catch((error: unknown) => {
    throw sqlState(error) === MISSING_CURSOR ? endedTransaction(error) : explained(error);
  });
}
