import { sql } from "@fluens/migrations";
import { postgres } from "@fluens/migrations-postgres";
import type { Knex } from "knex";
import { describeCatalog } from "../support/catalog";
import { onCleanup } from "../support/cleanup";
import { waitFor } from "../support/processes";
import { applier, openSession, server, type Up } from "./harness";

const OURS = "FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'fluens'";

test.each<[string, Up, RegExp]>([
  [
    "COMMIT in raw SQL",
    (m) => m.execute.sql("BEGIN; CREATE TABLE b (); COMMIT; CREATE TABLE c ()"),
    /tried to COMMIT.*static transaction = false/,
  ],
  ["COMMIT in a code step", (m) => m.execute.withConnection((knex) => knex.raw("COMMIT")), /tried to COMMIT/],
  ["ROLLBACK", (m) => m.execute.sql("ROLLBACK"), /ended the migration's transaction/],
  [
    "ROLLBACK and BEGIN",
    (m) => m.execute.sql("ROLLBACK; BEGIN; CREATE TABLE b ()"),
    /ended the migration's transaction/,
  ],
  [
    "a swallowed error",
    (m) => m.execute.withConnection((knex) => knex.raw("SELECT 1/0").catch(() => {})),
    /error was caught/,
  ],
  ["a statement that needs no transaction", (m) => m.execute.sql("VACUUM"), /static transaction = false/],
  [
    "a deferred constraint that fails at COMMIT",
    (m) => m.execute.sql("CREATE TABLE b (n int UNIQUE DEFERRABLE INITIALLY DEFERRED); INSERT INTO b VALUES (1), (1)"),
    /Detail: Key \(n\)=\(1\) already exists/,
  ],
])("%s fails the migration, and leaves neither change nor row", async (_, step, message) => {
  const db = await server();
  const failing = db.apply((m) => {
    m.create.table("a").withColumn("n").asInt32();
    step(m);
  });
  await expect(failing).rejects.toThrow(message);
  expect(await describeCatalog(db)).toEqual([]);
  expect(await db.values("SELECT count(*) FROM fluens_migrations")).toEqual(["0"]);
});

test("without a transaction, a user's BEGIN may be committed by a later step", async () => {
  const db = await server();
  const begin: Up = (m) => {
    m.execute.sql("BEGIN");
    m.create.table("a").withColumn("n").asInt32();
  };
  await expect(db.apply(begin, { transaction: false })).rejects.toThrow("left it open");
  expect(await describeCatalog(db)).toEqual([]);

  const whole: Up = (m) => {
    begin(m);
    m.execute.sql("COMMIT");
    m.execute.sql("VACUUM a");
  };
  await db.apply(whole, { transaction: false });
  expect(await describeCatalog(db)).toContain("table public.a");
});

test("a transaction in which an error was swallowed does not resolve", async () => {
  const session = await openSession((await server()).provider);
  await expect(session.transaction(() => session.execute("SELECT 1/0").catch(() => {}))).rejects.toThrow(
    "error was caught",
  );
});

test.each(["inside", "around"])(
  "settings and role are restored %s a transaction, and earlier ones are kept",
  async (place) => {
    const session = await openSession((await server()).provider);
    await session.execute("SET lock_timeout = '7s'; SET work_mem = '9MB'; SET app.tenant = 'acme'");
    const settings = `SELECT current_user, session_user, current_setting('app.tenant'), string_agg(name || setting, ',') FROM pg_settings`;
    const before = await session.query(settings);
    const work = () =>
      session.execute(`SELECT set_config('search_path', '', false); SET lock_timeout = 0; RESET work_mem; SET row_security = off;
      SET SESSION AUTHORIZATION pg_monitor; SET ROLE pg_read_all_stats`);
    await (place === "inside"
      ? session.transaction(() => session.keepSettings(work))
      : session.keepSettings(() => session.transaction(work)));
    expect(await session.query(settings)).toEqual(before);
  },
);

test("an update never silently misses the rows that a policy hides", async () => {
  const db = await server(`CREATE TABLE t (n int); INSERT INTO t VALUES (1); ALTER TABLE t OWNER TO pg_monitor;
    ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY`);
  const update = db.apply((m) => {
    m.execute.sql("SET ROLE pg_monitor");
    m.update.table("t").set({ n: 2 }).allRows();
  });
  await expect(update).rejects.toThrow("row-level security");
});

test("an error in long SQL names its line, with PostgreSQL's hint", async () => {
  const db = await server("CREATE TABLE t (name text)");
  await expect(db.apply((m) => m.execute.sql("SELECT '😀😀😀😀';\nSELECT\nnme FROM t"))).rejects.toThrow(
    /"nme" does not exist \(line 3\)\s+Hint: Perhaps/,
  );
});

test("transactions sent together commit up to the first error, and the session goes on", async () => {
  const db = await server("CREATE TABLE t (n int)");
  const session = await openSession(db.provider);
  const insert = (n: string) => `INSERT INTO t VALUES (${n}) -- a row`;
  await expect(session.commitEach?.([[insert("1")], [insert("2"), insert("1/0")], [insert("3")]])).rejects.toThrow(
    "division",
  );
  expect(await session.query("SELECT n, true AS yes, NULL AS nothing FROM t")).toEqual([
    { n: "1", yes: "1", nothing: null },
  ]);
});

test("one session holds the lock at a time, past the database's timeouts and with no snapshot", async () => {
  const db = await server();
  await db.query(`ALTER DATABASE ${db.name} SET idle_in_transaction_session_timeout = 100;
    ALTER DATABASE ${db.name} SET default_transaction_isolation = serializable`);
  const [first, second] = [await openSession(db.provider), await openSession(db.provider)];
  const release = await first.tryLock();
  const holder = `SELECT 1 ${OURS} AND state = 'idle in transaction' AND backend_xmin IS NULL`;
  await waitFor(async () => (await db.values(`${holder} AND now() - state_change > '200 ms'`))[0], 5000);
  expect(await second.tryLock()).toBeUndefined();
  expect(await db.values(holder)).toEqual([1]);
  await release?.();
  expect(await second.tryLock()).toBeDefined();
});

test("a dropped connection fails the migration, and the provider goes on", async () => {
  const db = await server();
  const killed = db.apply((m) => m.execute.withConnection(() => db.query(`SELECT pg_terminate_backend(pid) ${OURS}`)));
  await expect(killed).rejects.toThrow(/terminat|connection|ECONNRESET|EPIPE/i);
  await waitFor(async () => (await db.values(`SELECT 1 ${OURS}`)).length === 0);
  await db.apply((m) => m.execute.sql("CREATE TABLE t ()"));
  expect(await describeCatalog(db)).toEqual(["table public.t"]);
});

test("sessions reuse one connection, which never comes back inside a transaction", async () => {
  const { provider } = await server();
  const first = await provider.connect();
  const backend = await first.query("BEGIN; CREATE TABLE t (); SELECT pg_backend_pid() AS pid");
  await first.release();
  const second = await openSession(provider);
  expect(await second.query("SELECT pg_backend_pid() AS pid WHERE to_regclass('t') IS NULL")).toEqual(backend);
});

test("a tenant never borrows another schema's history, and a role's new schema does not hide its own", async () => {
  const db = await server("CREATE TABLE history (); CREATE SCHEMA tenant");
  const session = await openSession(db.provider);
  const locate = async (setup: string) => session.execute(setup).then(() => session.catalog.locate("history"));
  const at = (schema: string, exists: boolean) => ({ table: { schema, name: "history" }, exists });

  expect(await locate("CREATE SCHEMA AUTHORIZATION CURRENT_USER")).toEqual(at("public", true));
  expect(await locate("SET search_path = tenant, public")).toEqual(at("tenant", false));
  expect(await locate("CREATE TABLE history ()")).toEqual(at("tenant", true));
  await expect(locate("SET search_path = missing")).rejects.toThrow("search_path");
});

test("a code step's transactions are savepoints, one after another, and its Knex ends with it", async () => {
  const db = await server("CREATE TABLE t (n int)");
  let kept!: Knex;
  await db.apply((m) => {
    m.execute.withConnection(async (knex) => {
      kept = knex;
      const attempt = (n: number) =>
        knex.transaction(async (trx) => {
          await trx("t").insert({ n });
          await trx.raw("SELECT 1 / (? - 2)", [n]);
        });
      await Promise.allSettled([1, 2, 3].map(attempt));
      await knex.destroy();
      expect(await db.values("TABLE t")).toEqual([]);
    });
    m.update
      .table("t")
      .set({ n: sql`n * 10` })
      .allRows();
  });
  expect(await db.values("SELECT n FROM t ORDER BY n")).toEqual([10, 30]);
  await expect(kept("t").select()).rejects.toThrow("after the step had returned");
});

test("a pg configuration works, also with a pool of one, and so does the provider's Knex", async () => {
  const db = await server();
  const provider = postgres({ connectionString: db.url, max: 1, application_name: "mine" });
  await applier(provider)((m) => m.execute.sql("CREATE TABLE t AS SELECT current_setting('application_name') AS name"));
  await provider.close();
  expect(await provider.knex()(provider.tableName("t", "public")).pluck("name")).toEqual(["mine"]);
});

test.each([undefined, "", " ", {}, { connectionString: undefined }])("postgres(%p) says what to pass", (target) => {
  expect(() => postgres(target)).toThrow(/no database.*DATABASE_URL/);
});

test("no failure to connect shows the password", async () => {
  const url = new URL((await server()).url);
  url.username = "nobody_by_this_name";
  url.password = "s3cret";
  const connect = async (target: string) => {
    const provider = postgres(target);
    onCleanup(() => provider.close());
    await provider.connect();
  };
  for (const [target, message] of [
    [url.href, "Could not connect to PostgreSQL"],
    [url.href.replace("s3cret", "s3cret@/"), "percent-encode"],
    [url.href.replace(/^\w+/, "mysql"), "not a PostgreSQL URL"],
  ] as const) {
    const error = await connect(target).catch((thrown: Error) => thrown);
    expect(error?.message).toContain(message);
    expect(error?.stack).not.toContain("s3cret");
  }
});
