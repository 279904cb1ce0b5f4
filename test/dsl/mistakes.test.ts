import { FluensMigration } from "../../packages/migrations/src/dsl/migration";
import { record } from "../../packages/migrations/src/dsl/record";
import { sql } from "../../packages/migrations/src/dsl/sql";
import { conventions, expectRefusal, recorded } from "./recording";

/** A migration as JavaScript lets one write it. */
function written(body: string, parameter = "") {
  // oxlint-disable-next-line no-implied-eval -- The types refuse these mistakes.
  const define = new Function("Base", `return class extends Base { up(${parameter}) { ${body} } }`);
  return record(define(FluensMigration), conventions, "up");
}

test.each([
  ['this.schema.table("t").exists()', /there is no this\.schema\..*this\.ifExists\(/],
  ['this.knex.raw("SELECT 1")', /there is no this\.knex\. Use this\.execute\.withConnection/],
  ['this.Create.Table("t")', /lower case: create\./],
  ['this.create.Table("t")', /lower case: table\./],
  ['this.make.table("t")', /there is no this\.make\. Start from this\.create/],
  ['this.execute("SELECT 1")', /Use this\.execute\.sql/],
  ['this.alter.table("t").dropColumn("a")', /Use this\.delete\.column/],
  ['this.create.table("t").withColumn("a").asUuid()', /Use asGuid/],
  ['this.create.table("t").withColumn("a").asInet()', /asCustom/],
  ['this.backfill("b").onTable("t").set({ a: 1 })', /\.once\(\).*\.trackChanges\(\)/],
])("%s is answered with what to write", async (body, remedy) => {
  await expect(written(body)).rejects.toMatchObject({
    code: "invalid-migration",
    message: expect.stringMatching(remedy),
  });
});

test("an up() that expects a Knex is told that it gets none", async () => {
  await expect(written('knex.schema.createTable("t")', "knex")).rejects.toThrow(/no argument.*withConnection/);
});

test("a TypeError that is not about the DSL stays as it is", async () => {
  await expect(written("const settings = {}; settings.plans.length")).rejects.toMatchObject({ name: "TypeError" });
});

test.each(["now()", "CURRENT_TIMESTAMP"])("%s as the text of a time's default is refused", async (value) => {
  const remedy = `write sql\`${value}\``;
  await expectRefusal((m) => m.create.column("a").onTable("t").asDateTime().withDefaultValue(value), remedy);
  await expectRefusal((m) => m.create.column("a").onTable("t").asDateTime().setExistingRowsTo(value), remedy);
  await expectRefusal((m) => m.alter.column("a").onTable("t").withDefaultValue(value), remedy);
  expect(await recorded((m) => m.create.column("a").onTable("t").asString().withDefaultValue(value))).toHaveLength(1);
  expect(await recorded((m) => m.alter.column("a").onTable("t").withDefaultValue(sql.raw(value)))).toHaveLength(1);
});

test.each(["now", "today", "datetime('now')", "CURRENT_TIMESTAMP(3)"])(
  "%s is no time, but may be text",
  async (value) => {
    await expectRefusal((m) => m.create.column("a").onTable("t").asDateTime().withDefaultValue(value), "taken as text");
    expect(await recorded((m) => m.alter.column("a").onTable("t").withDefaultValue(value))).toHaveLength(1);
  },
);

test("text that looks like a call is refused with a way to keep it", async () => {
  await expectRefusal((m) => m.alter.column("a").onTable("t").withDefaultValue("f()"), 'text, sql`${"f()"}`');
  expect(
    await recorded((m) =>
      m.alter
        .column("a")
        .onTable("t")
        .withDefaultValue(sql`${"f()"}`),
    ),
  ).toHaveLength(1);
});
