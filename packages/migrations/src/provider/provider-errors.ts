import { FluensError, messageOf } from "../errors";
import { hidePasswords } from "./statement-error";

/** `unsupported("PostgreSQL", "clustered indexes", "Remove clustered().")` */
export function unsupported(database: string, feature: string, remedy: string): FluensError {
  return new FluensError("unsupported", `${database} does not support ${feature}. ${remedy}`);
}

/** A connection could not be opened. `cause` is the driver's error. */
export function connectionFailed(database: string, cause: unknown, remedy: string): FluensError {
  const reason = hidePasswords(messageOf(cause)).replace(/\.$/, "");
  return new FluensError("connection-failed", `Could not connect to ${database}: ${reason}. ${remedy}`, { cause });
}

/** A column has a type that another provider's package added. */
export function foreignType(database: string, { provider, name }: { provider: string; name: string }): FluensError {
  const remedy = `Use a portable type, or put the column inside ifDatabase("${provider}", …).`;
  return unsupported(database, `the ${provider} type ${name}`, remedy);
}

/** The precision, refused if it is over the database's limit. `what` is a plural, such as "decimals". */
export function limitedPrecision(database: string, what: string, precision: number, limit: number): number {
  if (precision <= limit) return precision;
  throw unsupported(database, `${what} with a precision of ${precision}`, `Use at most ${limit}.`);
}

/** A user's SQL ran BEGIN with no COMMIT. */
export function leftOpen(): FluensError {
  return new FluensError(
    "migration-failed",
    "The migration began a transaction and left it open, so that transaction was rolled back. Add the missing COMMIT.",
  );
}

/** The end of a remedy, for SQL that cannot run inside the migration's transaction. */
export const TRANSACTION_OPT_OUT = "add `static transaction = false` to the migration";

const TRANSACTION_FAULTS = {
  committed: [
    "The step tried to COMMIT the migration's transaction, or to BEGIN its own, so it was rolled back.",
    `Remove its BEGIN and COMMIT, or ${TRANSACTION_OPT_OUT}.`,
  ],
  ended: [
    "The step ended the migration's transaction, as ROLLBACK does.",
    `Remove its BEGIN, COMMIT and ROLLBACK, or ${TRANSACTION_OPT_OUT}.`,
  ],
  caught: [
    "A statement failed and its error was caught, so the migration's transaction cannot go on.",
    "Let the error through, or put that statement in knex.transaction(), which makes a savepoint.",
  ],
} as const;

/** A user's step spoiled the migration's transaction. `note` is a sentence on what that means in this database. */
export function brokenTransaction(fault: keyof typeof TRANSACTION_FAULTS, cause?: unknown, note?: string): FluensError {
  const [problem, remedy] = TRANSACTION_FAULTS[fault];
  return new FluensError("migration-failed", [problem, note, remedy].filter(Boolean).join(" "), { cause });
}
