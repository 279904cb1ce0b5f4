import { createMigrator } from "@fluens/migrations";
import { postgresDialect } from "@fluens/migrations-postgres";
import { generateTypes } from "../../packages/migrations/src/tooling/row-types";
import { migrationClass } from "../operations/migrations";
import { compile } from "../properties/histories";
import { createProject } from "../support/project";
import { describeEachProvider } from "../support/targets";
import { compileErrors } from "./fixtures";

/** Each type with a value to insert. */
const PORTABLE: Record<string, unknown> = {
  "asBoolean()": true,
  "asByte()": 1,
  "asInt16()": 1,
  "asInt32()": 1,
  "asInt64()": 1,
  "asDecimal()": "1.5",
  "asDecimal(9, 2)": 1.5,
  "asCurrency()": 1.5,
  "asFloat()": 1.5,
  "asDouble()": 1.5,
  "asGuid()": "8c0e2f6a-3b1d-4e5f-9a7b-0c1d2e3f4a5b",
  "asDate()": "2024-02-03",
  "asTime()": "04:05:06",
  "asDateTime()": "2024-02-03T04:05:06",
  "asDateTimeOffset(3)": "2024-02-03T04:05:06Z",
  "asString()": "1",
  "asFixedLengthString(2)": "12",
  "asBinary()": Buffer.from("a"),
  "asXml()": "<a/>",
  "asJson()": "[1]",
};

// prettier-ignore
const POSTGRES: Record<string, unknown> = {
  serial: 1, bigserial: 1, "integer[]": [1], "bigint[]": [1], "numeric(4,1)[]": [1.5], "varchar(5)[]": ["a"],
  "timestamptz[]": [new Date(0)], "uuid[]": [PORTABLE["asGuid()"]], "xml[]": ["<a/>"], interval: "1 day", point: "(1,2)",
  circle: "<(1,2),3>", inet: "10.0.0.1", int4range: "[1,2)", "bit(2)": "01", mood: "it's", "mood[]": ["glad"], "shop.stars": 1,
};

const POSTGRES_TYPES = `DO $$ BEGIN CREATE TYPE mood AS ENUM ('sad', 'happy'); EXCEPTION WHEN duplicate_object THEN NULL; END $$;
  ALTER TYPE mood RENAME VALUE 'happy' TO 'glad'; ALTER TYPE public.mood ADD VALUE 'it''s' AFTER 'sad';
  CREATE DOMAIN shop.stars AS smallint NOT NULL CHECK (VALUE < 6)`;

function history(body: string) {
  return [migrationClass(compile(body))];
}

/** Source for a value of the same type. */
function sourceOf(value: unknown): string {
  if (Buffer.isBuffer(value)) return "Buffer.alloc(0)";
  if (Object.prototype.toString.call(value) === "[object Date]") return "new Date()";
  if (Array.isArray(value)) return `[${value.map(sourceOf).join(", ")}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  return `{ ${Object.entries(value)
    .map(([key, item]) => `${JSON.stringify(key)}: ${sourceOf(item)}`)
    .join(", ")} }`;
}

describeEachProvider((target) => {
  test("the types hold the rows that the driver takes and returns, and refuse wrong ones", async () => {
    const isPostgres = target.name === "postgres";
    const custom = Object.entries(isPostgres ? POSTGRES : {}).map(
      ([type, value]) => [`asCustom("${type}")`, value] as const,
    );
    const columns = [...Object.entries(PORTABLE), ...custom];
    const migrations = history(`this.create.schema("shop");
      ${isPostgres ? `this.execute.sql(${JSON.stringify(POSTGRES_TYPES)});` : ""}
      this.create.table("all").inSchema("shop").withDescription("*/ Everything")
        .withColumn("id").asInt32().primaryKey().identity()
        .withColumn('it\\'s "odd"').asEnum(["new", 'a "b"']).withDefaultValue("new")
        .withColumn("note").asString().nullable()
        .withColumn("twice").asInt32().computed("c3 * 2", true)
        ${columns.map(([type], place) => `.withColumn("c${place}").${type}`).join("")};`);
    const provider = (await target.createDatabase()).provider();
    await createMigrator({ provider, migrations }).up();
    const table = provider.tableName("all", "shop");
    const inserted = Object.fromEntries(columns.map(([, value], place) => [`c${place}`, value]));
    await provider.knex()(table).insert(inserted);
    const row: unknown = await provider.knex()(table).first();

    const { text, notes } = await generateTypes({ dialect: target.dialect, migrations });
    expect(notes).toEqual([]);
    const refused = (code: string) => `// @ts-${"expect-error"}\n${code};`;
    const use = `import type { Knex } from "knex";
      import type { ShopAllRow } from "./tables";
      declare const knex: Knex;
      const values = ${sourceOf(inserted).replace(/"it's"|"glad"/g, "$& as const")};
      export const real: ShopAllRow = ${sourceOf(row)};
      export const read: Promise<ShopAllRow[]> = knex("${table}").select("*");
      knex("${table}").insert(values);
      knex("${table}").update({ note: null, c3: knex.raw("c3 + 1") });
      ${refused(`knex("${table}").insert({ note: "the rest is missing" })`)}
      ${refused(`knex("${table}").update({ twice: 2 })`)}
      ${refused(`knex("${table}").update({ c3: null })`)}
      ${refused(`knex("${table}").update({ 'it\\'s "odd"': "old" })`)}
      ${refused("real.note.length")}`;
    expect(await compileErrors(createProject({ "tables.ts": text, "use.ts": use }).dir, "tables.ts", "use.ts")).toBe(
      "",
    );
    // Only JSON may be anything.
    expect(text.match(/: unknown;/g) ?? []).toHaveLength(isPostgres ? 1 : 0);
  });
});

test("an enum type is the union of its values after every change, and what is hidden is said", async () => {
  const migrations = history(`this.execute.sql(${JSON.stringify(POSTGRES_TYPES)});
    this.create.table("a_b").withColumn("mood").asCustom("mood").withColumn("place").asCustom("geometry");
    this.create.table("a b").withColumn("id").asInt32();
    this.create.table("1").withColumn("id").asInt32();
    this.execute.sql("ALTER TABLE a_b ADD hidden integer");
    this.create.column("more").onTable("theirs").asInt32().nullable();
    this.create.view("ones").as("SELECT 1");`);
  const { text, notes } = await generateTypes({ dialect: postgresDialect, migrations });

  expect(text).toContain(`  mood: "sad" | "glad" | "it's";\n  place: unknown;`);
  expect(text.match(/\w+Row(?= \{)/g)).toEqual(["Table1Row", "ABRow", "AB2Row"]);
  expect(notes).toEqual([
    "Not shown: the tables and columns that raw SQL in 1_Change may make or change. It names a_b.",
    "Not shown, since the DSL did not create them: theirs.",
    "Not shown, since they are views: ones.",
    "Typed as unknown: geometry.",
  ]);
  for (const note of notes) expect(text).toContain(`// ${note}\n`);
});
