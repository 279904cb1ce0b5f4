import type { Rebuild, LongWorkOptions } from "../operations/long-work";
import type { TableOperation } from "../operations/operation";
import { nameKey } from "../operations/values";
import { callback, checkedOptions, setChange, workName, type RowPatch } from "./backfill";
import { refuseExtraArguments, stated } from "./checks";
import type { Chain } from "./recorder";
import type { RowValues } from "./rows";
import { tableChanges, type TableChanges } from "./table-builders";
import { TableDraft } from "./table-draft";

/** What `reshape` receives: the chain of `alter.table`, and dropping. */
export interface Reshaping extends TableChanges {
  /** Leaves a column out of the new table. `set` and `transform` can still read it. */
  dropColumn(name: string): Reshaping;
}

/** What `rebuild(…).onTable(…)` returns. */
export class RebuildBuilder<Row> {
  readonly #chain: Chain;
  readonly #draft: {
    reshape?: () => readonly TableOperation[];
    change?: Rebuild["change"];
    options?: LongWorkOptions;
  } = {};

  constructor(chain: Chain, name: string) {
    this.#chain = chain;
    chain.yields(() => {
      const { reshape, change, options = {} } = this.#draft;
      if (reshape === undefined && change === undefined) chain.unfinished(".reshape(…), .set(…) or .transform(…)");
      return [stated({ kind: "rebuild", name, table: chain.object, reshape: reshape?.() ?? [], change, options })];
    });
  }

  /** The schema that holds the table. */
  inSchema(schema: string): this {
    this.#chain.inSchema(schema);
    return this;
  }

  /** Says how the new table differs from the old. */
  reshape(describe: (table: Reshaping) => unknown): this {
    const chain = this.#chain;
    const draft = new TableDraft(chain);
    const dropped: string[] = [];
    const table: Reshaping = {
      ...tableChanges(draft),
      dropColumn(name: string): Reshaping {
        dropped.push(chain.name(name, "a column's name"));
        return table;
      },
    };
    const operations = (): TableOperation[] => {
      const changes = (dropped.length > 0 && draft.isEmpty ? [] : draft.alteration()) as readonly TableOperation[];
      if (changes.some((change) => nameKey(change.table) !== nameKey(chain.object))) {
        chain.fail("a rebuild changes only its own table. Add the other table's foreign key after ensureFinished().");
      }
      return [...changes, ...dropped.map((column) => ({ kind: "dropColumn", table: chain.object, column }) as const)];
    };
    chain.once(this.#draft, "reshape", operations, "reshape()");
    callback(chain, describe)(table);
    return this;
  }

  /** Gives columns of the new table their values, in the server. A `sql` expression reads the old row. */
  set(values: RowValues): this {
    this.#chain.once(this.#draft, "change", setChange(this.#chain, values), "the change");
    return this;
  }

  /** Calls a function for each old row, again whenever it is written. The columns that it does not return are copied. */
  transform(transform: (row: Row) => RowPatch<Row> | Promise<RowPatch<Row>>): this {
    const change = {
      kind: "transform",
      transform: callback(this.#chain, transform) as (row: object) => unknown,
    } as const;
    this.#chain.once(this.#draft, "change", change, "the change");
    return this;
  }

  /** Tunes the work. None of this counts in the checksum. */
  withOptions(options: LongWorkOptions): this {
    this.#chain.once(this.#draft, "options", checkedOptions(this.#chain, options), "withOptions()");
    return this;
  }
}

/** What `rebuild` returns. */
export class RebuildTable {
  readonly #chain: Chain;
  readonly #name: string;

  constructor(chain: Chain, name: string) {
    this.#chain = chain;
    this.#name = workName(chain, name);
    chain.expects(".onTable(…)");
  }

  /** The table to rebuild. `Row` types what `transform` receives. */
  onTable<Row extends object = Record<string, unknown>>(table: string): RebuildBuilder<Row> {
    return new RebuildBuilder(this.#chain.about(table, "the table"), this.#name);
  }
}

/** What `convertToBigint` returns. */
export class BigintConversion {
  readonly #chain: Chain;
  readonly #draft: { name?: string; options?: LongWorkOptions } = {};

  constructor(chain: Chain, table: string, column: string) {
    this.#chain = chain.about(table, "the table");
    chain.name(column, "the column's name");
    chain.yields(() => {
      const { name = workName(chain, `bigint-${table}-${column}`), options = {} } = this.#draft;
      return [{ kind: "convertToBigint", name, table: chain.object, column, options }];
    });
  }

  /** The schema that holds the table. */
  inSchema(schema: string): this {
    this.#chain.inSchema(schema);
    return this;
  }

  /** Another name than `bigint-<table>-<column>`. */
  named(name: string): this {
    this.#chain.once(this.#draft, "name", workName(this.#chain, name), "the name");
    return this;
  }

  /** Tunes the work. None of this counts in the checksum. */
  withOptions(options: LongWorkOptions): this {
    this.#chain.once(this.#draft, "options", checkedOptions(this.#chain, options), "withOptions()");
    return this;
  }
}

refuseExtraArguments(RebuildTable, RebuildBuilder, BigintConversion);
