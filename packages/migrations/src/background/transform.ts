import { setImmediate as yieldToEvents } from "node:timers/promises";
import { isDate, isUint8Array } from "node:util/types";
import { displayName } from "../operations/values";
import type { Link } from "../partitions/link";
import type { Key, Select, WriteBack } from "../provider/batch-access";
import type { ColumnModel } from "../schema/model";
import { unworkable, type KeyedTable, type KeyWalker } from "./keyed-table";

type Cells = Record<string, unknown>;

/** Code that never waits would starve the host, and the heartbeat that keeps its transaction open. */
const YIELD_EVERY_MS = 20;

/** What a change did to a selection of rows. */
export interface Applied {
  readonly changed: number;
  /** Present if time ran out: the last key that was done. */
  readonly stopped?: Key | undefined;
}

/** Tells whether a value is still the one that was read, even if it was changed in place. */
function fingerprint(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (isDate(value)) return value.getTime();
  return isUint8Array(value) ? Buffer.from(value).toString("latin1") : JSON.stringify(value);
}

/** A value that comes back as it was read is not written, since reading may have rounded it. */
function isUnchanged(value: unknown, read: unknown, before: unknown): boolean {
  return typeof value === typeof read && Object.is(fingerprint(value), before);
}

function writableColumn({ table, columns, key }: KeyedTable, name: string): ColumnModel {
  const column = columns.get(name);
  if (column === undefined)
    throw unworkable(`The transform returned "${name}", which is not a column of ${displayName(table)}.`);
  if (key.includes(column))
    throw unworkable(`The transform changed the key column "${name}", by which the rows are walked.`);
  return column;
}

/** Collects new values by the columns that they are for, as each such group is one statement. */
class Writes {
  readonly #groups = new Map<string, { columns: ColumnModel[]; rows: WriteBack["rows"][number][] }>();
  count = 0;

  constructor(private readonly target: KeyedTable) {}

  add(key: Key, names: readonly string[], values: readonly unknown[]): void {
    if (names.length === 0) return;
    const id = names.join("\0");
    let group = this.#groups.get(id);
    if (group === undefined) {
      group = { columns: names.map((name) => writableColumn(this.target, name)), rows: [] };
      this.#groups.set(id, group);
    }
    group.rows.push({ key, values });
    this.count += 1;
  }

  async flush({ access }: Link, within: string): Promise<void> {
    const { table, key } = this.target;
    for (const group of this.#groups.values()) await access.writeBack({ table, key, within, ...group });
  }
}

/** Runs a function on each selected row, and reports the cells that it changed. Resolves to where it stopped, if time ran out. */
export async function transformEach(
  link: Link,
  walker: KeyWalker,
  selection: Pick<Select, "where" | "lock">,
  transform: (row: Cells) => unknown,
  deadline: number,
  report: (key: Key, names: readonly string[], values: readonly unknown[]) => void,
): Promise<Key | undefined> {
  const { target } = walker;
  const names = [...target.columns.keys()];
  const places = new Map(names.map((name, place) => [name, place]));
  const columns = `${names.map((name) => link.dialect.syntax.identifier(name)).join(", ")}, ${walker.keyColumns}`;
  const query = { columns, table: target.table, orderBy: walker.order, ...selection };
  const rows = await link.access.read(link.access.select(query));
  // Copies of one object share its shape. A wide row that grew by a property at a time would become a slow dictionary.
  const blank: Cells = Object.fromEntries(names.map((name) => [name, null]));
  let yieldedAt = performance.now();
  for (const [index, read] of rows.entries()) {
    const row = { ...blank };
    const before = names.map((name, place) => fingerprint((row[name] = read[place])));
    let result = transform(row);
    if (typeof (result as PromiseLike<unknown> | undefined)?.then === "function") result = await result;
    if (result !== undefined && result !== null && (typeof result !== "object" || Array.isArray(result))) {
      throw unworkable("A transform must return an object with the columns to change, or nothing.");
    }
    const cells = (result ?? {}) as Cells;
    const changed = Object.keys(cells).filter((name) => {
      const [value, place] = [cells[name], places.get(name)];
      return value !== undefined && (place === undefined || !isUnchanged(value, read[place], before[place]));
    });
    const key = read.slice(names.length).map(String);
    report(
      key,
      changed,
      changed.map((name) => cells[name]),
    );
    const now = performance.now();
    if (index + 1 < rows.length && now > deadline) return key;
    if (now - yieldedAt > YIELD_EVERY_MS) {
      await yieldToEvents();
      yieldedAt = performance.now();
    }
  }
  return undefined;
}

/** Changes rows in place. They are locked from their reading, so no write can come in between. */
export async function transformRows(
  link: Link,
  walker: KeyWalker,
  { keys, filter }: { readonly keys: string; readonly filter: string },
  transform: (row: Cells) => unknown,
  deadline: number,
): Promise<Applied> {
  const writes = new Writes(walker.target);
  const stopped = await transformEach(
    link,
    walker,
    { where: filter, lock: "update" },
    transform,
    deadline,
    writes.add.bind(writes),
  );
  await writes.flush(link, keys);
  return { changed: writes.count, stopped };
}
