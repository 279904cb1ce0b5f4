import { sql } from "@fluens/migrations";
import { createDatabase, type TestDatabase } from "../support/database";
import { migratorOf, type Body, type Written } from "./migrations";

// prettier-ignore
const existing: Body = (m) => {
  m.create.schema("spare");
  m.create.table("t")
    .withColumn("id").asInt32().primaryKey().identity()
    .withColumn("name").asString(50).indexed()
    .withColumn("note").asString().nullable()
    .withColumn("price").asDecimal(10, 2).withDefaultValue(0)
    .withColumn("state").asEnum(["new"]);
  m.create.sequence("q");
  m.create.view("v").as("SELECT 1 AS n");
};

type M = Parameters<Body>[0];
const alter = (m: M, column: string) => m.alter.column(column).onTable("t");
const add = (m: M) => m.create.column("extra").onTable("t");

// prettier-ignore
const breaking: [string, Written][] = [
  ["dropping a table", (m) => m.delete.table("t")],
  ["dropping a column", (m) => m.delete.column("note").fromTable("t")],
  ["dropping a view", (m) => m.delete.view("v")],
  ["dropping a sequence", (m) => m.delete.sequence("q")],
  ["dropping a schema", (m) => m.delete.schema("spare")],
  ["dropping under a condition", (m) => m.delete.table("t").ifExists()],
  ["dropping a table that a condition did not make", (m) => [m.create.table("t").ifNotExists().withColumn("id").asInt32(), m.delete.table("t")]],
  ["renaming a table", (m) => m.rename.table("t").to("u")],
  ["renaming a column", (m) => m.rename.column("note").onTable("t").to("remark")],
  ["moving a table", (m) => m.alter.table("t").toSchema("spare")],
  ["adding a required column with no default", (m) => add(m).asInt32()],
  ["adding a required column that fills only existing rows", (m) => add(m).asInt32().setExistingRowsTo(1)],
  ["adding a column, then requiring it", (m) => [add(m).asInt32().nullable(), alter(m, "extra").notNullable()]],
  ["adding a required column, then dropping its default", (m) => [add(m).asInt32().withDefaultValue(1), alter(m, "extra").dropDefault()]],
  ["adding a required column, then making its default NULL", (m) => [add(m).asInt32().withDefaultValue(1), alter(m, "extra").withDefaultValue(null)]],
  ["adding a required column under a condition, then describing it", (m) => [m.ifMissing({ table: "t", column: "extra" }, () => add(m).asInt32()), alter(m, "extra").withColumnDescription("d")]],
  ["setting NOT NULL", (m) => alter(m, "note").notNullable()],
  ["a primary key that makes a column NOT NULL", (m) => [m.delete.primaryKey().fromTable("t"), m.create.primaryKey().onTable("t").column("note")]],
  ["dropping a default", (m) => m.delete.defaultConstraint().onTable("t").onColumn("price")],
  ["dropping an identity", (m) => alter(m, "id").dropIdentity()],
  ["removing a value from an enum", (m) => alter(m, "state").asEnum(["paid"])],
  ["keeping free text to an enum", (m) => alter(m, "note").asEnum(["a"])],
  ["a drop under a condition that an earlier step makes true", (m) => [add(m).asInt32().nullable(), m.ifExists({ table: "t", column: "extra" }, () => m.delete.view("v"))]],
  ["shortening a string", (m) => alter(m, "name").asString(20)],
  ["shortening a string of a table that a condition did not make", (m) => [m.create.table("t").ifNotExists().withColumn("name").asString(5), alter(m, "name").asString(20)]],
  ["limiting an unlimited string", (m) => alter(m, "note").asString(500)],
  ["changing int32 to int64, which drivers return differently", (m) => alter(m, "id").asInt64()],
  ["changing a decimal's scale", (m) => alter(m, "price").asDecimal(10, 1)],
  ["a drop in this provider's branch", (m) => m.ifDatabase("postgres", () => m.delete.view("v"))],
  ["anything marked breaking", { up: (m) => m.execute.sql("SELECT 1"), breaking: true }],
];

// prettier-ignore
const compatible: [string, Written][] = [
  ["adding a nullable column", (m) => add(m).asInt32().nullable()],
  ["adding a column with a default", (m) => add(m).asInt32().withDefaultValue(0)],
  ["adding a computed column", (m) => add(m).asInt32().computed(sql`id * 2`, true)],
  ["adding an identity column", (m) => add(m).asInt32().identity()],
  ["adding a required column, then giving it a default", (m) => [add(m).asInt32(), alter(m, "extra").withDefaultValue(0)]],
  ["adding a required column, then renaming and dropping it", (m) => [add(m).asInt32(), m.rename.column("extra").onTable("t").to("x"), m.delete.column("x").fromTable("t")]],
  ["any change to a table of the same migration", (m) => {
    m.create.table("n").withColumn("a").asInt32().nullable().withColumn("b").asInt32();
    m.rename.table("n").to("o");
    m.alter.table("o").alterColumn("a").asInt64().notNullable().addColumn("c").asInt32();
    m.delete.column("b").fromTable("o");
    m.delete.table("o");
  }],
  ["lengthening a string", (m) => alter(m, "name").asString(80)],
  ["lifting a string's limit", (m) => alter(m, "name").asString()],
  ["adding digits to a decimal", (m) => alter(m, "price").asDecimal(12, 2)],
  ["adding a value to an enum", (m) => alter(m, "state").asEnum(["new", "paid"])],
  ["restating a type and NOT NULL", (m) => alter(m, "name").asString(50).notNullable()],
  ["a primary key on a required column", (m) => [m.delete.primaryKey().fromTable("t"), m.create.primaryKey().onTable("t").column("name")]],
  ["allowing NULL", (m) => alter(m, "name").nullable()],
  ["changing a default", (m) => alter(m, "price").withDefaultValue(1)],
  ["dropping a default that is not there", (m) => alter(m, "name").dropDefault()],
  ["renaming and dropping an index", (m) => [m.rename.index("ix_t_name").onTable("t").to("ix"), m.delete.index("ix").onTable("t")]],
  ["a drop under a condition that does not hold", (m) => m.delete.table("absent").ifExists()],
  ["a rebuild that adds a value to an enum", (m) => [m.rebuild("r").onTable("t").reshape((t) => t.alterColumn("state").asEnum(["new", "paid"])), m.ensureFinished("r")]],
  ["raw SQL", (m) => m.execute.sql("DROP TABLE t")],
  ["a drop in another provider's branch", (m) => m.ifDatabase("sqlite", () => m.delete.view("v"))],
  ["the messaging tables and their mint_seq", (m) => [m.createMessagingTables("spare"), m.addMintSeqColumns("spare")]],
  ["anything marked not breaking", { up: (m) => m.delete.table("t"), breaking: false }],
];

let db: TestDatabase;
beforeAll(async () => {
  db = await createDatabase();
});

/** Applies the change after `existing`, and tells its stored flag and whether the code from before it still starts. */
async function outcomeOf(change: Written) {
  await db.query("DROP SCHEMA IF EXISTS public, spare, shared CASCADE; CREATE SCHEMA public");
  await migratorOf(db, [existing, change]).up();
  const rows = await db.query<{ breaking: boolean }>("SELECT breaking FROM fluens_migrations ORDER BY version");
  const olderCode = await migratorOf(db, [existing])
    .verify()
    .then(
      () => "starts",
      (error: Error) => error.message,
    );
  return { flags: rows.map((row) => row.breaking), olderCode };
}

test.each(breaking)("%s is breaking", async (_, change) => {
  expect(await outcomeOf(change)).toEqual({
    flags: [false, true],
    olderCode: expect.stringContaining("breaking migration 2_Change"),
  });
});

test.each(compatible)("%s is compatible", async (_, change) => {
  expect(await outcomeOf(change)).toEqual({ flags: [false, false], olderCode: "starts" });
});
