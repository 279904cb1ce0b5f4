import { createMigrator } from "@fluens/migrations";
import { postgres, type PostgresTarget } from "@fluens/migrations-postgres";
import { Client } from "pg";
import { kindOfUrl } from "../../packages/migrations/src/cli/databases";
import { onCleanup } from "../support/cleanup";
import { createDatabase } from "../support/database";
import { describeWithPgBouncer, startPgBouncer } from "../support/pgbouncer";
import { createMigrationsFolder, creatingSource } from "../runner/fixtures";

function providerFor(target: PostgresTarget) {
  const provider = postgres(target);
  onCleanup(() => provider.close());
  return provider;
}

/** What pg makes of it. Nothing connects. */
function settingsOf(target: PostgresTarget) {
  const { connectionSettings } = providerFor(target).knex().client;
  const { host, port, user, password, database, options, ssl } = (
    new Client(connectionSettings) as unknown as { connectionParameters: Record<string, unknown> }
  ).connectionParameters;
  const tls = ssl && ((ssl as { rejectUnauthorized?: boolean }).rejectUnauthorized === false ? "encrypted" : "checked");
  return { host, port, user, password, database, options, tls };
}

const PLAIN = { host: "db.invalid", port: 5433, user: "me", password: "pw", database: "shop", tls: false };
const URL = "postgresql://me:pw@db.invalid:5433/shop";
const NPGSQL = "Server=db.invalid;Database=shop;Port=5433;User Id=me;Password=pw;";
const SOCKET = "/cloudsql/project:region:instance";
const encrypted = { tls: "encrypted" };
const checked = { tls: "checked" };

test.each<[string, object]>([
  [URL, {}],
  [`"${URL}"\r`, {}],
  [`export DATABASE_URL='${URL}'`, {}],
  [`psql '${URL}?sslmode=require&channel_binding=require'`, encrypted],
  [`${URL}?sslmode=require&options=endpoint%3Dep-a-1`, { ...encrypted, options: "endpoint=ep-a-1" }],
  [`${URL}?sslmode=require&supa=base-pooler.x&pgbouncer=true&connection_limit=1`, encrypted],
  [`${URL}?sslmode=verify-full`, checked],
  [`${URL}?sslmode=verify-ca`, checked],
  [`${URL}?sslrootcert=system`, checked],
  [`${URL}?sslmode=require&sslaccept=strict`, checked],
  [`${URL}?sslmode=require&uselibpqcompat=true`, encrypted],
  [`${URL}?sslmode=require&uselibpqcompat=false`, checked],
  [`${URL}?ssl=false`, {}],
  [`${URL}?schema=public`, {}],
  [`${URL}?schema=My%20App`, { options: '-c search_path="My\\ App"' }],
  [`${URL}?dbname=other`, { database: "other" }],
  [`${URL}%24a%2Fb`, { database: "shop$a/b" }],
  [URL.replace("postgresql", "postgresql+psycopg"), {}],
  [URL.replace("db.invalid", "[::1]"), { host: "::1" }],
  [URL.replace("me", "me@server"), { user: "me@server" }],
  [`postgresql://me:pw@/shop?host=${SOCKET}&port=5433&sslmode=require`, { host: SOCKET }],
  [`postgresql+pg8000://me:pw@/shop?unix_sock=${SOCKET}/.s.PGSQL.5433`, { host: SOCKET }],
  ["jdbc:postgresql://db.invalid:5433/shop?user=me@a&password=pw&ssl=true", { ...checked, user: "me@a" }],
  [`jdbc:${URL}?currentSchema=a,public&sslmode=require`, { ...encrypted, options: "-c search_path=a,public" }],
  [
    "host=db.invalid port=5433 dbname=shop user=me password='p\\' w' sslmode=require",
    { ...encrypted, password: "p' w" },
  ],
  ['psql "port=5433 host=db.invalid dbname=shop user=me password=pw"', {}],
  [`${NPGSQL}Ssl Mode=Require;`, encrypted],
  [`${NPGSQL}SSL Mode=VerifyFull`, checked],
  [`${NPGSQL}SSL Mode=Require;Trust Server Certificate=false`, checked],
  ['Host=db.invalid:5433;Database=shop;Username=me;Password="p;w"', { password: "p;w" }],
])("%j reaches what it names, as safely as it asks", (text, differences) => {
  expect(kindOfUrl(text).factory).toBe("postgres");
  expect(settingsOf(text)).toEqual({ ...PLAIN, ...differences });
});

test.each(["a#b", "a/b", "a?b=c", "a@b", "a:b", "100%", "a b", "é[]{}&+$", "12#3"])(
  "the password %s is read with or without its escaping",
  (password) => {
    for (const written of [password, encodeURIComponent(password)])
      expect(settingsOf(`postgres://me:${written}@db.invalid:5433/shop`)).toEqual({ ...PLAIN, password });
  },
);

test("sslmode=require does not replace a configuration's own check of the server", () => {
  expect(settingsOf({ connectionString: `${URL}?sslmode=require`, ssl: { ca: "a" } })).toMatchObject(checked);
});

test("the URL's schema does not replace a configuration's own options", () => {
  const { options } = settingsOf({ connectionString: `${URL}?schema=app`, options: "-c role=owner" });
  expect(options).toBe('-c role=owner -c search_path="app"');
});

test.each([
  [URL.replace("pw", "[YOUR-PASSWORD]"), "placeholder"],
  ["host=db.invalid password={your_password}", "placeholder"],
  ["postgres://me:secret@x/y@db.invalid/shop", "percent-encode"],
  ["postgres://me:secret@::1/shop", "[brackets]"],
  ["postgres://me:secret@a.invalid:1,b.invalid:2/shop", "several hosts"],
  ["postgres://me:secret@db.invalid/shop?sslmod=require", "cannot honour"],
  ["postgres://me:secret@db.invalid/shop?sslmode=verify", "sslmode must be"],
  ["postgres://me:secret@db.invalid/shop?sslmode=disable&channel_binding=require", "needs TLS"],
  ["postgres://me:secret@db.invalid/shop?pgbouncer=true?sslmode=require", "sslmode would be read as part"],
  ["postgres://me:secret@db.invalid/shop?connection_limit=1;schema=app", "schema would be read as part"],
  ["postgres://me:secret@db.invalid/shop&sslmode=require", "sslmode would be read as part"],
  ["Host=db.invalid;Password=secret;Pooling=true SSL Mode=Require", "SSL Mode would be read as part"],
  ["postgresql://:@:/", "no host"],
  ["Host=db.invalid;Password=a;secret", "quotes"],
  ["host=db.invalid password=a secret=b", "escaping"],
  ["PGPASSWORD=secret psql -h db.invalid -U me", "psql command"],
])("%s is refused with its cause, and without its password", (text, cause) => {
  expect(() => postgres(text)).toThrow(cause);
  expect(() => postgres(text)).not.toThrow("secret");
});

test("migrations run in the schema that the URL names, or not at all", async () => {
  const db = await createDatabase();
  const { dir } = createMigrationsFolder({ "1_a.cjs": creatingSource("a", { format: "cjs" }) });
  const up = (query: string) => createMigrator({ provider: providerFor(`${db.url}?${query}`), migrations: dir }).up();

  await expect(up("currentSchema=app,public")).rejects.toThrow('does not exist. Run: CREATE SCHEMA "app"');
  await db.query('CREATE SCHEMA "My App"');
  await expect(up("schema=My%20App&options=-c%20search_path%3Dpublic")).rejects.toThrow("starts in public");
  await up("schema=My%20App");
  expect(await db.query("SELECT DISTINCT schemaname FROM pg_stat_user_tables")).toEqual([{ schemaname: "My App" }]);
});

test("a test database has the schema that the URL names", async () => {
  const scratch = await providerFor(`${(await createDatabase()).url}?schema=app`).scratchDatabase!(undefined);
  onCleanup(() => scratch.drop());
  const session = await providerFor(scratch.url).connect();
  onCleanup(() => session.release());
  expect(await session.query("SELECT current_schema() AS name")).toEqual([{ name: "app" }]);
});

describeWithPgBouncer("through PgBouncer", () => {
  test("Prisma's URL works for public, and is refused for a schema that would not be passed on", async () => {
    const db = await createDatabase();
    await db.query("CREATE SCHEMA app");
    const url = `${await startPgBouncer(db.url)}?pgbouncer=true`;
    await (await providerFor(`${url}&schema=public`).connect()).release();
    await expect(providerFor(`${url}&schema=app`).connect()).rejects.toThrow("direct URL");
  });
});
