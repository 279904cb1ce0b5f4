import { sql, SystemMethods } from "../../packages/migrations/src";
import { substituteTokens } from "../../packages/migrations/src/dsl/tokens";
import { text, wrong } from "./recording";

/** A template as JavaScript would read it, for escapes that a linter does not let one write. */
const template = (raw: string, cooked: string | undefined) => wrong(Object.assign([cooked], { raw: [raw] }));

describe("the sql tag", () => {
  test("keeps values as values, and flattens fragments", () => {
    const list = sql.join([1, sql`now()`, "it's"]);
    expect(sql`${sql.table("t", "s")}.${sql.identifier("a")} IN (${list}) ${sql.raw("OR")} ${[null]}`).toEqual(
      text(
        { table: { schema: "s", name: "t" } },
        ".",
        { identifier: "a" },
        " IN (",
        { value: 1 },
        ", now(), ",
        { value: "it's" },
        ") OR ",
        { value: [null] },
      ),
    );
  });

  test("takes a system method by name or from SystemMethods", () => {
    expect(sql`${sql.system("newGuid")}${SystemMethods.currentUser}`.parts).toEqual([
      { system: "newGuid" },
      { system: "currentUser" },
    ]);
  });

  test("keeps the escapes that mean what they say", () => {
    expect(sql`'\\d' \` \${a} \n\u00e9`.parts).toEqual(["'\\d' ` ${a} \né"]);
  });

  test.each([
    ["\\d", "d"],
    ["\\'", "'"],
    ["\\$", "$"],
    ["\\b", "\b"],
    ["\\xDE", "Þ"],
    ["\\1", undefined],
    ["\\user", undefined],
  ])("refuses %s, whose backslash would be lost", (raw, cooked) => {
    expect(() => sql(template(raw, cooked))).toThrow(`Write \\${raw.slice(0, 2)}`);
  });

  test.each([
    () => sql`a LIKE '%${"x"}%'`,
    () => sql`a = 'it''s ${1}'`,
    () => sql`a = E'it\\'s ${1}'`,
    () => sql`"${"name"}"`,
    () => sql`a = '${sql`${1}`}'`,
    () => sql`DO $$ BEGIN PERFORM '${1}'; END $$`,
  ])("refuses a value inside quotes (%#)", (make) => {
    expect(make).toThrow("values bring their own quotes");
  });

  test.each([
    () => sql`-- it's\n${1}`,
    () => sql`/* it's */ ${1}`,
    () => sql`"it's" = ${1}`,
    () => sql`'--' || 'a\\' || ${1}`,
    () => sql`$x$it's$x$ || ${1}`,
    () => sql`DO $$ BEGIN PERFORM ${1}; END $$`,
    () => sql`nextval('${sql.table("q")}') + ${1}`,
  ])("is not misled by quotes in comments, names and other strings (%#)", (make) => {
    expect(make().parts).toContainEqual({ value: 1 });
  });

  test.each([
    () => sql`-- ${"a\nb"}`,
    () => sql`/* ${"*/"} */`,
    () => sql`DO $$ BEGIN PERFORM ${"$$"}; END $$`,
    () => sql`nextval('${sql.table("it's")}')`,
  ])("refuses a value that would end the text around it (%#)", (make) => {
    expect(make).toThrow("would end the comment or quoted text");
  });

  test("refuses undefined, an empty list and a plain call", () => {
    expect(() => sql`${1} ${wrong(undefined)}`).toThrow("value 2 is undefined");
    expect(() => sql.join([])).toThrow("at least one value");
    expect(() => sql(wrong("SELECT 1"))).toThrow("template tag");
  });

  test("joins more values than a call has room for arguments", () => {
    expect(sql`(${sql.join(Array.from({ length: 100_000 }, (_, id) => id))})`.parts).toHaveLength(200_001);
  });
});

describe("tokens", () => {
  test("$(name) is pasted and $[name] is a value, in one pass", () => {
    expect(substituteTokens("$(a) $[b] $(c)", { a: "$[b] $&", b: "it's", c: sql.identifier("x") })).toEqual(
      text("$[b] $& ", { value: "it's" }, " ", { identifier: "x" }),
    );
  });

  test("what is not a parameter stays as written, and so does all SQL that is given none", () => {
    const statement = "SELECT '$[0]', '$[last]', '$[*]', '$(date +%s)', $$(a)$$";
    expect(substituteTokens(statement, { b: 1 })).toEqual(text(statement));
    expect(substituteTokens("SELECT '$(a)'", {})).toEqual(text("SELECT '$(a)'"));
  });

  test.each(["$(shema)", "$[shema]", "$(constructor)"])("the mistyped %s is refused, even inside quotes", (token) => {
    expect(() => substituteTokens(`UPDATE $(schema).t SET a = '${token}'`, { schema: "s" })).toThrow(
      `${token} is not among those given (schema)`,
    );
  });

  test("a token that is passed as itself stays text", () => {
    expect(substituteTokens("'$(a) $[b]'", { a: "$(a)", b: sql.raw("$[b]") })).toEqual(text("'$(a) $[b]'"));
  });

  test("a value inside quotes is refused, and so is pasting what is not text", () => {
    expect(() => substituteTokens("'$[a]'", { a: 1 })).toThrow("own quotes");
    expect(() => substituteTokens("$(a)", { a: new Date(0) })).toThrow("Use $[a]");
  });
});
