import { StatementError, type TextRow } from "@fluens/migrations/provider";
import { isDate } from "node:util/types";
import type { Connection as Driver } from "tedious";
import { ROLL_BACK } from "../transaction-sql";
import { reasonOf } from "./errors";

/** A connection that is on loan, and the way to give it back. */
export interface Lease {
  readonly driver: Driver;
  /** Whether the app uses the connection afterwards. */
  readonly shared: boolean;
  /** A connection that is not `reusable` is closed. */
  end(reusable: boolean): Promise<void>;
}

export type Send = (sql: string) => Promise<TextRow[]>;

interface Cell {
  readonly metadata: { readonly colName: string };
  readonly value: string | number | boolean | Date | Buffer | null;
}

/** Set for each request, so that an app's options never touch what Fluens reads. */
const PLAIN_RESULTS = {
  useColumnNames: false,
  camelCaseColumns: false,
  columnNameReplacer: undefined,
  useUTC: true,
  lowerCaseGuids: true,
};

/** tedious gives a bigint as text, but a decimal as a float: select a long one as varchar. */
function textOf({ value }: Cell): string | null {
  if (value === null) return null;
  if (typeof value !== "object") return String(typeof value === "boolean" ? Number(value) : value);
  if (!isDate(value)) return `0x${value.toString("hex")}`;
  const { nanosecondsDelta: seconds = 0 } = value as { nanosecondsDelta?: number };
  const finer = String(Math.round(seconds * 1e7))
    .padStart(4, "0")
    .replace(/0+$/, "");
  return value.toISOString().replace("Z", `${finer}Z`);
}

function textRow(cells: Cell[]): TextRow {
  return Object.fromEntries(cells.map((cell) => [cell.metadata.colName, textOf(cell)]));
}

/** Sends SQL text as it is, and knows whether the connection can be handed on. */
export class Connection {
  readonly driver: Driver;
  /** Runs ahead of every request, those of a code step too, and may send batches of its own. */
  beforeRequest: ((send: Send) => Promise<void>) | undefined;
  /** How long a request may take before it is cancelled; 0 for no limit. */
  timeoutMs = 0;
  readonly #lease: Lease;
  #previous: Promise<unknown> = Promise.resolve();
  #reusable = true;

  constructor(lease: Lease) {
    this.#lease = lease;
    this.driver = lease.driver;
  }

  /** Keeps the connection from being used by anyone else. */
  spoil(): void {
    this.#reusable = false;
  }

  /** Runs `request` after those before it, since tedious takes one at a time. */
  inTurn<Result>(request: () => Promise<Result>): Promise<Result> {
    const result = this.#previous
      // On a broken connection, the request reports the failure.
      .then(() => this.beforeRequest?.((sql) => this.#send(sql, textRow)).catch(() => {}))
      .then(request);
    this.#previous = result.catch(() => {});
    return result;
  }

  /** Resolves to the rows of the last result set. */
  run(sql: string): Promise<TextRow[]> {
    return this.#request(sql, textRow);
  }

  /** Like `run`, with each row's values as the driver gives them. */
  read(sql: string): Promise<unknown[][]> {
    return this.#request(sql, (cells) => cells.map(({ value }) => value));
  }

  async #request<Row>(sql: string, decode: (cells: Cell[]) => Row): Promise<Row[]> {
    try {
      return await this.inTurn(() => this.#send(sql, decode));
    } catch (error) {
      // A batch that stopped halfway may have left IDENTITY_INSERT on, which no query can tell.
      this.spoil();
      throw new StatementError(reasonOf(error, sql), sql, error);
    }
  }

  /** Runs SQL whose effect closing the connection has too, and so never rejects. */
  async attempt(sql: string): Promise<void> {
    await this.run(sql).catch(() => {});
  }

  rollBack(): Promise<void> {
    return this.attempt(ROLL_BACK);
  }

  /** As a batch: inside sp_executesql, settings and temporary tables would end with the request. */
  #send<Row>(sql: string, decode: (cells: Cell[]) => Row): Promise<Row[]> {
    const { Request } = require("tedious") as typeof import("tedious");
    const { config } = this.driver;
    const { options } = config;
    config.options = { ...options, ...PLAIN_RESULTS };
    return new Promise((resolve, reject) => {
      let rows: Row[] = [];
      const request = new Request(sql, (error) => {
        config.options = options;
        if (error) reject(error);
        else resolve(rows);
      });
      request.on("columnMetadata", () => (rows = []));
      request.on("row", (cells: Cell[]) => rows.push(decode(cells)));
      request.setTimeout(this.timeoutMs);
      this.driver.execSqlBatch(request);
    });
  }

  close(): Promise<void> {
    return this.#lease.end(this.#reusable);
  }
}
