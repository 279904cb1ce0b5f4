import { widen } from "../operations/bigint";
import type { ForeignKeyConstraint } from "../operations/definitions";
import { endsRebuild, type ConvertToBigint } from "../operations/long-work";
import type { Operation, TableOperation } from "../operations/operation";
import type { ObjectName } from "../operations/values";
import type { ExpectedTable } from "./expected";

/** What a rebuild, or one table's part of a conversion, does at its cutover. */
export interface Cutover {
  /** The name of the rebuild or the conversion. */
  readonly name: string;
  readonly table: ObjectName;
  readonly reshape: readonly TableOperation[];
  /** Its cutover brings that of all the other parts. */
  readonly isMain: boolean;
  readonly isConversion: boolean;
}

/** The rebuilds that have been declared and have not cut over. */
export class PendingRebuilds {
  readonly #byName = new Map<string, Set<Cutover>>();
  readonly #byTable = new Map<string, Set<Cutover>>();

  constructor(private readonly key: (name: ObjectName) => string) {}

  get all(): Cutover[] {
    return [...this.#byName.values()].flatMap((parts) => [...parts]);
  }

  add(part: Cutover): void {
    const table = this.key(part.table);
    this.#byTable.set(table, (this.#byTable.get(table) ?? new Set()).add(part));
    this.#byName.set(part.name, (this.#byName.get(part.name) ?? new Set()).add(part));
  }

  /** Removes these parts, and returns them. */
  take(parts: Cutover[]): Cutover[] {
    for (const part of parts) {
      this.#byTable.get(this.key(part.table))?.delete(part);
      this.#byName.get(part.name)?.delete(part);
    }
    return parts;
  }

  /** The parts that must cut over before the operation, in order. */
  before(operation: Operation): Cutover[] {
    const named = (name: string): Cutover[] => [...(this.#byName.get(name) ?? [])];
    const on = (table: ObjectName): Cutover[] => [...(this.#byTable.get(this.key(table)) ?? [])];
    const ended =
      "table" in operation ? on(operation.table).filter((part) => endsRebuild(operation, part.isConversion)) : [];
    const due = new Set(operation.kind === "ensureFinished" ? named(operation.name) : ended);
    // The set grows while it is walked. A swap follows the earlier ones of its table, and its own parts.
    const ordered = new Set<Cutover>();
    for (const part of due) {
      const earlier = on(part.table).slice(0, on(part.table).indexOf(part));
      for (const other of [...earlier, ...(part.isMain ? named(part.name) : [])]) due.add(other);
      for (const each of [...earlier, part]) ordered.add(each);
    }
    return [...ordered];
  }
}

/** The key's table, and those with columns that refer to the key, directly or through others. */
export function conversionParts(
  { name, column }: ConvertToBigint,
  own: ExpectedTable,
  referrers: (table: ExpectedTable) => Iterable<[ExpectedTable, ForeignKeyConstraint]>,
): Cutover[] {
  const reached = new Map([[own, new Set([column])]]);
  const queue: [ExpectedTable, string][] = [[own, column]];
  for (const [parent, key] of queue) {
    for (const [child, { columns, referencedColumns }] of referrers(parent)) {
      const referring = columns[referencedColumns.indexOf(key)];
      if (referring === undefined || reached.get(child)?.has(referring)) continue;
      reached.set(child, (reached.get(child) ?? new Set<string>()).add(referring));
      queue.push([child, referring]);
    }
  }
  return [...reached].map(([each, columns]) => {
    const { table } = each;
    return { name, table, reshape: widen({ table, columns: [...columns] }), isMain: each === own, isConversion: true };
  });
}
