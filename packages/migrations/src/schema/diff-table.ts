import type { IndexDefinition, IndexKey, ReferentialRule } from "../operations/definitions";
import { ENUM_CHECK_SUFFIX } from "../operations/names";
import { displayName, type ObjectName, type SqlExpression } from "../operations/values";
import type { Dialect } from "../provider/dialect";
import type { SqlPair } from "../provider/provider";
import { expressionSql, valueSql } from "../provider/sql-values";
import { changed, extra, missing, type Difference, type Property, type Subject, type TablePart } from "./difference";
import type { ExpectedColumn, ExpectedConstraint, ExpectedTable } from "./expected";
import { namesUsedBy } from "./fold-table";
import type { ColumnModel, ConstraintModel, IndexKeyModel, IndexModel, TableModel } from "./model";
import { namesIn, sameSqlText } from "./sql-text";

export interface DiffContext {
  readonly dialect: Dialect;
  /** The same for two names of one object. */
  readonly key: (name: ObjectName) => string;
}

const KINDS: Record<TablePart["kind"], string> = {
  column: "Column",
  index: "Index",
  primaryKey: "Primary key",
  unique: "Unique constraint",
  foreignKey: "Foreign key",
  check: "Check",
};
const CONVERTED = "a column in it has changed type since it was made";
const INHERITED = "it may have been the default when the column was made";
/** The catalogs keep a key's collation apart from its expression. */
const KEY_COLLATION = /\s+COLLATE\s+("[^"]*"|\w+)\s*$/i;

export function isFluensOwn(name: string): boolean {
  return name.startsWith("fluens_");
}

function list(names: readonly string[] | undefined): string | undefined {
  return names?.length ? `(${names.join(", ")})` : undefined;
}

function rule(value: ReferentialRule = "noAction"): string {
  return value.replace(/[A-Z]/, " $&").toUpperCase();
}

function flag(noun: string, actual: unknown, expected: unknown, yes: string, no: string): Property {
  return [noun, actual ? yes : no, expected ? yes : no];
}

function order({ descending, nulls }: IndexKey | IndexKeyModel, usualNulls: boolean): string {
  const isUsual = usualNulls || nulls === undefined || nulls === (descending ? "first" : "last");
  return `${descending ? "descending" : "ascending"}${isUsual ? "" : `, nulls ${nulls}`}`;
}

/** The differences between one table of the history and the same table in the database. */
export class TableDiff {
  readonly #columns: Map<string, ColumnModel>;

  constructor(
    private readonly context: DiffContext,
    private readonly expected: ExpectedTable,
    private readonly actual: TableModel,
  ) {
    this.#columns = new Map(actual.columns.map((column) => [column.name, column]));
  }

  all(): Difference[] {
    const found = [...this.#columnDifferences(), ...this.#constraintsAndIndexes()];
    return found.filter(({ kind, part }) => kind !== "extra" || (this.expected.made && !isFluensOwn(part?.name ?? "")));
  }

  #subject(
    kind: TablePart["kind"],
    name: string,
    uses: () => readonly string[] = () => [],
    restsOn?: ObjectName,
  ): Subject {
    const { table, since } = this.expected;
    const title = kind === "column" ? `${displayName(table)}.${name}` : `${name} on ${displayName(table)}`;
    const part = { kind, name, uses };
    return { title: `${KINDS[kind]} ${title}`, object: table, since, part, restsOn: restsOn && [restsOn.name] };
  }

  #sql(noun: string, actual: string | undefined, stated: SqlExpression | string | undefined, type?: string): Property {
    const expected = typeof stated === "object" ? expressionSql(this.context.dialect.syntax, stated) : stated;
    if (actual === undefined || expected === undefined || actual === expected) return [noun, actual, expected];
    // A column too many does no harm, and looking for text is quicker than reading it.
    const text = `${actual} ${expected}`.toLowerCase();
    const columns = this.actual.columns.filter(({ name }) => name.includes('"') || text.includes(name.toLowerCase()));
    const isConverted = columns.some(
      ({ name }) => this.expected.columns.get(name)?.converted && namesIn(expected).includes(name.toLowerCase()),
    );
    const unless: SqlPair = { kind: "expression", actual, expected, columns, type };
    return [noun, actual, expected, { unless, excuse: isConverted ? CONVERTED : undefined }];
  }

  *#columnDifferences(): Generator<Difference> {
    for (const column of this.expected.columns.values()) {
      const actual = this.#columns.get(column.name);
      const subject = this.#subject("column", column.name);
      yield* actual === undefined ? [missing(subject)] : changed(subject, this.#columnProperties(column, actual));
    }
    for (const name of this.#columns.keys())
      if (!this.expected.columns.has(name)) yield extra(this.#subject("column", name));
  }

  #columnProperties(column: ExpectedColumn, actual: ColumnModel): Property[] {
    const { dialect } = this.context;
    const { type, declared, identity, computed, collation } = column;
    const isSpelled = declared.kind === "custom" || declared.kind === "provider";
    const typePair: SqlPair = { kind: "type", actual: actual.type, expected: type };
    const value = column.default;
    const fallback =
      value === undefined ? undefined : (dialect.defaultSql?.(value, type) ?? valueSql(dialect.syntax, value));
    const properties: Property[] = [
      ["type", actual.type, type, { unless: isSpelled ? typePair : undefined }],
      ["identity", actual.identity, identity && (identity.always ? "always" : "byDefault")],
      this.#sql("expression", actual.computed?.expression, computed?.expression, actual.type),
    ];
    // A database may work out for itself whether a virtual column can be NULL.
    if (computed === undefined || computed.stored)
      properties.push(flag("nullability", actual.nullable, column.nullable && !column.serial, "NULL", "NOT NULL"));
    if (computed && actual.computed)
      properties.push(flag("storage", actual.computed.stored, computed.stored, "stored", "virtual"));
    // The catalog leaves out a collation that is the default one.
    if (collation !== undefined && actual.collation !== undefined)
      properties.push(["collation", actual.collation.toLowerCase(), collation.toLowerCase()]);
    else if (actual.collation !== undefined && !isSpelled)
      properties.push(["collation", actual.collation, undefined, { excuse: INHERITED }]);
    if (column.serial) properties.push(flag("default", actual.default, true, "a sequence", "none"));
    else properties.push(this.#sql("default", actual.default ?? "NULL", fallback ?? "NULL", actual.type));
    return properties;
  }

  *#constraintsAndIndexes(): Generator<Difference> {
    const { expected, actual, context } = this;
    // Where there are no schemas, an index's name has the prefix of its table's.
    const indexKey = ({ schema }: ObjectName, name: string): string => context.key({ schema, name });
    const constraints = new Map(actual.constraints.map((constraint) => [constraint.name, constraint]));
    const indexes = new Map(actual.indexes.map((index) => [indexKey(actual.table, index.name), index]));
    const take = <Part>(parts: Map<string, Part>, name: string | undefined): Part | undefined => {
      const part = parts.get(name ?? "");
      parts.delete(name ?? "");
      return part;
    };
    for (const constraint of expected.constraints.values()) {
      const { kind, name } = constraint;
      const parent = kind === "foreignKey" ? constraint.referencedTable : undefined;
      const subject = this.#subject(kind, name, () => namesUsedBy(constraint), parent);
      const found = take(constraints, name) ?? take(constraints, this.#otherName(constraint, constraints));
      // A unique index stands in where a constraint would not keep NULLs distinct.
      const standIn = !found && kind === "unique" && take(indexes, indexKey(expected.table, name));
      if (found) yield* changed(subject, this.#constraintProperties(constraint, found));
      else if (!standIn) yield missing(subject);
      else {
        const keys = constraint.columns.map((on) => ({ on }));
        yield* changed(subject, this.#indexProperties({ name, keys, unique: true }, standIn));
      }
    }
    for (const index of expected.indexes.values()) {
      const subject = this.#subject("index", index.name, () => namesUsedBy(index));
      const found =
        take(indexes, indexKey(expected.table, index.name)) ?? take(indexes, indexKey({ name: "" }, index.name));
      yield* found ? changed(subject, this.#indexProperties(index, found)) : [missing(subject)];
    }
    for (const { kind, name, columns, expression = "" } of constraints.values())
      yield extra(this.#subject(kind, name, () => this.#ownColumns([...columns, ...namesIn(expression)])));
    for (const { name, keys } of indexes.values()) {
      const uses = keys.flatMap(({ on, isExpression }) => (isExpression ? namesIn(on) : on));
      yield extra(this.#subject("index", name, () => this.#ownColumns(uses)));
    }
  }

  #ownColumns(names: readonly string[]): string[] {
    const used = new Set(names.map((name) => name.toLowerCase()));
    return [...this.#columns.keys()].filter((name) => used.has(name.toLowerCase()));
  }

  /** An enum's check may be named after earlier names, and a table has but one primary key. */
  #otherName({ kind, enumOf }: ExpectedConstraint, others: Map<string, ConstraintModel>): string | undefined {
    const isIt = (other: ConstraintModel): boolean =>
      enumOf === undefined
        ? kind === "primaryKey" && other.kind === kind
        : other.name.endsWith(ENUM_CHECK_SUFFIX) && namesIn(other.expression ?? "").includes(enumOf.toLowerCase());
    return [...others.values()].find(isIt)?.name;
  }

  #constraintProperties(constraint: ExpectedConstraint, actual: ConstraintModel): Property[] {
    if (constraint.kind !== actual.kind)
      return [["kind", KINDS[actual.kind].toLowerCase(), KINDS[constraint.kind].toLowerCase()]];
    const properties: Property[] = [
      flag("validity", actual.valid, true, "valid", "not valid"),
      constraint.kind === "check"
        ? this.#sql("expression", actual.expression, constraint.expression)
        : ["columns", list(actual.columns), list(constraint.columns)],
    ];
    if (constraint.enumOf === undefined) properties.push(["name", actual.name, constraint.name]);
    if (constraint.kind !== "foreignKey" || actual.references === undefined) return properties;
    const { table, columns, onDelete, onUpdate } = actual.references;
    const parent = constraint.referencedTable;
    const actualParent = this.context.key(table) === this.context.key(parent) ? parent : table;
    const stored = (stated: ReferentialRule | undefined): string =>
      rule(stated === "restrict" && this.context.dialect.lacksRestrict ? "noAction" : stated);
    return [
      ...properties,
      [
        "target",
        `${displayName(actualParent)} ${list(columns)}`,
        `${displayName(parent)} ${list(constraint.referencedColumns)}`,
      ],
      ["rule on delete", rule(onDelete), stored(constraint.onDelete)],
      ["rule on update", rule(onUpdate), stored(constraint.onUpdate)],
    ];
  }

  #filterOf({ filter, unique, keys }: IndexDefinition): string | undefined {
    const { syntax, filtersNullKeys } = this.context.dialect;
    const sql = filter && expressionSql(syntax, filter);
    if (sql === undefined || !unique || !filtersNullKeys) return sql;
    const implied = keys.flatMap(({ on }) => (typeof on === "string" ? `${syntax.identifier(on)} IS NOT NULL` : []));
    const terms = sql.split(/ AND /i).filter((term) => !implied.some((other) => sameSqlText(term, other)));
    return terms.join(" AND ") || undefined;
  }

  #indexProperties(index: IndexDefinition, actual: IndexModel): Property[] {
    const { syntax } = this.context.dialect;
    const method = index.method?.toLowerCase() ?? "btree";
    const properties: Property[] = [
      flag("validity", actual.valid, true, "valid", "not valid"),
      flag("uniqueness", actual.unique, index.unique, "unique", "not unique"),
      ["method", actual.method ?? "btree", method],
      ["included columns", list(actual.include.toSorted()), list(index.include?.toSorted())],
      this.#sql("filter", actual.filter, this.#filterOf(index)),
    ];
    if (actual.unique && index.unique)
      properties.push(flag("NULLs", actual.nullsNotDistinct, index.nullsNotDistinct, "not distinct", "distinct"));
    const texts = index.keys.map(({ on }) => (typeof on === "string" ? on : expressionSql(syntax, on)));
    if (texts.length !== actual.keys.length)
      return [...properties, ["keys", list(actual.keys.map(({ on }) => on)), list(texts)]];
    for (const [position, key] of index.keys.entries()) {
      const [found = { on: "", isExpression: false, descending: false }, text = ""] = [
        actual.keys[position],
        texts[position],
      ];
      const noun = `key ${position + 1}`;
      const isColumn = typeof key.on === "string";
      const actualSql = found.isExpression ? found.on : syntax.identifier(found.on);
      const expectedSql = isColumn ? syntax.identifier(text) : text;
      properties.push(
        isColumn && !found.isExpression
          ? [noun, found.on, text]
          : this.#sql(noun, actualSql.replace(KEY_COLLATION, ""), expectedSql.replace(KEY_COLLATION, "")),
        // A database that cannot place NULLs accepts only its own way.
        [`order of ${noun}`, order(found, false), order(key, this.context.dialect.sortsNullsLow === true)],
      );
    }
    return properties;
  }
}
