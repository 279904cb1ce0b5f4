import { FluensError } from "../errors";
import { displayName, type ObjectName } from "../operations/values";
import { blame, type Link } from "../partitions/link";
import type { Key, KeyOperators } from "../provider/batch-access";
import type { Session } from "../provider/provider";
import type { ColumnModel, TableModel } from "../schema/model";

/** The keys after `after`, up to and including `upTo`. */
export interface KeyRange {
  readonly after?: Key | undefined;
  readonly upTo: Key;
}

/** A table with the key by which its rows are walked. */
export interface KeyedTable {
  readonly table: ObjectName;
  readonly columns: ReadonlyMap<string, ColumnModel>;
  readonly key: readonly ColumnModel[];
  readonly operators: KeyOperators;
}

/** A mistake that no retry and no quarantine can mend. */
export function unworkable(message: string): FluensError {
  return blame("statement", new FluensError("background", message));
}

/** The primary key, or else unique columns that cannot be NULL. */
function usableKey({ columns, constraints, indexes }: TableModel): readonly string[] | undefined {
  const required = new Set(columns.filter(({ nullable }) => !nullable).map(({ name }) => name));
  const unique = [
    ...constraints.filter(({ kind }) => kind === "unique").map((constraint) => constraint.columns),
    ...indexes
      .filter((index) => index.unique && index.valid && !index.filter && !index.keys.some((key) => key.isExpression))
      .map(({ keys }) => keys.map(({ on }) => on)),
  ];
  const primary = constraints.find(({ kind }) => kind === "primaryKey");
  return primary?.columns ?? unique.find((names) => names.every((name) => required.has(name)));
}

export async function readTable(session: Session, table: ObjectName): Promise<TableModel> {
  const [model] = await session.catalog.tables([table]);
  if (model === undefined)
    throw unworkable(`The table ${displayName(table)} does not exist. Check its name and its schema.`);
  return model;
}

/** Reads the table from the catalog. Without `keyColumns`, its key is chosen. */
export async function readKeyedTable(
  { session, access }: Link,
  table: ObjectName,
  keyColumns?: readonly string[],
): Promise<KeyedTable> {
  const model = await readTable(session, table);
  const columns = new Map(model.columns.map((column) => [column.name, column]));
  const names = keyColumns ?? usableKey(model) ?? [];
  const key = names.flatMap((name) => columns.get(name) ?? []);
  if (key.length > 0 && key.length === names.length)
    return { table, columns, key, operators: (await access.keyOperators?.(key)) ?? [] };
  throw unworkable(
    `The table ${displayName(table)} has no key to walk it by. Give it a primary key, or a unique index on NOT NULL columns.`,
  );
}

/** Writes and runs the SQL that walks a table in the order of its key. */
export class KeyWalker {
  readonly #names: readonly string[];

  constructor(
    private readonly link: Link,
    readonly target: KeyedTable,
  ) {
    this.#names = target.key.map(({ name }) => link.dialect.syntax.identifier(name));
  }

  get order(): string {
    return this.#names.join(", ");
  }

  /** Selects the text of each column of the key. */
  get keyColumns(): string {
    return this.target.key
      .map((column, index) => `${this.link.access.keyText(column)} AS fluens_key_${index}`)
      .join(", ");
  }

  #values(key: Key): string[] {
    return this.target.key.map((column, index) => this.link.access.keyValue(column, key[index] ?? ""));
  }

  #test(index: number, operator: string, values: readonly string[]): string {
    return `${this.#names[index]} ${this.target.operators[index]?.(operator) ?? operator} ${values[index]}`;
  }

  #compare(operator: ">" | "<=", key: Key): string {
    const values = this.#values(key);
    if ((this.link.access.comparesRows || key.length === 1) && !this.target.operators.some(Boolean))
      return `(${this.order}) ${operator} (${values.join(", ")})`;
    const strict = operator.charAt(0);
    // Each level opens with a plain bound, which lets the server seek.
    return this.#names.reduceRight(
      (rest, _name, index) =>
        rest === ""
          ? this.#test(index, operator, values)
          : `${this.#test(index, `${strict}=`, values)} AND (${this.#test(index, strict, values)} OR ${rest})`,
      "",
    );
  }

  within({ after, upTo }: KeyRange): string {
    return after === undefined
      ? this.#compare("<=", upTo)
      : `${this.#compare(">", after)} AND ${this.#compare("<=", upTo)}`;
  }

  equals(key: Key): string {
    return this.#values(key)
      .map((_value, index, values) => this.#test(index, "=", values))
      .join(" AND ");
  }

  async #keyAt(where: string, orderBy: string, offset: number): Promise<Key | undefined> {
    const { session, access } = this.link;
    // The inner query skips rows in the index alone, without turning each key into text.
    const inner = access.select({ columns: this.order, table: this.target.table, where, orderBy, offset, limit: 1 });
    const [row] = await session.query(`SELECT ${this.keyColumns} FROM (${inner}) AS found`);
    return row && this.target.key.map((_column, index) => String(row[`fluens_key_${index}`]));
  }

  /** The greatest key, if there is any row. */
  lastKey(): Promise<Key | undefined> {
    return this.#keyAt("1 = 1", this.#names.map((name) => `${name} DESC`).join(", "), 0);
  }

  /** Those of `keys`, which are in order, that lie inside the range and before its end. */
  async inside(range: KeyRange, keys: readonly Key[]): Promise<Key[]> {
    const kept: Key[] = [];
    for (const key of keys) {
      const where = `${this.within({ after: kept.at(-1) ?? range.after, upTo: range.upTo })} AND ${this.equals(key)}`;
      if (String(key) !== String(range.upTo) && (await this.#keyAt(where, this.order, 0))) kept.push(key);
    }
    return kept;
  }

  /** The range's first `size` rows. It is the `last` part if it reaches the range's end. */
  async head(range: KeyRange, size: number): Promise<{ range: KeyRange; rows: number; last: boolean }> {
    const upTo = await this.#keyAt(this.within(range), this.order, size - 1);
    if (upTo !== undefined) return { range: { after: range.after, upTo }, rows: size, last: false };
    return { range, rows: await this.count(range), last: true };
  }

  /** Goes through all the rows that are there, a range at a time. */
  async eachRange(
    visit: (where: string) => Promise<void>,
    size = 5000,
  ): Promise<{ upTo: Key | undefined; rows: number }> {
    const upTo = await this.lastKey();
    let rows = 0;
    for (let left: KeyRange | undefined = upTo && { upTo }; left !== undefined;) {
      const head = await this.head(left, size);
      if (head.rows > 0) await visit(this.within(head.range));
      rows += head.rows;
      left = head.last ? undefined : { after: head.range.upTo, upTo: left.upTo };
    }
    return { upTo, rows };
  }

  async count(range: KeyRange): Promise<number> {
    const { session, access } = this.link;
    const [row] = await session.query(
      access.select({ columns: "COUNT(*) AS total", table: this.target.table, where: this.within(range) }),
    );
    return Number(row?.total);
  }

  /** Some databases let a primary key hold NULL, and no range holds such a row. */
  async hasNullKey(): Promise<boolean> {
    const tests = this.#names
      .filter((_name, index) => this.target.key[index]?.nullable)
      .map((name) => `${name} IS NULL`);
    return tests.length > 0 && (await this.#keyAt(tests.join(" OR "), this.order, 0)) !== undefined;
  }
}

/** No table reaches `Infinity`, which stands for work that is allowed to block. */
export async function isLarge({ access }: Link, table: ObjectName, bytes: number): Promise<boolean> {
  return bytes !== Infinity && (await access.isLarge(table, bytes));
}
