import type { BatchAccess, ColumnModel, Session } from "@fluens/migrations/provider";
import { postgres } from "@fluens/migrations-postgres";
import { types } from "pg";
import { failureOf } from "../runner/fixtures";
import { onCleanup } from "../support/cleanup";
import { startProxy } from "../support/proxy";
import { createPostgresDatabase, type PostgresDatabase } from "../support/targets";
import { closedAfterTest } from "../support/targets/target";

const table = { name: "t" };

let db: PostgresDatabase;
let session: Session;
let access: BatchAccess;

async function connect(provider = db.provider()) {
  const opened = await provider.connect();
  onCleanup(() => opened.release());
  return opened;
}

beforeAll(async () => {
  db = await createPostgresDatabase();
  await db.query(`CREATE EXTENSION citext; CREATE DOMAIN moment AS timestamptz NOT NULL; CREATE DOMAIN ratio AS float8;
    CREATE DOMAIN short AS varchar(3); CREATE DOMAIN document AS jsonb; CREATE TYPE mood AS ENUM ('sad', 'glad')`);
});
beforeEach(async () => {
  await db.query("DROP TABLE IF EXISTS t");
  session = await connect();
  access = session.batchAccess();
});

async function create(sql: string) {
  await db.query(sql);
  return (await session.catalog.tables([table]))[0]?.columns as [ColumnModel, ...ColumnModel[]];
}

const MOMENTS = [
  "-infinity",
  "0044-03-15 12:00:00.000001+00 BC",
  "2024-03-04 01:30:00.123456+00",
  "2024-03-04 01:30:00.123457+00",
];

test.each([
  ["timestamptz", MOMENTS],
  ["moment", MOMENTS],
  ["timestamp(6)", MOMENTS],
  ["date", ["2024-03-04", "2024-04-03", "infinity"]],
  ["interval", ["-1 day +02:03:04.000005", "-1 year -2 mons -00:00:00.5", "100000 hours"]],
  ["float8", ["0.1", "0.10000000000000002", "NaN"]],
  ["ratio", ["0.1", "0.10000000000000002"]],
  ["real", ["0.1", "0.10000001"]],
  ["numeric", ["1.50", "12345678901234567890.000000000000000000001"]],
  ["bytea", ["\\x", "\\x005c27ff"]],
  ["citext", ["Apple", 'b"\\\n\u0001😀']],
  ["char(3)", ["a", "abc"]],
  ["mood", ["sad", "glad"]],
  ["integer[]", ["{}", "{1,2}"]],
  ["timestamptz[]", MOMENTS.map((moment) => `{"${moment}"}`)],
  ["tstzrange", ["empty", ...MOMENTS.map((moment) => `["${moment}",)`)]],
  ["daterange", ["[2024-03-04,2024-04-03)", "(,2024-03-04)"]],
  ["interval[]", ['{"-1 day -02:03:04"}', '{"-1 day +02:03:04"}']],
])("the text of a %s key is the same under any settings, and finds its row", async (type, values) => {
  const [k, id, n] = (await create(`CREATE TABLE t (k ${type} PRIMARY KEY, id serial, n integer)`)) as [
    ColumnModel,
    ColumnModel,
    ColumnModel,
  ];
  for (const value of values) await db.query("INSERT INTO t (k) VALUES ($1)", [value]);
  const read = async () =>
    (await session.query(`SELECT ${access.keyText(k)} AS text FROM t ORDER BY id`)).map(({ text }) => text ?? "");
  const texts = await read();
  await session.execute(`SET DateStyle = 'SQL, DMY'; SET TimeZone = 'Asia/Kolkata'; SET extra_float_digits = -5;
    SET IntervalStyle = sql_standard; SET bytea_output = escape`);

  expect(await read()).toEqual(texts);
  expect(
    await session.query(`SELECT ${access.keyText(k)}, date '2024-03-04'::text AS own FROM t LIMIT 1`),
  ).toMatchObject([{ own: "04/03/2024" }]);
  for (const [index, text] of texts.entries()) {
    expect(await session.query(`SELECT id FROM t WHERE k = ${access.keyValue(k, text)}`)).toEqual([
      { id: String(index + 1) },
    ]);
  }
  for (const key of [[k], [k, id]]) {
    const rows = texts.map((text, index) => ({
      key: [text, String(index + 1)].slice(0, key.length),
      values: [index + 1 + key.length],
    }));
    await access.writeBack({ table, key, columns: [n], rows, within: "true" });
    expect(await db.query(`SELECT FROM t WHERE n = id + ${key.length}`)).toHaveLength(values.length);
  }
});

test("values are written back as pg would write them, with arrays right for JSON and for arrays", async () => {
  const cells = {
    jsonb: [1, { a: "é" }],
    document: ["x"],
    json: { b: 1, a: null },
    "jsonb[]": [[1], { a: 2 }],
    "text[]": ['a"b', null, "NULL", "c\\,"],
    "integer[][]": [[1], [2]],
    bytea: Buffer.from([0, 92, 255]),
    "bytea[]": [Buffer.from([0, 92])],
    timestamp: new Date(1_700_000_000_123),
    timestamptz: new Date(1_700_000_000_123),
    boolean: false,
    bigint: "9007199254740993",
    float8: NaN,
    "char(3)": "abc",
    "bit(3)": "101",
    text: 'it\'s "$1" \\ 😀',
    mood: "glad",
    integer: null,
  };
  const [id, ...columns] = await create(`CREATE TABLE t (id integer PRIMARY KEY, ${Object.keys(cells)
    .map((type) => `"${type}" ${type}`)
    .join(", ")});
    INSERT INTO t (id, "integer") VALUES (1, 7), (2, 7)`);

  await access.writeBack({
    table,
    key: [id],
    columns,
    rows: [{ key: ["1"], values: Object.values(cells) }],
    within: "id < 3",
  });

  const names = ["id", ...Object.keys(cells)];
  const rows = await access.read(`SELECT "${names.join('", "')}" FROM t ORDER BY id`);
  expect(rows.map((row) => Object.fromEntries(names.map((name, place) => [name, row[place]])))).toMatchObject([
    { id: 1, ...cells },
    { id: 2, integer: 7 },
  ]);
});

test.each([
  ["varchar(3)", "four"],
  ["char(3)", "four"],
  ["short", "four"],
  ["varchar(3)[]", ["four"]],
  ["short[]", ["four"]],
  ["integer", 1.5],
  ["text", "\0"],
])("a %s refuses %j, and the row is to blame", async (type, value) => {
  const [id, ...columns] = await create(`CREATE TABLE t (id integer PRIMARY KEY, v ${type}); INSERT INTO t VALUES (1)`);

  const error = await failureOf(
    access.writeBack({ table, key: [id], columns, rows: [{ key: ["1"], values: [value] }], within: "true" }),
  );

  expect([error.cause, access.faultOf(error)]).toEqual([
    expect.objectContaining({ code: expect.stringMatching(/^22/) }),
    "row",
  ]);
});

test("rows are read by the app's parsers, but no bigint is rounded", async () => {
  const getTypeParser = (oid: number) => (oid === 20 ? Number : types.getTypeParser(oid));
  const own = await connect(closedAfterTest(postgres({ connectionString: db.url, types: { getTypeParser } })));

  expect(await own.batchAccess().read("SELECT 5::bigint AS small, 9007199254740993 AS large")).toEqual([
    [5, "9007199254740993"],
  ]);
});

test("a survey samples a partitioned table that was never analysed, and cuts it evenly in the key's order", async () => {
  const [id] = await create(`CREATE TABLE t (id integer PRIMARY KEY, filler text) PARTITION BY HASH (id);
    ${[0, 1].map((part) => `CREATE UNLOGGED TABLE t${part} PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER ${part}) WITH (fillfactor = 10);`).join("")}
    INSERT INTO t SELECT generate_series(1, 12000), repeat('x', 90)`);

  const { rows, cuts } = await access.survey(table, [id], 4);

  expect(rows / 12_000).toBeCloseTo(1, 0.6);
  expect(cuts.map(([cut]) => Math.round(Number(cut) / 3000))).toEqual([1, 2, 3]);
  expect([await access.isLarge(table, 10e6), await access.isLarge(table, 100e6)]).toEqual([true, false]);
});

test("a survey makes only as many parts as there are rows for", async () => {
  const [id] = await create("CREATE TABLE t (id integer PRIMARY KEY)");
  expect(await access.survey(table, [id], 8)).toEqual({ rows: 0, cuts: [] });
  await db.query("INSERT INTO t SELECT generate_series(1, 5)");
  expect(await access.survey(table, [id], 8)).toEqual({ rows: 5, cuts: [] });
  await db.query("INSERT INTO t SELECT generate_series(6, 30)");
  expect(await access.survey(table, [id], 8)).toEqual({ rows: 30, cuts: [["10"], ["20"]] });
});

test.each([
  ["SELECT 1 / 0", "row"],
  ["SELECT missing", "statement"],
  ["SELECT pg_sleep(30)", "timeout"],
  ["DO $$ BEGIN RAISE serialization_failure; END $$", "conflict"],
  ["SET TRANSACTION READ ONLY; CREATE TABLE t ()", "connection"],
  ["SELECT pg_terminate_backend(pg_backend_pid())", "connection"],
])("%s is a fault of the kind %s, through Knex too", async (sql, fault) => {
  for (const run of [(on: Session) => on.execute(sql), (on: Session) => on.withKnex((knex) => knex.raw(sql))]) {
    const own = await connect();
    const limits = { idleMs: 10_000, statementMs: fault === "timeout" ? 20 : undefined };
    const error = await failureOf(own.batchAccess().transaction(limits, () => run(own)));
    expect(own.batchAccess().faultOf(error)).toBe(fault);
  }
});

test("a statement with a limit is given up when its reply never comes", async () => {
  const proxy = await startProxy(db.url);
  const own = await connect(closedAfterTest(postgres(proxy.url)));
  proxy.intercept = ({ sql }) => (sql === "SELECT 1" ? "hold-reply" : undefined);

  const error = await failureOf(
    own.batchAccess().transaction({ idleMs: 400, statementMs: 50 }, () => own.execute("SELECT 1")),
  );

  expect([error.message, own.batchAccess().faultOf(error)]).toEqual([
    expect.stringMatching(/not answered/),
    "connection",
  ]);
});
