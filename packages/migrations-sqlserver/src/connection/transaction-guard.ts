import { brokenTransaction, leftOpen, type FluensError } from "@fluens/migrations/provider";
import { BEGIN, COMMIT } from "../transaction-sql";
import type { Connection } from "./connection";

/** A COMMIT only leaves one level of a nested transaction, so it takes more than this many to commit anything. */
const LEVELS = 16;

const repeated = (statement: string): string => `${statement};\n`.repeat(LEVELS);

/** After a rollback, implicit transactions keep the rest of the step from committing statement by statement. */
const ENTER = `${repeated(BEGIN)}SET IMPLICIT_TRANSACTIONS ON`;
const IMPLICIT_OFF = "SET IMPLICIT_TRANSACTIONS OFF";

/** How deep the open transaction is nested: 0 if there is none, and -1 if it can only be rolled back. */
export async function transactionDepth(connection: Connection): Promise<number> {
  const [row] = await connection.run("SELECT @@TRANCOUNT AS depth, XACT_STATE() AS health");
  return row?.health === "-1" ? -1 : Number(row?.depth);
}

export function lostTransaction(): FluensError {
  const note = "So does a statement that fails, even if its error was caught: let such an error through.";
  return brokenTransaction("ended", undefined, note);
}

/** Runs `work` inside the open transaction, which it can neither commit nor end or spoil unnoticed. */
export async function guardTransaction(connection: Connection, work: () => Promise<void>): Promise<void> {
  const expected = (await transactionDepth(connection)) + LEVELS;
  await connection.run(ENTER);
  try {
    await work();
  } finally {
    await connection.attempt(IMPLICIT_OFF);
  }
  const depth = await transactionDepth(connection);
  // A transaction that began after a rollback is one or two levels deep.
  if (depth <= 2) throw lostTransaction();
  if (depth > expected) throw leftOpen();
  if (depth < expected) throw brokenTransaction("committed");
  await connection.run(`${repeated(COMMIT)}SET XACT_ABORT ON`);
}
