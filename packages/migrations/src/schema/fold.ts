import type { Constraint, ForeignKeyConstraint } from "../operations/definitions";
import { tableAfter } from "../operations/lineage";
import { isLongWork, type LongWork } from "../operations/long-work";
import type { Condition, CreateTable, Operation, TableOperation } from "../operations/operation";
import { nameKey, sqlExpression, type ObjectName } from "../operations/values";
import type { Dialect } from "../provider/dialect";
import { expressionSql } from "../provider/sql-values";
import { Doubts } from "./doubts";
import type { ExpectedColumn, ExpectedSchema, ExpectedSequence, ExpectedTable } from "./expected";
import { holds, type FoldState } from "./fold-conditions";
import { conversionParts, PendingRebuilds, type Cutover } from "./fold-rebuilds";
import { alterColumn, defineColumn, dropColumn, renameColumn, renamePart, type Speller } from "./fold-table";
import { FoldedViews } from "./fold-views";
import type { TableModel } from "./model";

/** A planned step. A condition is followed by the `length` steps inside it. */
export type FoldStep =
  | { readonly kind: "action"; readonly operation: Operation }
  | { readonly kind: "branch"; readonly operation: Condition; readonly length: number };

export interface FoldOptions {
  /** Names in this schema are the same as those that state none, and are given without it. */
  readonly defaultSchema?: string | undefined;
  /** Whether a rebuild has cut over, where a database can be asked. Without an answer the history decides. */
  readonly hasCutOver?: (part: Cutover) => boolean | undefined;
}

/** The schema at one point of a history, moved on by one operation at a time. It needs no database. */
export class SchemaFold {
  readonly doubts: Doubts = new Doubts();
  readonly #key = (name: ObjectName): string => nameKey(this.#own(name));
  readonly #spell: Speller = (type) => this.dialect.columnType(type);
  readonly #schemas = new Set<string>();
  readonly #tables = new Map<string, ExpectedTable>();
  readonly #sequences = new Map<string, ExpectedSequence>();
  readonly #views = new FoldedViews(this.#key);
  readonly #rebuilds = new PendingRebuilds(this.#key);
  /** By a table's key: the tables that have, or had, a foreign key to it. */
  readonly #referrers = new Map<string, Set<ExpectedTable>>();
  readonly #state: FoldState = {
    key: this.#key,
    schemas: this.#schemas,
    tables: this.#tables,
    sequences: this.#sequences,
    views: this.#views.all,
    doubts: this.doubts,
  };

  constructor(
    private readonly dialect: Pick<Dialect, "columnType" | "syntax">,
    private readonly options: FoldOptions = {},
  ) {}

  /** Whether the history made the table. */
  hasTable(table: ObjectName): boolean {
    return this.#tables.get(this.#key(table))?.made === true;
  }

  column(table: ObjectName, name: string): ExpectedColumn | undefined {
    return this.#tables.get(this.#key(table))?.columns.get(name);
  }

  /** Starts from what the catalog says of a table's columns. */
  learn(name: ObjectName, { columns }: TableModel): void {
    for (const column of columns) {
      const filling = column.default ?? column.computed?.expression;
      const definition = {
        name: column.name,
        type: { kind: "custom", sql: column.type },
        nullable: column.nullable || undefined,
        default: filling === undefined ? undefined : sqlExpression([filling]),
        identity: column.identity && {},
      } as const;
      defineColumn(this.#table(name), definition, () => column.type);
    }
  }

  /** Moves past a whole migration, deciding its conditions and noting what its raw SQL and code may do. */
  migrate(name: string, steps: readonly FoldStep[]): void {
    const unsure: Operation[] = [];
    let skipped = 0;
    for (const step of steps) {
      const { operation } = step;
      if (skipped > 0) skipped--;
      else if (step.kind === "branch") skipped = holds(this.#state, step.operation, unsure) ? 0 : step.length;
      else if (operation.kind === "code") this.doubts.addCode(`a code step in ${name}`, operation.run.toString());
      else if (operation.kind !== "sql") this.#perform(operation);
      else this.doubts.addSql(`raw SQL in ${name}`, expressionSql(this.dialect.syntax, operation.sql));
    }
    // Last, so that it covers what those operations made.
    this.doubts.addOperations(`a condition in ${name}`, unsure);
  }

  /** Moves past one operation, long work aside. A `conditional` one does not make what is known to be there. */
  follow(operation: Operation, conditional = false): void {
    const since = this.doubts.count;
    switch (operation.kind) {
      case "createSchema":
        return void this.#schemas.add(operation.schema);
      case "dropSchema":
        return void this.#schemas.delete(operation.schema);
      case "createSequence": {
        const sequence = this.#own(operation.sequence);
        return void this.#sequences.set(nameKey(sequence), { sequence, options: operation.options, since });
      }
      case "dropSequence":
        return void this.#sequences.delete(this.#key(operation.sequence));
      case "createView":
        return this.#views.set({ view: this.#own(operation.view), query: operation.query, since });
      case "dropView":
        return void this.#views.all.delete(this.#key(operation.view));
      case "createTable":
        return this.#createTable(operation, conditional);
      default:
        if ("table" in operation && !isLongWork(operation)) this.#alter(operation, conditional);
    }
  }

  /** Keeps a rebuild or a conversion until a later operation finishes it. */
  declare(work: LongWork): void {
    if (work.kind === "rebuild") this.#rebuilds.add({ ...work, isMain: true, isConversion: false });
    if (work.kind !== "convertToBigint") return;
    const parts = conversionParts(work, this.#table(work.table), (table) => this.#keysTo(table));
    for (const part of parts) this.#rebuilds.add(part);
  }

  /** Takes out what must cut over before the operation, in order. The caller follows their operations. */
  takeDue(operation: Operation): Cutover[] {
    return this.#rebuilds.take(this.#rebuilds.before(operation));
  }

  /** The schema so far. It shares its parts with the fold, so moving on changes it. */
  result(): ExpectedSchema {
    const done = this.#rebuilds.all.filter((part) => this.options.hasCutOver?.(part));
    for (const part of this.#rebuilds.take(done)) this.#cutOver(part);
    return {
      schemas: [...this.#schemas],
      tables: [...this.#tables.values()],
      sequences: [...this.#sequences.values()],
      views: [...this.#views.all.values()],
      unfinished: [...new Set(this.#rebuilds.all.map(({ name }) => name))],
      doubts: this.doubts,
    };
  }

  #own({ schema, name }: ObjectName): ObjectName {
    return schema === undefined || schema === this.options.defaultSchema ? { name } : { schema, name };
  }

  #newTable(name: ObjectName, made: boolean, since: number): ExpectedTable {
    const table = {
      table: this.#own(name),
      made,
      since,
      columns: new Map(),
      constraints: new Map(),
      indexes: new Map(),
    };
    this.#tables.set(this.#key(name), table);
    return table;
  }

  #table(name: ObjectName): ExpectedTable {
    return this.#tables.get(this.#key(name)) ?? this.#newTable(name, false, 0);
  }

  #perform(operation: Operation): void {
    for (const part of this.takeDue(operation)) this.#cutOver(part);
    if (isLongWork(operation)) this.declare(operation);
    else this.follow(operation);
  }

  #cutOver(part: Cutover): void {
    if (this.options.hasCutOver?.(part) !== false) for (const operation of part.reshape) this.follow(operation);
  }

  #createTable({ table: name, columns, constraints, description }: CreateTable, conditional: boolean): void {
    const known = conditional ? this.#tables.get(this.#key(name)) : undefined;
    const table = known?.made ? known : this.#newTable(name, true, this.doubts.count);
    if (known !== undefined) table.columns = known.columns;
    table.description ??= description;
    for (const column of columns) if (!table.columns.has(column.name)) defineColumn(table, column, this.#spell);
    for (const constraint of constraints) this.#addConstraint(table, constraint);
  }

  #addConstraint(table: ExpectedTable, constraint: Constraint): void {
    if (constraint.kind === "foreignKey") {
      const key = this.#key(constraint.referencedTable);
      this.#referrers.set(key, (this.#referrers.get(key) ?? new Set()).add(table));
      table.constraints.set(constraint.name, { ...constraint, referencedTable: this.#own(constraint.referencedTable) });
    } else table.constraints.set(constraint.name, constraint);
    for (const name of constraint.kind === "primaryKey" ? constraint.columns : []) {
      const column = table.columns.get(name);
      if (column !== undefined) column.nullable = false;
    }
  }

  #keysTo({ table }: ExpectedTable): [ExpectedTable, ForeignKeyConstraint][] {
    const key = nameKey(table);
    return [...(this.#referrers.get(key) ?? [])].flatMap((child) =>
      [...child.constraints.values()].flatMap((each): [ExpectedTable, ForeignKeyConstraint][] =>
        each.kind === "foreignKey" && nameKey(each.referencedTable) === key ? [[child, each]] : [],
      ),
    );
  }

  #move(table: ExpectedTable, to: ObjectName): void {
    for (const [child, key] of this.#keysTo(table)) this.#addConstraint(child, { ...key, referencedTable: to });
    this.#views.renameTable(table.table, to);
    this.doubts.rename(table.table.name, to.name, table.since);
    this.#tables.delete(nameKey(table.table));
    table.table = this.#own(to);
    this.#tables.set(nameKey(table.table), table);
  }

  #renameColumn(table: ExpectedTable, from: string, to: string): void {
    renameColumn(table, from, to);
    for (const [child, key] of this.#keysTo(table)) {
      const referencedColumns = key.referencedColumns.map((name) => (name === from ? to : name));
      child.constraints.set(key.name, { ...key, referencedColumns });
    }
    this.#views.renameColumn(table.table, from, to);
    this.doubts.rename(from, to, table.since);
  }

  #alter(operation: TableOperation, conditional: boolean): void {
    if (operation.kind.endsWith("Rows")) return;
    const table = this.#table(operation.table);
    switch (operation.kind) {
      case "dropTable":
        table.constraints.clear();
        return void this.#tables.delete(nameKey(table.table));
      case "renameTable":
      case "moveTable":
        return this.#move(table, tableAfter(operation));
      case "describeTable":
        return void (table.description = operation.description);
      case "addColumn":
        if (conditional && table.columns.has(operation.column.name)) return;
        this.#views.addColumn(table.table);
        return defineColumn(table, operation.column, this.#spell);
      case "alterColumn":
        return alterColumn(table, operation, this.#spell);
      case "dropColumn":
        return dropColumn(table, operation.column);
      case "renameColumn":
        return this.#renameColumn(table, operation.column, operation.to);
      case "addConstraint":
        return this.#addConstraint(table, operation.constraint);
      case "dropConstraint":
        return void table.constraints.delete(operation.name);
      case "createIndex":
        return void table.indexes.set(operation.index.name, operation.index);
      case "dropIndex":
        return void table.indexes.delete(operation.name);
      case "renameConstraint":
      case "renameIndex":
        this.doubts.rename(operation.name, operation.to, table.since);
        if (operation.kind === "renameIndex" && table.indexes.has(operation.name))
          return renamePart(table.indexes, operation.name, operation.to);
        return renamePart(table.constraints, operation.name, operation.to);
      default:
    }
  }
}
