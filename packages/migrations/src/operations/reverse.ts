import { FluensError } from "../errors";
import { describeOperation } from "./describe";
import { Lineage, tableAfter } from "./lineage";
import { NewReferences } from "./new-references";
import type { InsertRows, Operation } from "./operation";
import { nameKey, type ObjectName } from "./values";

/** The operation that undoes this one from its own data, if there is one. */
function inverse(operation: Operation): Operation[] | undefined {
  switch (operation.kind) {
    case "createSchema":
      // The schema may have been there before.
      return [];
    case "createTable":
      return [{ kind: "dropTable", table: operation.table }];
    case "renameTable":
      return [{ kind: "renameTable", table: tableAfter(operation), to: operation.table.name }];
    case "moveTable":
      return [{ kind: "moveTable", table: tableAfter(operation), toSchema: operation.table.schema }];
    case "addColumn":
      return [{ kind: "dropColumn", table: operation.table, column: operation.column.name }];
    case "renameColumn":
      return [{ ...operation, column: operation.to, to: operation.column }];
    case "addConstraint": {
      const { name, kind } = operation.constraint;
      return [{ kind: "dropConstraint", table: operation.table, name, constraintKind: kind }];
    }
    case "createIndex":
      return [{ kind: "dropIndex", table: operation.table, name: operation.index.name, online: operation.online }];
    case "renameConstraint":
    case "renameIndex":
      return [{ ...operation, name: operation.to, to: operation.name }];
    case "createSequence":
      return [{ kind: "dropSequence", sequence: operation.sequence }];
    case "createView":
      return operation.orReplace ? undefined : [{ kind: "dropView", view: operation.view }];
    default:
      return undefined;
  }
}

/** Whether all that the operation changed goes away with a table or column that the same migration made. */
function goesWithItsTarget(operation: Operation, lineage: Lineage): boolean {
  switch (operation.kind) {
    case "describeTable":
    case "deleteRows":
      return lineage.origin(operation.table) === undefined;
    case "alterColumn":
      return lineage.columnOrigin(operation.table, operation.column) === undefined;
    case "updateRows":
      return Object.keys(operation.set).every((column) => lineage.columnOrigin(operation.table, column) === undefined);
    default:
      return false;
  }
}

/** An operation has no reversal. */
export class IrreversibleError extends FluensError {
  /** The message without its remedy. */
  readonly reason: string;

  constructor(operation: Operation, remedy: string = "Write a down() method.") {
    const reason = `${describeOperation(operation)} cannot be reversed automatically.`;
    super("irreversible", `${reason} ${remedy}`);
    this.reason = reason;
  }
}

class Reversal {
  readonly #lineage = new Lineage();
  readonly #references = new NewReferences();
  /** By their first names, the old tables with rows that are keyed by a new column. */
  readonly #keyedByNewColumn = new Set<string>();

  constructor(private readonly provider: string) {}

  of(operations: readonly Operation[]): Operation[] {
    return this.#references.withoutSuperseded(this.#undoAll(operations));
  }

  #undoAll(operations: readonly Operation[]): Operation[] {
    return operations
      .map((operation) => this.#undo(operation))
      .reverse()
      .flat();
  }

  #undo(operation: Operation): readonly Operation[] {
    switch (operation.kind) {
      case "ifDatabase":
        return operation.providers.includes(this.provider) ? this.#undoAll(operation.operations) : [];
      case "allowBlocking":
        return [{ ...operation, operations: this.#undoAll(operation.operations) }];
      case "helper":
        if (operation.reversal !== undefined) {
          for (const inner of operation.operations) this.#follow(inner, []);
          return operation.reversal;
        }
        try {
          return this.#undoAll(operation.operations);
        } catch {
          throw new IrreversibleError(operation);
        }
      case "insertRows":
        return this.#undoInsert(operation);
      default: {
        const goes = goesWithItsTarget(operation, this.#lineage) && !this.#mayChangeKeys(operation);
        const undo = goes ? [] : inverse(operation);
        if (undo === undefined) throw new IrreversibleError(operation);
        this.#follow(operation, undo);
        return undo;
      }
    }
  }

  #follow(operation: Operation, undo: readonly Operation[]): void {
    this.#lineage.follow(operation);
    this.#references.follow(operation, undo, this.#lineage);
  }

  #firstName(table: ObjectName): string | undefined {
    const origin = this.#lineage.origin(table);
    return origin && nameKey(origin);
  }

  #mayChangeKeys(operation: Operation): boolean {
    const table = "table" in operation ? this.#firstName(operation.table) : undefined;
    return table !== undefined && this.#keyedByNewColumn.has(table);
  }

  #undoInsert(operation: InsertRows): Operation[] {
    const { table, keyedBy } = operation;
    const firstName = this.#firstName(table);
    if (firstName === undefined) return [];
    if (keyedBy === undefined)
      throw new IrreversibleError(operation, "Name its key columns with .keyedBy(…), or write a down() method.");
    if (keyedBy.some((column) => this.#lineage.columnOrigin(table, column) === undefined)) {
      this.#keyedByNewColumn.add(firstName);
    }
    // Last first, since a row may refer to an earlier one.
    const rows = operation.rows
      .map((row) => Object.fromEntries(keyedBy.map((key) => [key, row[key] ?? null])))
      .reverse();
    return [...this.#references.dropNow(), { kind: "deleteRows", table, where: { kind: "match", rows } }];
  }
}

/** What undoes the operations on one provider. It never destroys what they may not have made, and throws instead. */
export function reverse(operations: readonly Operation[], provider: string): Operation[] {
  return new Reversal(provider).of(operations);
}
