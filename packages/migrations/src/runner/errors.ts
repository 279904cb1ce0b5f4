import { FluensError, messageOf } from "../errors";
import { hidePasswords, StatementError } from "../provider/statement-error";
import type { MigrationInfo } from "./migrator";

export interface VerificationProblem {
  readonly kind: "no-migrations" | "pending" | "half-applied" | "changed" | "ahead" | "messaging" | "drift";
  readonly message: string;
  readonly remedy: string;
}

export function listProblems(problems: readonly VerificationProblem[]): string {
  // The differences share a remedy, which is said once.
  const line = ({ kind, message, remedy }: VerificationProblem, index: number): string => {
    if (kind !== "drift") return `- ${message} ${remedy}`;
    return problems[index + 1]?.kind === kind ? `- ${message}` : `- ${message}\n${remedy}`;
  };
  return problems.map(line).join("\n");
}

/** The lines of a list under its heading, or none for an empty list. */
export function listUnder(heading: string, items: readonly string[]): string[] {
  return items.length === 0 ? [] : [heading, ...items.map((item) => `- ${item}`)];
}

/** The code cannot run on this database. */
export class SchemaVerificationError extends FluensError {
  override name: string = "SchemaVerificationError";

  constructor(
    readonly problems: readonly VerificationProblem[],
    /** What a comparison of the schema had to leave open. */
    readonly notCompared: readonly string[] = [],
  ) {
    super("verification-failed", `The database does not match this code:\n${listProblems(problems)}`);
  }
}

/** A migration failed while it ran. */
export class MigrationFailedError extends FluensError {
  override name: string = "MigrationFailedError";
  readonly migration: MigrationInfo;
  /** The statement that the database refused, if one did. */
  readonly statement: string | undefined;

  /** `outcome` says what state the database was left in. `reason` stands in for the cause's message. */
  constructor({ version, name }: MigrationInfo, cause: unknown, outcome: string, reason: string = messageOf(cause)) {
    super("migration-failed", `Migration ${name} failed: ${hidePasswords(reason)}\n${outcome}`, { cause });
    this.migration = { version, name };
    this.statement = cause instanceof StatementError ? cause.statement : undefined;
  }
}

/** Reverting would drop tables or columns that hold data. */
export class DataLossError extends FluensError {
  override name: string = "DataLossError";

  constructor(readonly losses: readonly string[]) {
    const list = losses.map((loss) => `- ${loss}`).join("\n");
    super("data-loss", `Going down would lose data:\n${list}\nTo go on, pass --allow-data-loss (allowDataLoss).`);
  }
}

/** Runs `work`, and puts the migration's name on whatever it throws. */
export async function namingMigration<Result>(name: string, work: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    const code = error instanceof FluensError ? error.code : "invalid-migration";
    throw new FluensError(code, `Migration ${name}: ${messageOf(error)}`, { cause: error });
  }
}
