// oxlint-disable jest/no-standalone-expect -- The rule does not know a `test` that minds the gaps of a TDS server.
import type { FluensMigration } from "@fluens/migrations";
import { sqlite } from "@fluens/migrations-sqlite";
import Database from "better-sqlite3";
import { describeBackfills, hostOf, LARGE, SMALL } from "../background/fixtures";
import type { Body } from "../runner/fixtures";
import { onCleanup } from "../support/cleanup";
import type { TargetDatabase } from "../support/targets";
import { caughtUp, declared, describeOnline, doubling, running, SIZES, traces } from "./fixtures";

const BIG = 2 ** 31 + 5;

/** `profiles` shares the key of `users`, and `photos` refers to that. `orders` is a child of two tables. */
function family(m: FluensMigration) {
  const keyed = (name: string) => m.create.table(name).withColumn("id").asInt32().primaryKey();
  keyed("users").withColumn("boss").asInt32().nullable().foreignKey("users", "id");
  keyed("profiles").foreignKey("users", "id");
  keyed("photos").withColumn("profile").asInt32().foreignKey("profiles", "id");
  keyed("shops");
  // prettier-ignore
  keyed("orders")
    .withColumn("buyer").asInt32().foreignKey("users", "id")
    .withColumn("shop").asInt32().foreignKey("shops", "id");
  m.insert.intoTable("users").row({ id: 1, boss: 1 });
  m.insert.intoTable("profiles").row({ id: 1 });
  m.insert.intoTable("photos").row({ id: 1, profile: 1 });
  m.insert.intoTable("shops").row({ id: 1 });
  m.insert.intoTable("orders").row({ id: 1, buyer: 1, shop: 1 });
}

const converting =
  (...tables: string[]): Body =>
  (m) =>
    tables.map((table) => m.convertToBigint(table, "id"));
const finishing =
  (...tables: string[]): Body =>
  (m) =>
    tables.map((table) => m.ensureFinished(`bigint-${table}-id`));

async function wideColumns(db: TargetDatabase) {
  const session = await db.provider().connect();
  const { tables } = await session.catalog.schema().finally(() => session.release());
  return tables
    .filter(({ table }) => !table.name.startsWith("fluens_"))
    .flatMap(({ table, columns }) =>
      columns.filter(({ type }) => /bigint/i.test(type)).map(({ name }) => `${table.name}.${name}`),
    )
    .sort();
}

const OF_USERS = ["orders.buyer", "photos.profile", "profiles.id", "users.boss", "users.id"];
const BIG_ROWS = [
  `INSERT INTO users VALUES (${BIG}, ${BIG})`,
  `INSERT INTO profiles VALUES (${BIG})`,
  `INSERT INTO photos VALUES (2, ${BIG})`,
  `INSERT INTO orders VALUES (2, ${BIG}, 1)`,
];

describeBackfills((target, test) => {
  test("a conversion of small tables lets in keys past 2^31, and keeps the foreign keys", async () => {
    const { migrator, run, rows } = await declared(target, [family, converting("users"), finishing("users")], SMALL);
    await migrator.up();
    await run(...BIG_ROWS);
    expect(await rows("*", "photos")).toEqual(["1,1", `2,${BIG}`]);
    await expect(run("INSERT INTO photos VALUES (3, 77)")).rejects.toHaveProperty(
      "message",
      expect.stringMatching(/foreign key/i),
    );
  });
});

describeOnline((target) => {
  test("a rebuild inside allowBlocking takes the plain form on a large table", async () => {
    const blocking: Body = (m) => m.allowBlocking("the shop is closed", () => void doubling(m));
    const { db, migrator, rows } = await caughtUp(target, [2, blocking, (m) => m.ensureFinished("job")], LARGE);
    expect(await traces(target, db)).toEqual([]);
    await migrator.up();
    expect(await rows("id, twice - 2 * n")).toEqual(["1,0", "2,0"]);
  });

  test("large tables end as small ones do, with the rows written meanwhile", async () => {
    const schemas = [];
    for (const [, size] of SIZES) {
      const { db, migrator, run, rows } = await caughtUp(
        target,
        [family, converting("users"), finishing("users")],
        size,
      );
      await run("INSERT INTO users VALUES (2, 1)", "UPDATE orders SET buyer = 2");
      await migrator.up();
      await run(...BIG_ROWS);
      expect(await rows("*", "orders")).toEqual(["1,2,1", `2,${BIG},1`]);
      schemas.push(await db.describe());
    }
    expect(schemas[1]).toEqual(schemas[0]);
  });
});

describeOnline(
  (target) => {
    const TABLES = running(
      "CREATE TABLE users (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE)",
      "CREATE TABLE orders (id INTEGER PRIMARY KEY, buyer INT REFERENCES users (id)) STRICT",
      "CREATE TABLE notes (id INTEGER PRIMARY KEY, author TEXT REFERENCES users (id))",
      "CREATE INDEX by_buyer ON orders (buyer)",
      "INSERT INTO users (name) VALUES ('a'), ('b'); DELETE FROM users WHERE id = 2",
      "INSERT INTO orders VALUES (1, 1); INSERT INTO notes VALUES (1, 1)",
    );
    const OWN = "FROM sqlite_schema WHERE tbl_name IN ('users', 'orders') ORDER BY name";

    test.each(SIZES)(
      "integers of %s tables are as wide already, and get their new type with no copy",
      async (_, size) => {
        const { db, migrator, run, rows } = await caughtUp(
          target,
          [TABLES, converting("users"), finishing("users")],
          size,
        );
        const pages = await db.query(`SELECT name, rootpage ${OWN}`);
        expect(await wideColumns(db)).toEqual([]);
        await migrator.up();
        expect(await db.query(`SELECT name, rootpage ${OWN}`)).toEqual(pages);
        expect(await wideColumns(db)).toEqual(["notes.author", "orders.buyer", "users.id"]);
        await run("INSERT INTO users (name) VALUES ('c')");
        expect(await rows("*", "users")).toEqual(["1,a", "3,c"]);
        expect(await rows("id, typeof(author)", "notes")).toEqual(["1,integer"]);
        expect(await db.query("PRAGMA integrity_check")).toEqual([{ integrity_check: "ok" }]);

        const converted = await db.describe();
        const plainly: Body = (m) => {
          for (const [table, column] of [
            ["notes", "author"],
            ["orders", "buyer"],
            ["users", "id"],
          ] as const)
            m.alter.column(column).onTable(table).asInt64();
        };
        expect(await (await declared(target, [TABLES, plainly], SMALL)).db.describe()).toEqual(converted);
      },
    );

    describe.each(SIZES)("a %s table whose key is not its rowid", (_, size) => {
      test.each([
        "(id INTEGER PRIMARY KEY, name TEXT UNIQUE) WITHOUT ROWID",
        "(id INTEGER, name TEXT, PRIMARY KEY (id), UNIQUE (name)) WITHOUT ROWID",
        "(id INT PRIMARY KEY, name TEXT UNIQUE) WITHOUT ROWID",
        "(id INTEGER PRIMARY KEY DESC, name TEXT UNIQUE)",
      ])("keeps its rows and indexes sound: %s", async (definition) => {
        const users = running(`CREATE TABLE users ${definition}`, "INSERT INTO users VALUES (1, 'b'), (2, 'a')");
        const { db, migrator, rows } = await caughtUp(target, [users, converting("users"), finishing("users")], size);
        await migrator.up();
        expect(await db.query("PRAGMA integrity_check")).toEqual([{ integrity_check: "ok" }]);
        expect(await rows("*", "users")).toEqual(["1,b", "2,a"]);
        expect(await wideColumns(db)).toEqual(["users.id"]);
      });
    });

    test("a small table that needs a function of the application's is converted too", async () => {
      const database = new Database(":memory:").function("shout", { deterministic: true }, (text) => `${text}!`);
      onCleanup(() => database.close());
      database.exec("CREATE TABLE users (id INT PRIMARY KEY, name TEXT CHECK (shout(name) <> '!'))");
      const steps = [converting("users"), finishing("users")];
      await hostOf(await target.createDatabase(), steps, { ...SMALL, provider: sqlite(database) }).migrator.up();
      expect(database.prepare("SELECT type FROM pragma_table_info('users')").pluck().get()).toBe("BIGINT");
    });
  },
  ["sqlite"],
);

describeOnline(
  (target) => {
    describe.each(SIZES)("on %s tables", (_, size) => {
      test("children, grandchildren and self references are widened, and only at the cutover", async () => {
        const { db, migrator } = await caughtUp(target, [family, converting("users"), finishing("users")], size);
        expect(await wideColumns(db)).toEqual([]);
        await migrator.up();
        expect(await wideColumns(db)).toEqual(OF_USERS);
        expect((await migrator.status()).map(({ breaking }) => breaking)).toEqual([false, false, true]);
      });

      test("conversions that share a child, or convert it, wait for their cutovers in any order", async () => {
        const later = finishing("shops", "orders", "users");
        const { db, migrator, rows } = await caughtUp(
          target,
          [family, converting("users", "shops", "orders"), later],
          size,
        );
        expect(await wideColumns(db)).toEqual([]);
        await migrator.up();
        expect(await wideColumns(db)).toEqual([...OF_USERS, "orders.id", "orders.shop", "shops.id"].sort());
        expect(await rows("*", "orders")).toEqual(["1,1,1"]);
      });
    });

    test("a key that is wide already is not copied for the sake of its children", async () => {
      const halfDone: Body = (m) => [family(m), m.alter.column("id").onTable("shops").asInt64()];
      const { db, background, status } = await declared(target, [halfDone, converting("shops")], LARGE);
      await background.cutover("bigint-shops-id");
      expect(await wideColumns(db)).toEqual(["orders.shop", "shops.id"]);
      expect(await status("bigint-shops-id")).toMatchObject({ state: "finished", rowsChanged: 0 });
    });

    test.each(["text", "interval", "point"])("a column of type %s is refused", async (type) => {
      const table: Body = (m) => m.execute.sql(`CREATE TABLE odd (id ${type})`);
      await expect(declared(target, [table, converting("odd")])).rejects.toThrow(`of type ${type}, and not an integer`);
    });
  },
  ["postgres"],
);
