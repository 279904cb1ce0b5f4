import type { ExistenceTarget } from "../operations/definitions";
import type {
  BigintConversion,
  RebuildTable,
  Alter,
  BackfillBuilder,
  Create,
  Delete,
  Execute,
  Insert,
  Rename,
  Update,
} from "./builders";
import { type Checks, stated } from "./checks";
import type { Recorder } from "./recorder";

/** The providers that `ifDatabase` tells apart. */
export type DatabaseName = "postgres" | "sqlserver" | "sqlite";

/** A callback that records. It may return the chain that it wrote, but not a promise. */
export type Recording = () => void | (object & { readonly then?: never });

const DATABASES: readonly DatabaseName[] = ["postgres", "sqlserver", "sqlite"];
const TARGET_KEYS = ["schema", "table", "column", "index", "constraint", "sequence"] as const;

function checkedTarget(checks: Checks, target: ExistenceTarget): ExistenceTarget {
  checks.options(target, TARGET_KEYS, "the target");
  const names = TARGET_KEYS.map((key) => [key, checks.optionalName(target[key], `the ${key}'s name`)]);
  const checked: ExistenceTarget = stated(Object.fromEntries(names));
  if (Object.keys(checked).length === 0) checks.fail('the target is empty. Name something, as in { table: "orders" }.');
  if (checked.table === undefined && (checked.column ?? checked.index ?? checked.constraint) !== undefined) {
    checks.fail("a column, index or constraint is looked for in a table. Add table to the target.");
  }
  return checked;
}

/** A host with nothing to apply makes no migration, and so never loads the builders. */
function builders(): typeof import("./builders") {
  return require("./builders") as typeof import("./builders");
}

/** The verbs and conditions. They only record; nothing here touches a database. */
export class Dsl {
  /** Creates schemas, tables, columns, keys, constraints, indexes, sequences and views. */
  get create(): Create {
    return new (builders().Create)(this.#recorder);
  }

  /** Changes tables and columns. */
  get alter(): Alter {
    return new (builders().Alter)(this.#recorder);
  }

  /** Drops objects, and deletes rows. */
  get delete(): Delete {
    return new (builders().Delete)(this.#recorder);
  }

  /** Renames tables, columns, indexes and constraints. */
  get rename(): Rename {
    return new (builders().Rename)(this.#recorder);
  }

  /** Inserts rows. */
  get insert(): Insert {
    return new (builders().Insert)(this.#recorder);
  }

  /** Updates rows. */
  get update(): Update {
    return new (builders().Update)(this.#recorder);
  }

  /** Runs SQL, files of SQL, and code. */
  get execute(): Execute {
    return new (builders().Execute)(this.#recorder);
  }

  readonly #recorder: Recorder;

  constructor(recorder: Recorder) {
    this.#recorder = recorder;
  }

  /**
   * Applies what the callback records only where the target exists at that point of the migration.
   *
   * @example this.ifExists({ table: "orders", column: "fax" }, () => this.delete.column("fax").fromTable("orders"));
   */
  ifExists(target: ExistenceTarget, body: Recording): void {
    this.#condition("ifExists", true, target, body);
  }

  /** Applies what the callback records only where the target is missing at that point of the migration. */
  ifMissing(target: ExistenceTarget, body: Recording): void {
    this.#condition("ifMissing", false, target, body);
  }

  /** Applies what the callback records only on these providers. The callback itself runs on all of them. */
  ifDatabase(databases: DatabaseName | readonly DatabaseName[], body: Recording): void {
    const chain = this.#recorder.start("ifDatabase", databases);
    const known = [...new Set([...DATABASES, this.#recorder.provider ?? []].flat())];
    const providers = [databases].flat().map((name) => chain.oneOf(name, known, "a provider"));
    if (providers.length === 0) chain.fail("name at least one provider.");
    const finish = this.#recorder.nested(chain, body);
    chain.yields(() => [{ kind: "ifDatabase", providers, operations: finish() }]);
  }

  /** Asks for the plain, blocking form of what the callback records, at any size of table. Say why that is safe. */
  allowBlocking(reason: string, body: Recording): void {
    const chain = this.#recorder.start("allowBlocking");
    chain.name(reason, "the reason");
    const finish = this.#recorder.nested(chain, body);
    chain.yields(() => [{ kind: "allowBlocking", reason, operations: finish() }]);
  }

  /**
   * Changes the rows of a table: at once if it is small, and otherwise in the background, in batches.
   *
   * @example this.backfill("cents").onTable("orders").once().set({ cents: sql`total * 100` });
   */
  backfill(name: string): BackfillBuilder {
    return new (builders().BackfillBuilder)(this.#recorder.start("backfill", name), name);
  }

  /**
   * Builds a table of a new shape beside the old one, and keeps it in step. It takes the old one's place at `ensureFinished`.
   *
   * @example this.rebuild("posts-v2").onTable("posts").reshape((table) => table.alterColumn("views").asInt64());
   */
  rebuild(name: string): RebuildTable {
    return new (builders().RebuildTable)(this.#recorder.start("rebuild", name), name);
  }

  /** Widens an integer key to 64 bits, with the columns that refer to it, by a rebuild named `bigint-<table>-<column>`. */
  convertToBigint(table: string, column: string, schema?: string): BigintConversion {
    const conversion = new (builders().BigintConversion)(this.#recorder.start("convertToBigint", table), table, column);
    return schema === undefined ? conversion : conversion.inSchema(schema);
  }

  /** Goes on only when that background work has finished, and does what remains of it. */
  ensureFinished(name: string): void {
    const chain = this.#recorder.start("ensureFinished", name);
    builders().workName(chain, name);
    chain.yields(() => [{ kind: "ensureFinished", name }]);
  }

  #condition(call: string, exists: boolean, unchecked: ExistenceTarget, body: Recording): void {
    const chain = this.#recorder.start(call, unchecked);
    const target = checkedTarget(chain, unchecked);
    const finish = this.#recorder.nested(chain, body);
    chain.yields(() => [{ kind: "condition", target, exists, operations: finish() }]);
  }
}
