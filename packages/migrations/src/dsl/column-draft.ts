import type { ColumnChange, ColumnDefinition, ColumnType } from "../operations/definitions";
import type { ObjectName, SqlExpression, Value } from "../operations/values";
import { Checks, type Mutable, show, stated } from "./checks";
import type { Rules } from "./foreign-keys";
import type { Chain } from "./recorder";

/** A foreign key between a column and a column of another table. */
export interface Reference extends Rules {
  readonly name: string | undefined;
  readonly table: ObjectName;
  readonly column: string;
  /** The other column holds the key, and this one is referenced. */
  readonly incoming: boolean;
}

/** A key or index of one column. Its default name is known only when the chain has ended. */
interface Named {
  readonly name: string | undefined;
}

interface Statements extends Mutable<ColumnChange> {
  computed?: ColumnDefinition["computed"];
  helper?: string;
  existingRows?: Value;
  primaryKey?: Named;
  unique?: Named;
  indexed?: Named;
}

const INTEGER_KINDS = new Set(["byte", "int16", "int32", "int64"]);

/** A custom or provider type may be an integer; the database decides. */
const IDENTITY_KINDS = new Set([...INTEGER_KINDS, "custom", "provider"]);

const TEXT_KINDS = new Set(["string", "enum"]);

/** As text, PostgreSQL would take "now()" for the moment of the migration, and give every later row that time. */
const SQL_FUNCTION = /^(?:[\w.]+\(\)|current_(?:timestamp|date|time))$/i;
/** No time or GUID is spelled with brackets, and these words stand for the moment at which they are read. */
const MOMENT = /\(|^(?:now|today|tomorrow|yesterday|localtime(?:stamp)?)$/i;

/** Whether text given as a column's value was surely meant as SQL. */
export function isMeantAsSql(text: string, type: ColumnType | undefined): boolean {
  const kind = type?.kind ?? "";
  return !TEXT_KINDS.has(kind) && (SQL_FUNCTION.test(text) || (/^(?:date|time|guid)/.test(kind) && MOMENT.test(text)));
}

const CONFLICTS: readonly (readonly [keyof Statements, keyof Statements, string])[] = [
  ["identity", "default", "an identity column cannot have a default"],
  ["identity", "computed", "an identity column cannot be computed"],
  ["identity", "dropIdentity", "identity() and dropIdentity() contradict each other"],
  ["computed", "default", "a computed column cannot have a default"],
  ["computed", "existingRows", "a computed column fills itself, so it cannot take setExistingRowsTo()"],
  ["default", "dropDefault", "a default and dropDefault() contradict each other"],
];

/** What a chain has said about one column. */
export class ColumnDraft extends Checks {
  readonly column: string;
  readonly said: Statements = {};
  readonly references: Reference[] = [];
  readonly conditions: (Named & { readonly expression: SqlExpression })[] = [];
  readonly notes: (readonly [string, string])[] = [];

  constructor(
    readonly chain: Chain,
    column: unknown,
    readonly isNew: boolean,
  ) {
    super(`${chain.subject}, column ${show(column)}`);
    chain.assertCurrent();
    this.column = chain.name(column, "a column's name");
  }

  state<Key extends keyof Statements>(key: Key, value: Statements[Key], what: string): void {
    this.chain.assertCurrent();
    this.once(this.said, key, value, what);
  }

  append<Item>(list: Item[], item: Item): void {
    this.chain.assertCurrent();
    list.push(item);
  }

  definition(): ColumnDefinition {
    const { type, nullable, identity, computed, helper } = this.said;
    if (type === undefined) this.fail("it has no type. Add one, such as .asString() or .asInt32().");
    if (identity !== undefined && this.said.existingRows !== undefined) {
      this.fail("an identity column numbers the existing rows itself. Remove setExistingRowsTo().");
    }
    this.#checkAgreement(nullable === true);
    return stated({
      name: this.column,
      type,
      nullable: nullable || undefined,
      default: this.said.default,
      identity,
      computed,
      description: this.#description(),
      helper,
    });
  }

  /** Undefined where the chain only adds keys, checks or indexes. */
  change(): ColumnChange | undefined {
    const { type, using, nullable, dropDefault, identity, dropIdentity, primaryKey, unique, indexed } = this.said;
    if (using !== undefined && type === undefined) this.fail("using() converts to a new type. State that type.");
    this.#checkAgreement(nullable);
    const description = this.#description();
    const defaults = { default: this.said.default, dropDefault };
    const change = stated({ type, using, nullable, ...defaults, identity, dropIdentity, description });
    if (Object.keys(change).length > 0) return change;
    if (this.said.existingRows !== undefined) {
      this.fail("setExistingRowsTo() fills NULLs before a change. Add .notNullable(), or use this.update.");
    }
    if (primaryKey || unique || indexed || this.references.length + this.conditions.length > 0) return undefined;
    return this.fail("the alteration states nothing. Add a type or an option, such as .nullable().");
  }

  #description(): string | undefined {
    const { description } = this.said;
    if (this.notes.length === 0) return description;
    this.distinct(
      this.notes.map(([name]) => name),
      "description",
    );
    const lines = this.notes.map(([name, text]) => `${name}: ${text}`);
    return (description === undefined ? lines : [description, ...lines]).join("\n");
  }

  /** `nullable` is undefined where the column stays as it is. */
  #checkAgreement(nullable: boolean | undefined): void {
    const { said } = this;
    for (const [first, second, problem] of CONFLICTS) {
      if (said[first] !== undefined && said[second] !== undefined) this.fail(`${problem}. Remove one of the two.`);
    }
    if (said.identity && said.type && !IDENTITY_KINDS.has(said.type.kind)) {
      this.fail("an identity column must be an integer. Use .asInt32() or .asInt64().");
    }
    if (nullable === true && (said.primaryKey || said.identity)) {
      this.fail(`${said.primaryKey ? "a primary key" : "an identity"} cannot be nullable. Remove nullable().`);
    }
    const setsNull = this.references.some((key) => !key.incoming && [key.onDelete, key.onUpdate].includes("setNull"));
    if (nullable === false && (said.default === null || said.existingRows === null || setsNull)) {
      this.fail("it is NOT NULL, but its default, its existing rows or its foreign key set NULL. Add .nullable().");
    }
    for (const value of [said.default, said.existingRows]) {
      if (typeof value === "string" && isMeantAsSql(value, said.type)) {
        const expression = /^(?:now|today|tomorrow|yesterday)$/i.test(value) ? "…" : value;
        const text = `sql\`\${${show(value)}}\``;
        this.fail(
          `${show(value)} would be taken as text. For an expression, write sql\`${expression}\`, and for that very text, ${text}.`,
        );
      }
      if (said.type !== undefined) this.#checkFits(value, said.type);
    }
  }

  /** The database would round such a value, or accept it now and fail every insert that relies on it. */
  #checkFits(value: Value | undefined, type: ColumnType): void {
    if (typeof value === "number" && INTEGER_KINDS.has(type.kind) && !Number.isSafeInteger(value)) {
      this.fail(`it holds whole numbers, and ${show(value)} is not an exact one. Past 2^53, use a bigint.`);
    }
    if (typeof value !== "string") return;
    if (type.kind === "enum") this.oneOf(value, type.values, "in the enum");
    if (type.kind === "string" && Array.from(value).length > (type.length ?? Infinity)) {
      this.fail(`${show(value)} is longer than its ${type.length} characters. Shorten it, or lengthen the column.`);
    }
  }
}
