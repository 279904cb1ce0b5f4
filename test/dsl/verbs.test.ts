import { sql } from "../../packages/migrations/src";
import { recorded, text, type Up } from "./recording";

const table = { name: "t" };
const inSchema = { schema: "s", name: "t" };
const dropped = (constraintKind: string, name: string) => ({ kind: "dropConstraint", table, name, constraintKind });
const added = (constraint: object) => ({ kind: "addConstraint", table, constraint });
const matching = (...rows: object[]) => ({ kind: "match", rows });
const run = () => {};

test.each<[string, Up, object]>([
  ["create.schema", (m) => m.create.schema("s"), { kind: "createSchema", schema: "s" }],
  [
    "create.index with a default name",
    (m) => m.create.index().onTable("t").columns("A").onColumn("b").ascending().unique().nullsDistinct(),
    { kind: "createIndex", table, index: { name: "ix_t_a_b", keys: [{ on: "A" }, { on: "b" }], unique: true } },
  ],
  [
    "create.index with every option",
    (m) => {
      const index = m.create.index("ix").onTable("t").inSchema("s").onColumn("a").descending().nullsLast();
      const options = index.onExpression("lower(b)").operatorClass("text_ops").nullsFirst().withOptions();
      options.unique().nullsNotDistinct().include("c", "d").using("btree").nonClustered().fillFactor(70);
      m.conventions.applyFilter(options, "a > 0").asConcurrently();
    },
    {
      kind: "createIndex",
      table: inSchema,
      online: true,
      index: {
        name: "ix",
        keys: [
          { on: "a", descending: true, nulls: "last" },
          { on: text("lower(b)"), operatorClass: "text_ops", nulls: "first" },
        ],
        unique: true,
        nullsNotDistinct: true,
        include: ["c", "d"],
        method: "btree",
        clustered: false,
        fillFactor: 70,
        filter: text("a > 0"),
      },
    },
  ],
  [
    "create.foreignKey",
    (m) => {
      const key = m.create.foreignKey().fromTable("t").foreignColumns("a", "b").toTable("p").inSchema("s");
      key.primaryColumns("x", "y").onDeleteOrUpdate("setNull");
    },
    added({
      kind: "foreignKey",
      name: "fk_t_a_b_p_x_y",
      columns: ["a", "b"],
      referencedTable: { schema: "s", name: "p" },
      referencedColumns: ["x", "y"],
      onDelete: "setNull",
      onUpdate: "setNull",
    }),
  ],
  [
    "create.primaryKey",
    (m) => m.create.primaryKey().onTable("t").column("a").clustered(),
    added({ kind: "primaryKey", name: "pk_t", columns: ["a"], clustered: true }),
  ],
  [
    "create.uniqueConstraint",
    (m) => m.create.uniqueConstraint().onTable("t").columns("a", "b"),
    added({ kind: "unique", name: "uc_t_a_b", columns: ["a", "b"] }),
  ],
  [
    "create.checkConstraint",
    (m) =>
      m.create
        .checkConstraint("ck")
        .onTable("t")
        .check(sql`a > ${1}`),
    added({ kind: "check", name: "ck", expression: text("a > ", { value: 1 }) }),
  ],
  [
    "create.sequence",
    (m) => m.create.sequence("t").inSchema("s").incrementBy(2).minValue(0).maxValue(9).startWith(3).cache(4).cycle(),
    {
      kind: "createSequence",
      sequence: inSchema,
      options: { incrementBy: 2, minValue: 0, maxValue: 9, startWith: 3, cache: 4, cycle: true },
    },
  ],
  [
    "create.view",
    (m) => m.create.view("t").orReplace().as("SELECT 1"),
    { kind: "createView", view: table, query: text("SELECT 1"), orReplace: true },
  ],
  ["delete.schema", (m) => m.delete.schema("s"), { kind: "dropSchema", schema: "s" }],
  ["delete.table", (m) => m.delete.table("t").inSchema("s"), { kind: "dropTable", table: inSchema }],
  ["delete.view", (m) => m.delete.view("t"), { kind: "dropView", view: table }],
  ["delete.sequence", (m) => m.delete.sequence("t"), { kind: "dropSequence", sequence: table }],
  [
    "delete.index by its columns",
    (m) => m.delete.index().onTable("t").onColumn("a").onColumns("b", "c").withOptions().online(),
    { kind: "dropIndex", table, name: "ix_t_a_b_c", online: true },
  ],
  ["delete.foreignKey by name", (m) => m.delete.foreignKey("fk").onTable("t"), dropped("foreignKey", "fk")],
  [
    "delete.foreignKey by its ends",
    (m) => m.delete.foreignKey().fromTable("t").foreignColumn("a").toTable("p").primaryColumn("id"),
    dropped("foreignKey", "fk_t_a_p_id"),
  ],
  ["delete.primaryKey", (m) => m.delete.primaryKey().fromTable("t"), dropped("primaryKey", "pk_t")],
  [
    "delete.uniqueConstraint",
    (m) => m.delete.uniqueConstraint().fromTable("t").column("a"),
    dropped("unique", "uc_t_a"),
  ],
  ["delete.checkConstraint", (m) => m.delete.checkConstraint("ck").fromTable("t"), dropped("check", "ck")],
  [
    "delete.defaultConstraint",
    (m) => m.delete.defaultConstraint().onTable("t").onColumn("a"),
    { kind: "alterColumn", table, column: "a", change: { dropDefault: true } },
  ],
  ["rename.table", (m) => m.rename.table("t").inSchema("s").to("u"), { kind: "renameTable", table: inSchema, to: "u" }],
  [
    "rename.column",
    (m) => m.rename.column("a").onTable("t").to("b"),
    { kind: "renameColumn", table, column: "a", to: "b" },
  ],
  ["rename.index", (m) => m.rename.index("a").onTable("t").to("b"), { kind: "renameIndex", table, name: "a", to: "b" }],
  [
    "rename.constraint",
    (m) => m.rename.constraint("a").onTable("t").to("b"),
    { kind: "renameConstraint", table, name: "a", to: "b" },
  ],
  [
    "insert",
    (m) =>
      m.insert
        .intoTable("t")
        .row({ id: 1 })
        .rows([{ id: 2, a: null }])
        .keyedBy("id")
        .withIdentityInsert(),
    { kind: "insertRows", table, rows: [{ id: 1 }, { id: 2, a: null }], keyedBy: ["id"], identityInsert: true },
  ],
  ["insert of no rows", (m) => m.insert.intoTable("t").rows([]), { kind: "insertRows", table, rows: [] }],
  [
    "update by example",
    (m) => m.update.table("t").set({ a: 1 }).where({ b: null }),
    { kind: "updateRows", table, set: { a: 1 }, where: matching({ b: null }) },
  ],
  [
    "update of all rows",
    (m) =>
      m.update
        .table("t")
        .inSchema("s")
        .set({ a: sql`a + 1` })
        .allRows(),
    { kind: "updateRows", table: inSchema, set: { a: text("a + 1") }, where: { kind: "all" } },
  ],
  [
    "delete by an expression",
    (m) => m.delete.fromTable("t").where(sql`a < 0`),
    { kind: "deleteRows", table, where: { kind: "expression", expression: text("a < 0") } },
  ],
  [
    "delete of several rows",
    (m) =>
      m.delete
        .fromTable("t")
        .row({ a: 1 })
        .rows([{ a: 2 }]),
    { kind: "deleteRows", table, where: matching({ a: 1 }, { a: 2 }) },
  ],
  [
    "delete of NULLs",
    (m) => m.delete.fromTable("t").isNull("a"),
    { kind: "deleteRows", table, where: matching({ a: null }) },
  ],
  [
    "execute.sql with a description",
    (m) => m.execute.sql("SELECT $[a] ? $1", "Why", { a: "it's" }),
    { kind: "sql", sql: text("SELECT ", { value: "it's" }, " ? $1"), description: "Why" },
  ],
  [
    "execute.sql with parameters alone",
    (m) => m.execute.sql("DROP $(a)", { a: "x" }),
    { kind: "sql", sql: text("DROP x") },
  ],
  [
    "execute.script, without reading the file,",
    (m) => m.execute.script(new URL("file:///missing.sql"), { a: 1 }),
    { kind: "script", path: new URL("file:///missing.sql"), parameters: { a: 1 } },
  ],
  ["execute.withConnection", (m) => m.execute.withConnection(run, "Why"), { kind: "code", run, description: "Why" }],
])("%s records one operation", async (_, up, operation) => {
  expect(await recorded(up)).toEqual([operation]);
});

test("delete.column drops each column that it names", async () => {
  expect(await recorded((m) => m.delete.column("a").column("b").fromTable("t").inSchema("s"))).toEqual([
    { kind: "dropColumn", table: inSchema, column: "a" },
    { kind: "dropColumn", table: inSchema, column: "b" },
  ]);
});

test.each<[Up, boolean, object]>([
  [(m) => m.create.index().onTable("t").ifNotExists().onColumn("a"), false, { table: "t", index: "ix_t_a" }],
  [(m) => m.create.sequence("q").ifNotExists().inSchema("s"), false, { schema: "s", sequence: "q" }],
  [(m) => m.delete.table("t").ifExists().inSchema("s"), true, { schema: "s", table: "t" }],
  [(m) => m.delete.view("v").ifExists(), true, { table: "v" }],
  [(m) => m.delete.sequence("q").ifExists(), true, { sequence: "q" }],
  [(m) => m.delete.index("ix").onTable("t").ifExists(), true, { table: "t", index: "ix" }],
  [(m) => m.delete.primaryKey().fromTable("t").ifExists(), true, { table: "t", constraint: "pk_t" }],
])("a builder's own condition asks about its object (%#)", async (up, exists, target) => {
  expect(await recorded(up)).toEqual([{ kind: "condition", exists, target, operations: [expect.anything()] }]);
});

describe("rows", () => {
  const inserted = async (up: Up) => (await recorded(up)).flatMap((op) => (op.kind === "insertRows" ? op.rows : []));

  test("are copied when they are passed", async () => {
    const row = { at: new Date(1), bytes: Buffer.from([1]), json: { list: [1] } };
    const rows = await inserted((m) => {
      m.insert.intoTable("t").row(row);
      row.at.setTime(2);
      row.bytes[0] = 2;
      row.json.list.push(2);
    });
    expect(rows).toEqual([{ at: new Date(1), bytes: Buffer.from([1]), json: { list: [1] } }]);
  });

  test("leave out what is undefined, and keep a column named __proto__", async () => {
    const [row] = await inserted((m) => m.insert.intoTable("t").row({ a: undefined, ["__proto__"]: 1, b: 2n ** 60n }));
    expect(Object.entries(row ?? {}).map(String)).toEqual(["__proto__,1", "b,1152921504606846976"]);
  });

  test("may hold JSON with a Date, an emoji, and one object twice", async () => {
    const shared = { face: "😀" };
    expect(await inserted((m) => m.insert.intoTable("t").row({ a: [shared, shared, new Date(0)] }))).toEqual([
      { a: [shared, shared, "1970-01-01T00:00:00.000Z"] },
    ]);
  });

  test("may be more than a call has room for arguments", async () => {
    const ids = Array.from({ length: 150_000 }, (_, id) => ({ id }));
    const rows = await inserted((m) => m.insert.intoTable("t").rows(ids).keyedBy("id"));
    expect([rows.length, rows.at(-1)]).toEqual([150_000, { id: 149_999 }]);
  });
});
