import { createMigrator, sql, type ColumnTypes } from "@fluens/migrations";
import { describeCatalog } from "../support/catalog";
import { migration, server } from "./harness";

type Type = (column: ColumnTypes<unknown>) => unknown;

describe("changing a type", () => {
  let db: Awaited<ReturnType<typeof server>>;
  let tables = 0;
  beforeAll(async () => {
    db = await server();
  });

  async function holding(type: string, value: string) {
    const table = `t${++tables}`;
    await db.query(`CREATE TABLE ${table} (c ${type}); INSERT INTO ${table} VALUES ('${value}'), (NULL)`);
    return {
      table,
      change: (to: Type) => db.apply((m) => to(m.alter.column("c").onTable(table))),
      read: async () => (await db.values(`SELECT c::text FROM ${table} WHERE c IS NOT NULL`))[0],
    };
  }

  test.each<[string, string, Type]>([
    ["text", "abcd", (c) => c.asString(3)],
    ["text", "abc  ", (c) => c.asString(3)],
    ["text", "a ", (c) => c.asFixedLengthString(3)],
    ["integer", "1234", (c) => c.asString(3)],
    ["numeric(9,3)", "1.234", (c) => c.asDecimal(9, 2)],
    ["numeric(9,3)", "1.500", (c) => c.asInt32()],
    ["float8", "0.123456789012", (c) => c.asFloat()],
    ["float8", "0.30000000000000004", (c) => c.asCustom("numeric")],
    ["bigint", "9007199254740993", (c) => c.asDouble()],
    ["integer", "5", (c) => c.asBoolean()],
    ["timestamp", "2024-01-02 03:04:05", (c) => c.asDate()],
    ["timestamp", "2024-01-02 03:04:05", (c) => c.asTime()],
    ["timestamptz", "2024-01-02 03:04:05.678901+00", (c) => c.asDateTimeOffset(3)],
    ["text", "1.239", (c) => c.asDecimal(5, 2)],
    ["text", "2024-01-02 03:04", (c) => c.asDate()],
    ["text", "2024-01-02 03:04+09:15", (c) => c.asDateTime()],
    ["text", "03:04:05.678", (c) => c.asCustom("time(0)")],
    ["text[]", "{abcd}", (c) => c.asCustom("varchar(3)[]")],
  ])("refuses to lose part of the %s '%s'", async (type, value, to) => {
    const column = await holding(type, value);
    const before = await column.read();
    await expect(column.change(to)).rejects.toThrow(/^Hint: .*\.using\(/m);
    expect(await column.read()).toBe(before);
  });

  test.each<[string, string, string, Type]>([
    ["text", "abc", "abc", (c) => c.asString(3)],
    ["char(5)", "abc", "abc", (c) => c.asString(3)],
    ["text", "007", "7", (c) => c.asInt32()],
    ["text", "1.5", "1.50", (c) => c.asDecimal(5, 2)],
    ["text", "0.1", "0.1", (c) => c.asFloat()],
    ["text", '{"a":1}', '{"a": 1}', (c) => c.asJson()],
    ["json", '{"a":1}', '{"a": 1}', (c) => c.asJson()],
    ["text", "2024-01-02", "2024-01-02", (c) => c.asDate()],
    ["text", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", (c) => c.asGuid()],
    ["text", "Abc", "Abc", (c) => c.asCitext()],
    ["numeric(9,3)", "1.230", "1.23", (c) => c.asDecimal(9, 2)],
    ["integer", "1", "true", (c) => c.asBoolean()],
    ["integer", "12", "12", (c) => c.asString()],
    ["timestamp", "2024-01-02", "2024-01-02", (c) => c.asDate()],
  ])("converts the %s '%s' to '%s' with no using()", async (type, value, expected, to) => {
    const column = await holding(type, value);
    await column.change(to);
    expect(await column.read()).toBe(expected);
  });

  test.each<[string, string, Type]>([
    ["varchar(5)", "a", (c) => c.asString(9)],
    ["varchar(5)", "a", (c) => c.asString()],
    ["numeric(5,2)", "1", (c) => c.asDecimal(9, 2)],
    ["numeric(5,2)", "1", (c) => c.asCustom("decimal")],
    ["timestamptz(3)", "2024-01-02", (c) => c.asDateTimeOffset()],
    ["timestamptz", "2024-01-02", (c) => c.asDateTimeOffset(6)],
  ])("widens %s without reading or rewriting the table", async (type, value, to) => {
    const { table } = await holding(type, value);
    const probe = `SELECT pg_relation_filenode('${table}') AS file, pg_stat_get_xact_numscans('${table}'::regclass) AS scans`;
    await db.apply((m) => {
      m.execute.sql(`CREATE TABLE ${table}_before AS ${probe}`);
      to(m.alter.column("c").onTable(table));
      m.execute.sql(`CREATE TABLE ${table}_after AS ${probe}`);
    });
    expect(await db.query(`TABLE ${table}_after`)).toEqual(await db.query(`TABLE ${table}_before`));
  });

  test("rounds when using() says so", async () => {
    const column = await holding("numeric(9,3)", "1.236");
    await db.apply((m) =>
      m.alter
        .column("c")
        .onTable(column.table)
        .asDecimal(9, 2)
        .using(sql`round(c, 2)`),
    );
    expect(await column.read()).toBe("1.24");
  });

  test("names a column that is not there", async () => {
    const { table } = await holding("text", "a");
    await expect(db.apply((m) => m.alter.column("nope").onTable(table).asInt32())).rejects.toThrow(
      `column "nope" of relation "${table}" does not exist`,
    );
  });
});

test("widening changes the type and nothing else", async () => {
  const db = await server(`CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, old serial,
    name varchar(5) COLLATE "C" NOT NULL DEFAULT 'x', note varchar(5), size int GENERATED ALWAYS AS (1) STORED)`);
  const before = await describeCatalog(db);
  await db.apply((m) => {
    for (const column of ["id", "old", "size"]) m.alter.column(column).onTable("t").asInt64();
    for (const column of ["name", "note"]) m.alter.column(column).onTable("t").asString(9);
  });
  const widened = (line: string) =>
    line.replace(" integer", " bigint").replace("(5)", "(9)").replace("2147483647", "9223372036854775807");
  expect(await describeCatalog(db)).toEqual(before.map(widened));
});

test("a default follows its column to a type that needs a cast", async () => {
  const db = await server("CREATE TABLE t (kept text DEFAULT '5', replaced text DEFAULT 'none')");
  await expect(db.apply((m) => m.alter.column("replaced").onTable("t").asInt32())).rejects.toThrow('"none"');
  await db.apply((m) =>
    m.alter.table("t").alterColumn("kept").asInt32().alterColumn("replaced").asInt32().withDefaultValue(7),
  );
  expect(await db.query("INSERT INTO t DEFAULT VALUES RETURNING *")).toEqual([{ kept: 5, replaced: 7 }]);
});

test("nullability, defaults and comments change under a view, whether or not the type is restated", async () => {
  const db = await server(
    "CREATE TABLE t (a int, b int NOT NULL DEFAULT 1); INSERT INTO t VALUES (NULL), (2); CREATE VIEW v AS TABLE t",
  );
  await db.apply((m) => {
    m.alter.column("a").onTable("t").asInt32().notNullable().setExistingRowsTo(9).withDefaultValue(3);
    m.alter.column("b").onTable("t").nullable().dropDefault().withColumnDescription("B");
  });
  expect(await db.values("SELECT a FROM t ORDER BY a")).toEqual([2, 9]);
  expect((await describeCatalog(db)).slice(0, 3)).toEqual([
    "column public.t.a integer not null default 3",
    "column public.t.b integer null",
    "comment public.t.b B",
  ]);
});

test("reversing renames gives an enum's check its name back", async () => {
  const db = await server();
  const migrations = [
    migration(1, (m) => m.create.table("t").withColumn("a").asEnum(["x"])),
    migration(2, (m) => {
      m.rename.table("t").to("u");
      m.rename.column("a").onTable("u").to("b");
    }),
  ];
  const migrator = createMigrator({ provider: db.provider, migrations });
  await migrator.up({ to: 1 });
  const before = await describeCatalog(db);
  await migrator.up();
  await migrator.down();
  expect(await describeCatalog(db)).toEqual(before);
});

test("existing rows get a constant without being written, and new rows get the default", async () => {
  const db = await server("CREATE TABLE t (id int); INSERT INTO t VALUES (1)");
  const version = await db.values("SELECT xmin FROM t");
  await db.apply((m) => {
    m.create.column("a").onTable("t").asEnum(["old", "new"]).withDefaultValue("new").setExistingRowsTo("old");
    m.create.column("b").onTable("t").asCustom("int[]").nullable().setExistingRowsTo([1, 2]);
  });
  expect(await db.values("SELECT xmin FROM t")).toEqual(version);
  expect(await db.query("INSERT INTO t (id) VALUES (2); SELECT a, b FROM t ORDER BY id")).toEqual([
    { a: "old", b: [1, 2] },
    { a: "new", b: null },
  ]);
});

test("existing rows can be computed on a table with deferred constraints, which stay deferred", async () => {
  const db = await server(`CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p VALUES (4);
    CREATE TABLE t (p int REFERENCES p DEFERRABLE INITIALLY DEFERRED); INSERT INTO t VALUES (4)`);
  await db.apply((m) => {
    m.create
      .column("a")
      .onTable("t")
      .asInt32()
      .setExistingRowsTo(sql`p * 2`);
    m.create
      .column("b")
      .onTable("t")
      .asInt32()
      .setExistingRowsTo(sql`a + 1`);
    m.insert.intoTable("t").row({ p: 5, a: 0, b: 0 });
    m.insert.intoTable("p").row({ id: 5 });
  });
  expect(await db.values("SELECT b FROM t ORDER BY p")).toEqual([9, 0]);
  expect(await describeCatalog(db)).toContain("column public.t.b integer not null");
});

test("an identity is added past the values that are there, changed, and dropped", async () => {
  const db = await server("CREATE TABLE t (id int NOT NULL); INSERT INTO t VALUES (41)");
  const next = async () => (await db.values("INSERT INTO t DEFAULT VALUES RETURNING id"))[0];
  await db.apply((m) => m.alter.column("id").onTable("t").identity());
  expect(await next()).toBe(42);
  await db.apply((m) => m.alter.column("id").onTable("t").identity(5, 10));
  expect(await next()).toBe(52);
  await db.apply((m) => m.alter.column("id").onTable("t").identity({ seed: 1000, always: true }));
  expect(await next()).toBe(1000);
  await db.apply((m) => m.alter.column("id").onTable("t").dropIdentity());
  expect(await describeCatalog(db)).toEqual(["column public.t.id integer not null", "table public.t"]);
});

test("a column that becomes nullable does so in a partition with a NOT NULL of its own", async () => {
  const db = await server(`CREATE TABLE t (id int, n int) PARTITION BY RANGE (id);
    CREATE TABLE low PARTITION OF t (n NOT NULL) FOR VALUES FROM (0) TO (10);
    ALTER TABLE t ALTER n SET NOT NULL`);
  await db.apply((m) => m.alter.column("n").onTable("t").nullable());
  expect(await db.values("INSERT INTO t VALUES (1, NULL) RETURNING n")).toEqual([null]);
});
