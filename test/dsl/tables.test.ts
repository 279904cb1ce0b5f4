import { type ColumnTypes, type NewColumn, sql, SystemMethods } from "../../packages/migrations/src";
import { addColumnType } from "../../packages/migrations/src/dsl/column-types";
import { call, recorded, text } from "./recording";

const table = { name: "t" };
const int32 = { kind: "int32" };

async function column(define: (column: ColumnTypes<NewColumn>) => unknown) {
  const [operation] = await recorded((m) => define(m.create.table("t").withColumn("c")));
  return operation?.kind === "createTable" ? operation.columns[0] : undefined;
}

describe("column types", () => {
  test.each(
    "boolean byte int16 int32 int64 currency float double guid date time dateTime dateTime2 xml json".split(" "),
  )("%s has a method of its name", async (kind) => {
    const method = `as${kind.charAt(0).toUpperCase()}${kind.slice(1)}`;
    expect(await column((c) => call(c, method))).toEqual({ name: "c", type: { kind } });
  });

  test.each<[string, unknown[], object]>([
    ["asString", [], { kind: "string" }],
    ["asString", [50, "C"], { kind: "string", length: 50, collation: "C" }],
    ["asString", ["C"], { kind: "string", collation: "C" }],
    ["asAnsiString", [5], { kind: "string", length: 5, ansi: true }],
    ["asFixedLengthString", [2], { kind: "string", length: 2, fixed: true }],
    ["asFixedLengthAnsiString", [2], { kind: "string", length: 2, fixed: true, ansi: true }],
    ["asBinary", [16], { kind: "binary", length: 16 }],
    ["asDecimal", [], { kind: "decimal", precision: 19, scale: 5 }],
    ["asDecimal", [10, 0], { kind: "decimal", precision: 10, scale: 0 }],
    ["asDateTimeOffset", [0], { kind: "dateTimeOffset", precision: 0 }],
    ["asEnum", [["it's", ""]], { kind: "enum", values: ["it's", ""] }],
    ["asCustom", ["text[]"], { kind: "custom", sql: "text[]" }],
    ["asColumnDataType", [{ kind: "string", length: 3 }], { kind: "string", length: 3 }],
  ])("%s with %j records its sizes", async (method, values, type) => {
    expect((await column((c) => call(c, method, ...values)))?.type).toEqual(type);
  });

  test("a provider's type reaches every column builder", async () => {
    const type = { kind: "provider", provider: "other", name: "point" } as const;
    addColumnType("asPoint", type);
    expect(
      await recorded((m) => {
        call(m.create.table("t").withColumn("a"), "asPoint");
        call(m.alter.table("t").addColumn("b"), "asPoint");
        call(m.create.column("c").onTable("t"), "asPoint");
        call(m.alter.table("t").alterColumn("d"), "asPoint");
        call(m.alter.column("e").onTable("t"), "asPoint");
      }),
    ).toMatchObject([
      { columns: [{ type }] },
      { column: { type } },
      { column: { type } },
      { change: { type } },
      { change: { type } },
    ]);
    expect(() => addColumnType("asString", type)).toThrow("standard type");
  });
});

describe("column options", () => {
  test.each<[string, (column: NewColumn) => unknown, object]>([
    ["notNullable, which is the default,", (c) => c.notNullable(), {}],
    ["nullable", (c) => c.nullable(), { nullable: true }],
    ["a falsy default", (c) => c.withDefaultValue(0), { default: 0 }],
    ["a NULL default", (c) => c.nullable().withDefaultValue(null), { nullable: true, default: null }],
    ["a system default", (c) => c.withDefault(SystemMethods.newGuid), { default: text({ system: "newGuid" }) }],
    ["a named system default", (c) => c.withDefault("currentUser"), { default: text({ system: "currentUser" }) }],
    ["identity", (c) => c.identity(), { identity: {} }],
    ["a seeded identity", (c) => c.identity(0, -2), { identity: { seed: 0, increment: -2 } }],
    ["an identity's options", (c) => c.identity({ seed: 5, always: true }), { identity: { seed: 5, always: true } }],
    ["computed", (c) => c.computed("a + 1", true), { computed: { expression: text("a + 1"), stored: true } }],
    [
      "a description in several lines",
      (c) => c.withColumnAdditionalDescriptions({ unit: "cm", by: "ops" }).withColumnDescription("Height"),
      { description: "Height\nunit: cm\nby: ops" },
    ],
  ])("%s is recorded, and nothing more", async (_, define, options) => {
    expect(await column((c) => define(c.asInt32()))).toEqual({ name: "c", type: int32, ...options });
  });
});

describe("create.table", () => {
  test("holds its key, checks and foreign keys, and is followed by indexes and incoming keys", async () => {
    const lines = { schema: "shop", name: "Lines" };
    expect(
      await recorded((m) => {
        const builder = m.create.table("Lines").withDescription("Order lines").inSchema("shop");
        builder.withColumn("order").asInt32().primaryKey().foreignKey("orders", "id").onDelete("cascade");
        builder.withColumn("position").asInt32().primaryKey().check("position > 0").indexed();
        builder.withColumn("code").asInt32().unique().referencedBy("notes", "code").withCheckConstraint("ck", "a < b");
      }),
    ).toEqual([
      {
        kind: "createTable",
        table: lines,
        description: "Order lines",
        columns: ["order", "position", "code"].map((name) => ({ name, type: int32 })),
        constraints: [
          { kind: "primaryKey", name: "pk_lines", columns: ["order", "position"] },
          {
            kind: "foreignKey",
            name: "fk_lines_order_orders_id",
            columns: ["order"],
            referencedTable: { name: "orders" },
            referencedColumns: ["id"],
            onDelete: "cascade",
          },
          { kind: "check", name: "ck_lines_position", expression: text("position > 0") },
          { kind: "check", name: "ck", expression: text("a < b") },
        ],
      },
      { kind: "createIndex", table: lines, index: { name: "ix_lines_position", keys: [{ on: "position" }] } },
      { kind: "createIndex", table: lines, index: { name: "ix_lines_code", keys: [{ on: "code" }], unique: true } },
      {
        kind: "addConstraint",
        table: { name: "notes" },
        constraint: {
          kind: "foreignKey",
          name: "fk_notes_code_lines_code",
          columns: ["code"],
          referencedTable: lines,
          referencedColumns: ["code"],
        },
      },
    ]);
  });

  test.each<[unknown[], object]>([
    [["fk", "p", "id"], { name: "fk", referencedTable: { name: "p" } }],
    [["fk", "s", "p", "id"], { name: "fk", referencedTable: { schema: "s", name: "p" } }],
    [
      [{ schema: "s", table: "p", column: "id", onUpdate: "restrict" }],
      { name: "fk_t_c_p_id", referencedTable: { schema: "s", name: "p" }, onUpdate: "restrict" },
    ],
  ])("reads a column's foreign key from %j", async (values, key) => {
    expect(
      await recorded((m) => call(m.create.table("t").withColumn("c").asInt32(), "foreignKey", ...values)),
    ).toMatchObject([{ constraints: [{ ...key, columns: ["c"], referencedColumns: ["id"] }] }]);
  });

  test("adds a key that references its own unique column after that column's index", async () => {
    expect(
      await recorded((m) => {
        const builder = m.create.table("t").withColumn("id").asInt32().primaryKey();
        builder.withColumn("by_id").asInt32().foreignKey("t", "id");
        builder.withColumn("by_code").asInt32().foreignKey("t", "code").withColumn("code").asInt32().unique();
      }),
    ).toMatchObject([
      { constraints: [{ name: "pk_t" }, { name: "fk_t_by_id_t_id" }] },
      { kind: "createIndex" },
      { kind: "addConstraint", constraint: { name: "fk_t_by_code_t_code" } },
    ]);
  });

  test("puts all that it yields under ifNotExists", async () => {
    expect(
      await recorded((m) => m.create.table("t").ifNotExists().inSchema("s").withColumn("c").asInt32().indexed()),
    ).toMatchObject([
      {
        kind: "condition",
        exists: false,
        target: { schema: "s", table: "t" },
        operations: [{ kind: "createTable" }, { kind: "createIndex" }],
      },
    ]);
  });
});

describe("altering", () => {
  test("records only what the chain states", async () => {
    expect(
      await recorded((m) => {
        m.alter.table("t").alterColumn("a").asInt32().using("a::int").alterColumn("b").nullable().dropIdentity();
        m.alter.column("c").onTable("t").inSchema("s").notNullable().setExistingRowsTo(0).dropDefault();
      }),
    ).toEqual([
      { kind: "alterColumn", table, column: "a", change: { type: int32, using: text("a::int") } },
      { kind: "alterColumn", table, column: "b", change: { nullable: true, dropIdentity: true } },
      {
        kind: "alterColumn",
        table: { schema: "s", name: "t" },
        column: "c",
        change: { nullable: false, dropDefault: true },
        existingRows: 0,
      },
    ]);
  });

  test("an added column carries the value of the existing rows, which is not its default", async () => {
    const value = sql`a * 2`;
    expect(await recorded((m) => m.create.column("c").onTable("t").asInt32().setExistingRowsTo(value))).toEqual([
      { kind: "addColumn", table, column: { name: "c", type: int32 }, existingRows: value },
    ]);
  });

  test("constraints follow the columns, with foreign keys after indexes", async () => {
    expect(
      await recorded((m) => {
        const changes = m.alter.table("t").addColumn("a").asInt32().foreignKey("t", "c").primaryKey();
        changes.addColumn("b").asInt32().primaryKey().alterColumn("c").unique();
      }),
    ).toMatchObject([
      { kind: "addColumn" },
      { kind: "addColumn" },
      { constraint: { kind: "primaryKey", columns: ["a", "b"] } },
      { index: { name: "ix_t_c", unique: true } },
      { constraint: { kind: "foreignKey" } },
    ]);
  });

  test("a table is described before it is moved", async () => {
    expect(await recorded((m) => m.alter.table("t").ifExists().withDescription("").toSchema("s"))).toEqual([
      {
        kind: "condition",
        exists: true,
        target: { table: "t" },
        operations: [
          { kind: "describeTable", table, description: "" },
          { kind: "moveTable", table, toSchema: "s" },
        ],
      },
    ]);
  });
});
