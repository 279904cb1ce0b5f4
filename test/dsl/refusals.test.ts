import { type FluensMigration, sql } from "../../packages/migrations/src";
import { call, expectRefusal, type Up, wrong } from "./recording";

const untyped = (m: FluensMigration) => m.create.table("t").withColumn("c");
const int = (m: FluensMigration) => untyped(m).asInt32();
const altered = (m: FluensMigration) => m.alter.column("c").onTable("t");
const index = (m: FluensMigration) => m.create.index().onTable("t").onColumn("a");
const key = (m: FluensMigration) => m.create.foreignKey().fromTable("t").foreignColumn("a");
const update = (m: FluensMigration) => m.update.table("t").set({ a: 1 });

test.each<[string, Up]>([
  ['create.table("t"): the chain is not finished. Add .withColumn', (m) => m.create.table("t")],
  ['create.table("t"), column "c": it has no type', untyped],
  ["it has no type", (m) => call(untyped(m), "nullable")],
  ["it has no type", (m) => m.create.column("c").onTable("t")],
  ["Add .onTable", (m) => m.create.column("c")],
  ["Add a change", (m) => m.alter.table("t")],
  ["the alteration states nothing", altered],
  ["the alteration states nothing", (m) => m.alter.table("t").alterColumn("a").nullable().alterColumn("b")],
  [
    'create.index("ix").onTable("t"): the chain is not finished. Add .onColumn',
    (m) => m.create.index("ix").onTable("t"),
  ],
  ["Add .fromTable", (m) => m.create.foreignKey()],
  ["Add .foreignColumn", (m) => m.create.foreignKey().fromTable("t")],
  ["Add .toTable", key],
  ["Add .primaryColumn", (m) => key(m).toTable("p")],
  ["Add .columns", (m) => m.create.primaryKey().onTable("t")],
  ["Add .check", (m) => m.create.checkConstraint("ck").onTable("t")],
  ["Add .as", (m) => m.create.view("v")],
  ["Add .fromTable", (m) => m.delete.column("c")],
  ["Add its name, or its columns", (m) => m.delete.index().onTable("t")],
  ["Add its name, or its columns", (m) => m.delete.uniqueConstraint().fromTable("t")],
  ["needs the key's name", (m) => m.delete.foreignKey().onTable("t")],
  ["Add .onColumn", (m) => m.delete.defaultConstraint().onTable("t")],
  ["Add .to", (m) => m.rename.table("t")],
  ["Add .row", (m) => m.insert.intoTable("t")],
  ["Add .set", (m) => m.update.table("t")],
  ["Add .onTable", (m) => m.ifDatabase("sqlite", () => m.create.index())],
])("an unfinished chain is refused: %s (%#)", (message, up) => expectRefusal(up, message));

test.each<[string, Up]>([
  ["must not be empty", (m) => m.create.table("")],
  ["must not be empty", (m) => m.delete.table("t").inSchema(" ")],
  ["must be a string, not undefined", (m) => m.delete.table("t").inSchema(wrong(undefined))],
  ["must be a string, not 5", (m) => m.create.table("t").withColumn(wrong(5))],
  ["NUL", (m) => m.create.schema("a\0b")],
  ["surrogate", (m) => m.create.index("\ud800")],
  ["too many arguments", (m) => call(m.delete, "table", "t", "archive")],
  ["too many arguments", (m) => call(int(m), "nullable", false)],
  ["too many arguments", (m) => call(index(m), "onColumn", "b", "c")],
  ["the length must be a whole number of at least 1, not 0", (m) => untyped(m).asString(0)],
  ['not "50"', (m) => untyped(m).asString("50")],
  ["not 1.5", (m) => untyped(m).asBinary(1.5)],
  ["the length", (m) => untyped(m).asFixedLengthString(wrong(undefined))],
  ["the scale must be a whole number from 0 to 2", (m) => untyped(m).asDecimal(2, 3)],
  ["the scale", (m) => call(untyped(m), "asDecimal", 10)],
  ["the precision", (m) => untyped(m).asDateTimeOffset(8)],
  ["at least one value", (m) => untyped(m).asEnum([])],
  ['the value "a" appears twice', (m) => untyped(m).asEnum(["a", "a"])],
  ['"b" is not in the enum', (m) => untyped(m).asEnum(["a"]).withDefaultValue("b")],
  ['"text" is not a simple kind', (m) => untyped(m).asColumnDataType(wrong({ kind: "text" }))],
  ['"now" is not a system method', (m) => int(m).withDefault(wrong("now"))],
  ['"CASCADE" is not a rule', (m) => int(m).foreignKey("p", "id").onDelete(wrong("CASCADE"))],
  ['"tabel" is not a key', (m) => int(m).foreignKey(wrong({ tabel: "p" }))],
  ["needs a table and a column", (m) => int(m).foreignKey(wrong("p"))],
  ['"start" is not a key', (m) => int(m).identity(wrong({ start: 1 }))],
  ["must not be 0", (m) => int(m).identity(1, 0)],
  ["from 1 to 100", (m) => index(m).fillFactor(0)],
  ["the filter must not be empty", (m) => index(m).filter(sql` `)],
  ["needs a name", (m) => index(m).onExpression("lower(b)")],
  ["the check's name must be a string", (m) => m.create.checkConstraint(wrong(undefined))],
  ["name at least one column", (m) => m.create.primaryKey().onTable("t").columns()],
  ["up to 64 bits", (m) => m.create.sequence("q").maxValue(2 ** 53)],
  ["up to 64 bits", (m) => m.create.sequence("q").maxValue(2n ** 63n)],
  ["the SQL must not be empty", (m) => m.execute.sql("")],
  ["needs a callback", (m) => m.execute.withConnection(wrong("SELECT 1"))],
  ['"colum" is not a key', (m) => m.ifExists(wrong({ table: "t", colum: "c" }), () => {})],
  ["the target is empty", (m) => m.ifMissing({}, () => {})],
  ["Add table", (m) => m.ifExists({ index: "ix" }, () => {})],
  ['"postgresql" is not a provider', (m) => m.ifDatabase(wrong("postgresql"), () => {})],
  ["at least one provider", (m) => m.ifDatabase([], () => {})],
  ["the reason must not be empty", (m) => m.allowBlocking("", () => {})],
  ["an argument is missing", (m) => m.createOutboxTable(wrong(undefined))],
  ["the block size", (m) => m.createHiLoSequence("q", "s", -1)],
  ["from 1 to 100", (m) => m.addDeadLetterModuleNameColumn({ s: "m".repeat(101) })],
  ["the map of module names", (m) => m.addDeadLetterModuleNameColumn(wrong("shared"))],
])("a bad argument is refused: %s (%#)", (message, up) => expectRefusal(up, message));

test.each<[string, Up]>([
  ['the column "c" appears twice', (m) => int(m).withColumn("c").asGuid()],
  ['the column "version" appears twice', (m) => m.createSagaTable("t", "s").withVersionColumn()],
  ['the name "ix_t_c" appears twice', (m) => int(m).unique().indexed()],
  ['the name "ck_t_c" appears twice', (m) => int(m).check("c > 0").check("c < 9")],
  ["the type is stated twice", (m) => call(int(m), "asGuid")],
  ["whether it is nullable is stated twice", (m) => int(m).nullable().notNullable()],
  ["the default is stated twice", (m) => int(m).withDefaultValue(1).withDefaultValue(2)],
  ["the schema is stated twice", (m) => m.delete.table("t").inSchema("a").inSchema("b")],
  ["several names", (m) => int(m).primaryKey("a").withColumn("d").asGuid().primaryKey("b")],
  ["a primary key cannot be nullable", (m) => int(m).nullable().primaryKey()],
  ["an identity cannot be nullable", (m) => int(m).identity().nullable()],
  ["must be an integer", (m) => untyped(m).asGuid().identity()],
  ["an identity column cannot have a default", (m) => int(m).identity().withDefaultValue(1)],
  ["a computed column cannot have a default", (m) => int(m).computed("1").withDefaultValue(1)],
  ["numbers the existing rows", (m) => m.create.column("c").onTable("t").asInt32().identity().setExistingRowsTo(1)],
  ["Add .nullable()", (m) => int(m).withDefaultValue(null)],
  ["Add .nullable()", (m) => int(m).foreignKey("p", "id").onDelete("setNull")],
  ["contradict", (m) => altered(m).identity().dropIdentity()],
  ["contradict", (m) => altered(m).withDefaultValue(1).dropDefault()],
  ["State that type", (m) => altered(m).using("c::int")],
  ["Add .notNullable()", (m) => altered(m).setExistingRowsTo(1)],
  ['the direction of "a" is stated twice', (m) => index(m).ascending().descending()],
  ['the column "a" appears twice', (m) => index(m).include("a")],
  ["Add .unique()", (m) => index(m).nullsNotDistinct()],
  ["(a) cannot reference (x, y)", (m) => key(m).toTable("p").primaryColumns("x", "y")],
  ["minValue must be below", (m) => m.create.sequence("q").minValue(2).maxValue(1n)],
  ["startWith must lie", (m) => m.create.sequence("q").minValue(2).startWith(1)],
  ["the same as the old one", (m) => m.rename.table("t").to("t")],
  [
    "the table is stated twice",
    (m) => {
      const started = m.create.index();
      started.onTable("t").onColumn("a");
      started.onTable("t").onColumn("b");
    },
  ],
])("a contradiction is refused: %s (%#)", (message, up) => expectRefusal(up, message));

test.each<[string, Up]>([
  [".allRows()", update],
  [".allRows()", (m) => m.delete.fromTable("t")],
  [".allRows()", (m) => m.delete.fromTable("t").rows([])],
  ["the condition is empty", (m) => update(m).where({})],
  ["the condition is empty", (m) => m.delete.fromTable("t").row({})],
  ["must be an object", (m) => update(m).where(wrong(undefined))],
  ["not a string", (m) => update(m).where(wrong("a = 1"))],
  ['"b" in the condition is undefined', (m) => update(m).where({ a: 1, b: undefined })],
  ['"b" in the condition is undefined', (m) => m.delete.fromTable("t").row({ b: undefined })],
  ["the condition is stated twice", (m) => call(m.delete.fromTable("t").row({ a: 1 }), "isNull", "b")],
  ['"a" in set() is undefined', (m) => m.update.table("t").set({ a: undefined })],
  ["set() is empty", (m) => m.update.table("t").set({})],
  ["not Array", (m) => m.insert.intoTable("t").row(wrong([{ a: 1 }]))],
  ["Use row() for one", (m) => m.insert.intoTable("t").rows(wrong({ a: 1 }))],
  ...[{}, { id: null }, { id: sql`1` }].map((row): [string, Up] => [
    'row 2 has no plain value for the key "id"',
    (m) => m.insert.intoTable("t").keyedBy("id").row({ id: 1 }).row(row),
  ]),
])("a change of rows that does not say what it means is refused: %s (%#)", (message, up) => expectRefusal(up, message));

const cyclic: unknown[] = [];
cyclic.push({ cyclic });

test.each<[string, unknown]>([
  ["a function", () => 1],
  ["a symbol", Symbol("s")],
  ["an invalid Date", new Date(Number.NaN)],
  ["an instance of Map", new Map()],
  ["an instance of Set", new Set()],
  ["an instance of Promise", Promise.resolve()],
  [
    "an instance of Money",
    new (class Money {
      amount = 1;
    })(),
  ],
  ["an instance of Float32Array", new Float32Array(1)],
  ["a bigint inside JSON", { a: 1n }],
  ["NaN inside JSON", [Number.NaN]],
  ["undefined inside JSON", [undefined]],
  ["an instance of Buffer inside JSON", { a: Buffer.from("a") }],
  ["a sql expression inside JSON", { a: sql`now()` }],
  ["JSON that contains itself", cyclic],
  ["half of a surrogate pair", "a\ud83d"],
  ["half of a surrogate pair", { "\ude00": 1 }],
])("%s is refused with its table and column (%#)", (what, value) =>
  expectRefusal((m) => m.insert.intoTable("t").row({ c: value }), `insert.intoTable("t"): "c" in row 1 holds ${what},`),
);
