import { FluensMigration, SystemMethods } from "../../packages/migrations/src";
import { checksum } from "../../packages/migrations/src/operations/checksum";
import { call, expectRefusal, recorded, type Up } from "./recording";

const index = (m: FluensMigration) => m.create.index().onTable("t").onColumn("a");
const column = (m: FluensMigration) => m.create.column("a").onTable("t");

test.each(["BTree", "Hash", "Gist", "Spgist", "Gin", "Brin"] as const)("using%s() sets the method", async (name) => {
  expect(await recorded((m) => index(m)[`using${name}`]())).toMatchObject([{ index: { method: name.toLowerCase() } }]);
});

test.each<[string, Up, Up]>([
  ["nulls()", (m) => index(m).nulls("last"), (m) => index(m).nullsLast()],
  ["fillfactor()", (m) => index(m).fillfactor(70), (m) => index(m).fillFactor(70)],
  ["uniqueNullsDistinct()", (m) => index(m).uniqueNullsDistinct(), (m) => index(m).unique()],
  ["uniqueNullsNotDistinct()", (m) => index(m).uniqueNullsNotDistinct(), (m) => index(m).unique().nullsNotDistinct()],
  [
    "to().inSchema()",
    (m) => m.rename.table("t").to("u").inSchema("s"),
    (m) => m.rename.table("t").inSchema("s").to("u"),
  ],
  [
    "currentUTCDateTime",
    (m) => m.insert.intoTable("t").row({ at: SystemMethods.currentUTCDateTime }),
    (m) => m.insert.intoTable("t").row({ at: SystemMethods.currentUtcDateTime }),
  ],
])("FluentMigrator's %s records the same as the usual form", async (_name, theirs, usual) => {
  expect(await recorded(theirs)).toEqual(await recorded(usual));
});

test.each<[string, Up]>([
  ["Use inSchema(…).", (m) => (m.create.primaryKey().onTable("t") as unknown as { withSchema(): void }).withSchema()],
  ["asDecimal(10, 2) keeps two decimals", (m) => call(column(m), "asDecimal", 10)],
  ["1.5 is not an exact one", (m) => column(m).asInt32().setExistingRowsTo(1.5)],
  [
    "Past 2^53, use a bigint",
    (m) =>
      column(m)
        .asInt64()
        .withDefaultValue(2 ** 62),
  ],
  ['"abc" is longer than its 2 characters', (m) => column(m).asString(2).withDefaultValue("abc")],
])("a mistake is refused with its remedy: %s", (message, up) => expectRefusal(up, message));

test("a default's length is counted in characters", async () => {
  const operations = await recorded((m) => column(m).asString(2).withDefaultValue("😀😀"));
  expect(operations).toMatchObject([{ column: { default: "😀😀" } }]);
});

test("blank space at the end of SQL is no edit, but inside a literal it is", async () => {
  const of = async (text: string) => checksum(await recorded((m) => m.execute.sql(text)));
  expect(await of("SELECT 'a'; \r\n\n")).toBe(await of("SELECT 'a';"));
  expect(await of("SELECT 'a ';")).not.toBe(await of("SELECT 'a';"));
});
