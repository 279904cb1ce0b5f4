import { FluensError, messageOf } from "../errors";
import { displayName, type ObjectName } from "../operations/values";
import type { Dialect } from "../provider/dialect";
import type { Session, TextRow } from "../provider/provider";
import { StatementError } from "../provider/statement-error";
import type { Journal } from "./journal";
import type { MigrationInfo } from "./migrator";

/** The format of the rows that this release writes. */
export const HISTORY_FORMAT = 1;

const HISTORY_NAME = /^[a-z0-9][a-z0-9_-]{0,39}$/;

export interface HistoryRow extends MigrationInfo {
  readonly checksum: string;
  readonly fileHash: string | undefined;
  readonly breaking: boolean;
  /** It was recorded without being run. */
  readonly baselined: boolean;
  readonly appliedAt: string | undefined;
  /** The journal of a migration that has started and not finished, as JSON. */
  readonly progress: string | undefined;
}

export interface History {
  readonly table: ObjectName;
  readonly exists: boolean;
  readonly rows: ReadonlyMap<bigint, HistoryRow>;
}

export function historyTableName(name: string | undefined): string {
  if (name === undefined) return "fluens_migrations";
  if (HISTORY_NAME.test(name)) return `fluens_migrations_${name}`;
  throw new FluensError(
    "invalid-options",
    `"${name}" cannot name a history. Use up to 40 lower-case letters, digits, "_" and "-".`,
  );
}

function parseRow(row: TextRow, table: string): HistoryRow {
  if (Number(row.format) !== HISTORY_FORMAT) {
    const message = row.format
      ? `${table} was written by a newer release of Fluens (format ${row.format}; this one reads ${HISTORY_FORMAT}). Upgrade Fluens.`
      : `${table} is not a Fluens history. Rename that table, or give this history another name.`;
    throw new FluensError("history-conflict", message);
  }
  return {
    version: BigInt(row.version ?? 0),
    name: row.name ?? "",
    checksum: row.checksum ?? "",
    fileHash: row.file_hash ?? undefined,
    breaking: row.breaking === "1",
    baselined: row.baselined === "1",
    appliedAt: row.applied_at ?? undefined,
    progress: row.progress ?? undefined,
  };
}

/** The progress of a row that another runner is writing, where the row itself tells none. */
const UNDER_WAY = JSON.stringify({ direction: "up", steps: [] } satisfies Journal);

/** Every column, so that a newer format is reported as such. What may yet be rolled back counts as half applied. */
async function readRows(session: Session, dialect: Dialect, table: ObjectName): Promise<readonly TextRow[]> {
  const reads = dialect.readPastWriters?.(table);
  if (reads === undefined) return await session.query(`SELECT * FROM ${dialect.syntax.objectName(table)}`);
  const latest = await session.query(reads.latest);
  const settled = await session.query(reads.settled);
  const versions = new Set(settled.map(({ version }) => version));
  const busy = latest.filter(({ version }) => !versions.has(version));
  return [...settled, ...busy.map((row) => ({ ...row, applied_at: null, progress: row.progress ?? UNDER_WAY }))];
}

const NEEDED_RIGHTS = {
  read: "Check that this role may SELECT from it.",
  created:
    "Check that this role may create tables there. If not, migrate as the owner, grant the right, or make a schema of the role's own its default.",
};

/** The database's refusal, in terms of the history. It keeps its class, by which a worker tells a passing fault. */
export function historyFailure(error: unknown, table: ObjectName, verb: keyof typeof NEEDED_RIGHTS): unknown {
  if (!(error instanceof StatementError)) return error;
  const message = `The history ${displayName(table)} could not be ${verb}: ${messageOf(error.cause)}\n${NEEDED_RIGHTS[verb]}`;
  return new StatementError(message, error.statement, error.cause);
}

/** Reads the history. A missing table is an empty one, and stays missing. */
export async function readHistory(session: Session, dialect: Dialect, tableName: string): Promise<History> {
  const { table, exists } = await session.catalog.locate(tableName);
  const refuse = (error: unknown): Promise<never> => Promise.reject(historyFailure(error, table, "read"));
  const rows = exists ? await readRows(session, dialect, table).catch(refuse) : [];
  return { table, exists, rows: new Map(rows.map((row) => parseRow(row, tableName)).map((row) => [row.version, row])) };
}
