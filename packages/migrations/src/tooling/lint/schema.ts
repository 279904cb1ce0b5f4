import { Lineage } from "../../operations/lineage";
import type { ObjectName } from "../../operations/values";
import type { ActionStep } from "../../planning/plan";
import type { SchemaSoFar } from "../../provider/sql-reader";
import type { KnownColumn } from "../../schema/expected";
import type { SchemaFold } from "../../schema/fold";

/** The fold, and what the migration that is being read has made. */
export class FoldedSchema implements SchemaSoFar {
  #lineage = new Lineage();

  constructor(readonly fold: SchemaFold) {}

  startMigration(): void {
    this.#lineage = new Lineage();
  }

  hasTable(table: ObjectName): boolean {
    return this.fold.hasTable(table);
  }

  isNew(table: ObjectName): boolean {
    return this.#lineage.origin(table) === undefined;
  }

  column(table: ObjectName, name: string): KnownColumn | undefined {
    return this.fold.column(table, name);
  }

  /** Moves past a step, and returns it as it counts: a table made "if missing" is new unless the history has it. */
  follow(step: ActionStep): ActionStep {
    const { operation } = step;
    const conditional = step.conditional && (operation.kind !== "createTable" || this.hasTable(operation.table));
    this.fold.follow(operation, conditional);
    this.#lineage.follow(operation, conditional);
    return { ...step, conditional };
  }
}
