import { messageOf, StatementError, type TextRow } from "@fluens/migrations/provider";
import type { Client, CustomTypesConfig, DatabaseError, QueryConfig, QueryResult } from "pg";
import { pipeline } from "./pipeline";

type Result = QueryResult<TextRow>;
type Answer = Promise<Result>;

const BOOLEAN_OID = 16;

/** Passed with every query, so that the parsers an app has set never touch what Fluens reads. */
const TEXT_TYPES: CustomTypesConfig = {
  getTypeParser: (oid: number) => (text: string) => (oid === BOOLEAN_OID ? String(Number(text === "t")) : text),
};

/** A client that is on loan, and the way to give it back. */
export interface Lease {
  readonly client: Client;
  /** A client that is not `reusable` is closed. */
  end(reusable: boolean): Promise<void>;
}

/** pg answers several statements with a list of results. */
function lastOf(results: Result): Result {
  return [results].flat().at(-1) ?? results;
}

function reasonOf(error: unknown, sql: string): string {
  const { detail, hint, position } = error as Partial<DatabaseError>;
  const lines = [messageOf(error) + (position && sql.trim().includes("\n") ? ` (line ${lineAt(sql, position)})` : "")];
  if (detail) lines.push(`Detail: ${detail}`);
  if (hint) lines.push(`Hint: ${hint}`);
  return lines.join("\n");
}

/** PostgreSQL counts characters from 1, not UTF-16 units. */
function lineAt(sql: string, position: string): number {
  let remaining = Number(position);
  let line = 1;
  for (const character of sql) {
    if (--remaining === 0) break;
    if (character === "\n") line++;
  }
  return line;
}

/** Sends SQL text as it is, and knows whether the connection is sound and whether a transaction is open on it. */
export class Connection {
  readonly client: Client;
  /** The errors that the server has sent on this connection, as opposed to any that look like them. */
  readonly serverErrors: WeakSet<object> = new WeakSet();
  readonly #lease: Lease;
  #status = "I";
  #reusable = true;
  #lost = false;
  #closed = false;

  constructor(lease: Lease) {
    this.#lease = lease;
    this.client = lease.client;
    this.client.on("error", this.#lose);
    this.client.connection.on("errorMessage", this.#onServerError);
    // An app's pg may be older than getTransactionStatus().
    this.client.connection.on("readyForQuery", this.#onReady);
  }

  readonly #onReady = ({ status }: { status: string }): void => {
    this.#status = status;
  };

  readonly #onServerError = (error: DatabaseError): void => {
    this.serverErrors.add(error);
  };

  readonly #lose = (): void => {
    this.#lost = true;
    this.spoil();
  };

  /** Whether the connection has ended, as of the last statement that was awaited. */
  get lost(): boolean {
    return this.#lost;
  }

  /** Keeps the connection from being used by anyone else. */
  readonly spoil = (): void => {
    this.#reusable = false;
  };

  /** As of the last statement that was awaited. */
  get inTransaction(): boolean {
    return this.#status !== "I";
  }

  /** Whether a statement is under way, even one that a code step's Knex has sent. */
  get busy(): boolean {
    return (this.client as { readyForQuery?: boolean }).readyForQuery !== true;
  }

  /** Resolves to the result of the last statement in `sql`. */
  run(sql: string, options?: Pick<QueryConfig, "values">): Promise<Result> {
    return this.#resultOf(sql, this.client.query<TextRow>({ text: sql, types: TEXT_TYPES, ...options }));
  }

  /** Each row as a list of values, which is quicker to build than an object. */
  async read(sql: string, types: CustomTypesConfig): Promise<unknown[][]> {
    const answer = this.client.query({ text: sql, types, rowMode: "array" });
    return (await this.#resultOf(sql, answer as unknown as Answer)).rows as unknown as unknown[][];
  }

  /** Runs `sql` between a change of settings and its undoing, in one round trip and on one server of a pooler. */
  async runBetween(
    { before, after }: { readonly before: string; readonly after: string },
    sql: string,
    started: (rowOfBefore: TextRow | undefined) => void,
  ): Promise<Result> {
    const queries = [before, sql, after].map((text) => ({ text, types: TEXT_TYPES }));
    const [first, answer, last] = pipeline(this.client, queries) as [Answer, Answer, Answer];
    await first.then((results) => started(lastOf(results).rows[0]), this.spoil);
    await last.catch(this.spoil);
    // The undoing is lost if a transaction that `sql` left open rolls back.
    if (this.inTransaction) this.spoil();
    return this.#resultOf(sql, answer);
  }

  async #resultOf(sql: string, answer: Answer): Promise<Result> {
    try {
      return lastOf(await answer);
    } catch (error) {
      await this.settle();
      throw new StatementError(reasonOf(error, sql), sql, error);
    }
  }

  /** pg reports an error before the server has said what became of the transaction. An empty query waits for that. */
  async settle(): Promise<void> {
    await this.client.query("").catch(this.#lose);
  }

  /** Never rejects: where the rollback fails, closing the connection does the same. */
  async rollBack(): Promise<void> {
    if (this.inTransaction) await this.run("ROLLBACK").catch(this.spoil);
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    await this.rollBack();
    this.client.connection.off("readyForQuery", this.#onReady);
    this.client.connection.off("errorMessage", this.#onServerError);
    // A client that is being closed may still report errors.
    if (this.#reusable) this.client.off("error", this.#lose);
    await this.#lease.end(this.#reusable);
  }
}
