import {
  OPTION_RANGES,
  type Backfill,
  type BatchContext,
  type RowChange,
  type LongWorkOptions,
} from "../operations/long-work";
import type { SqlExpression } from "../operations/values";
import { refuseExtraArguments, show, stated, type Checks } from "./checks";
import type { Chain } from "./recorder";
import type { RowValues } from "./rows";
import { snapshotRow } from "./snapshot";
import type { SqlSource } from "./sql";
import { toExpression } from "./sql-parts";

const MAX_NAME_LENGTH = 100;

/** What a transform returns: the columns to change, or nothing to leave the row as it is. */
export type RowPatch<Row> = (Partial<Row> & Record<string, unknown>) | undefined | null | void;

interface Draft {
  visits?: Backfill["visits"];
  change?: RowChange;
  where?: SqlExpression;
  options?: LongWorkOptions;
}

export function workName(checks: Checks, name: unknown): string {
  const checked = checks.name(name, "the name");
  return checked.length <= MAX_NAME_LENGTH
    ? checked
    : checks.fail(`the name must have at most ${MAX_NAME_LENGTH} characters.`);
}

export function checkedOptions(
  checks: Checks,
  options: LongWorkOptions,
  more: readonly "capture"[] = [],
): LongWorkOptions {
  checks.options(options, [...Object.keys(OPTION_RANGES), ...more], "the options");
  for (const [key, range] of Object.entries(OPTION_RANGES)) {
    const value = options[key as keyof LongWorkOptions];
    if (value !== undefined) checks.integer(value, key, ...range);
  }
  if (options.capture !== undefined) checks.oneOf(options.capture, ["triggers", "manual"], "a way to capture");
  return stated({ ...options });
}

export function callback<Callback>(checks: Checks, given: Callback): Callback {
  return typeof given === "function" ? given : checks.fail(`it needs a function, not ${show(given)}.`);
}

export function setChange(checks: Checks, values: RowValues): Extract<RowChange, { kind: "set" }> {
  const set = snapshotRow(checks, values, "set()", "refused");
  return Object.keys(set).length > 0 ? { kind: "set", set } : checks.fail("set() is empty. Name at least one column.");
}

/** What may be said at any point of a backfill's chain. */
export class BackfillOptions {
  constructor(
    protected readonly chain: Chain,
    protected readonly draft: Draft,
  ) {}

  /** The schema that holds the table. */
  inSchema(schema: string): this {
    this.chain.inSchema(schema);
    return this;
  }

  /** Changes only the rows for which this SQL holds when their batch runs. */
  where(condition: SqlSource): this {
    this.chain.once(this.draft, "where", toExpression(this.chain, condition, "the condition"), "the condition");
    return this;
  }

  /** Tunes the work. None of this counts in the checksum. */
  withOptions(options: LongWorkOptions): this {
    this.chain.once(this.draft, "options", checkedOptions(this.chain, options, ["capture"]), "withOptions()");
    return this;
  }
}

/** A backfill that needs its change next. */
export class BackfillChange<Row> extends BackfillOptions {
  #end(change: RowChange): BackfillOptions {
    this.chain.once(this.draft, "change", change, "the change");
    return new BackfillOptions(this.chain, this.draft);
  }

  /** Sets columns in the server, which is the fastest way. A `sql` expression may read the row's old values. */
  set(values: RowValues): BackfillOptions {
    return this.#end(setChange(this.chain, values));
  }

  /** Calls a function for each row, and writes the columns that it returns. A batch that is rolled back calls it again. */
  transform(transform: (row: Row) => RowPatch<Row> | Promise<RowPatch<Row>>): BackfillOptions {
    return this.#end({ kind: "transform", transform: callback(this.chain, transform) as (row: object) => unknown });
  }

  /** Calls a function for each batch, inside its transaction and with its rows locked. */
  inBatches(run: (context: BatchContext) => unknown): BackfillOptions {
    return this.#end({ kind: "batches", run: callback(this.chain, run) });
  }
}

/** A backfill that must say which rows it means. */
export class BackfillRows<Row> extends BackfillOptions {
  /** Visits each row that is there now exactly once. Rows written later are the application's concern. */
  once(): BackfillChange<Row> {
    this.chain.once(this.draft, "visits", "once", "which rows it means");
    return new BackfillChange(this.chain, this.draft);
  }

  /** Also visits every row that is written until `ensureFinished`. A row may be visited again, so the change must be idempotent. */
  trackChanges(): BackfillChange<Row> {
    this.chain.once(this.draft, "visits", "trackChanges", "which rows it means");
    return new BackfillChange(this.chain, this.draft);
  }
}

/** What `backfill` returns. */
export class BackfillBuilder {
  readonly #chain: Chain;
  readonly #draft: Draft = {};

  constructor(chain: Chain, name: string) {
    this.#chain = chain;
    workName(chain, name);
    chain.yields(() => {
      const table = chain.object;
      const {
        visits = chain.unfinished(".once() or .trackChanges(), to say which rows it means"),
        where,
        options = {},
      } = this.#draft;
      const { change = chain.unfinished(".set(…), .transform(…) or .inBatches(…)") } = this.#draft;
      if (visits === "once" && options.capture !== undefined)
        chain.fail("only trackChanges() captures writes. Remove the capture option.");
      return [stated({ kind: "backfill", name, table, visits, change, where, options })];
    });
  }

  /** The table whose rows change. `Row` types what `transform` receives. */
  onTable<Row extends object = Record<string, unknown>>(table: string): BackfillRows<Row> {
    return new BackfillRows(this.#chain.about(table, "the table"), this.#draft);
  }
}

refuseExtraArguments(BackfillBuilder, BackfillRows, BackfillChange, BackfillOptions);
