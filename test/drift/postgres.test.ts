import { sql } from "@fluens/migrations";
import { postgres } from "@fluens/migrations-postgres";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Body } from "../operations/migrations";
import { onCleanup } from "../support/cleanup";
import { createPostgresDatabase, createRole, type PostgresDatabase } from "../support/targets";
import { CLEAN, driftOf, migratorOn } from "./support";

// prettier-ignore
const shop: Body = (m) => {
  m.create.table("customers").withColumn("id").asInt32().primaryKey().identity().withColumn("email").asString(80);
  m.create.table("orders").inSchema("public")
    .withColumn("id").asCustom("serial").primaryKey()
    .withColumn("customer_id").asInt32().foreignKey("customers", "id").onDelete("cascade")
    .withColumn("state").asEnum(["new", "paid"]).withDefaultValue("new")
    .withColumn("total").asDecimal(9, 2).withDefaultValue(-1.5)
    .withColumn("code").asCustom("VARCHAR(10)").withDefaultValue("x")
    .withColumn("tags").asCustom("int4[]").withDefaultValue([1, 2])
    .withColumn("facts").asJson().withDefaultValue({ b: 1, a: [] })
    .withColumn("placed").asDateTimeOffset().withDefaultValue(sql`CURRENT_TIMESTAMP + interval '60 minutes'`);
  m.create.checkConstraint("ck_total").onTable("orders").check(sql`total between -5 and 1000 and code like 'x%'`);
  m.create.index("ix_open").onTable("orders").onColumn("placed").descending().onExpression(sql`LOWER(code)`)
    .include("total").filter(sql`state in ('new') -- still open`);
  m.create.sequence("tickets").incrementBy(10);
  m.create.view("big").as(sql`select o.id, c.email from orders o join customers c on c.id = o.customer_id where total > 100`);
};

let db: PostgresDatabase;
beforeAll(async () => {
  db = await createPostgresDatabase();
});
beforeEach(() => db.empty());

async function migrated(history: Body[], options = {}) {
  const migrator = migratorOn(db.provider(), history, options);
  await migrator.up();
  return migrator;
}

test("the server's spelling raises no alarm, in a session that cannot write", async () => {
  await migrated([shop]);
  expect(await driftOf(migratorOn(await db.readOnlyProvider(), [shop]))).toEqual(CLEAN);
});

test("a role that may read only the history compares all but the views, and says so", async () => {
  await migrated([shop]);
  const provider = postgres(await createRole(db, "drift_auditor"));
  onCleanup(() => provider.close());
  await db.query(`GRANT USAGE ON SCHEMA public TO drift_auditor; GRANT SELECT ON fluens_migrations TO drift_auditor;
    ALTER ROLE drift_auditor SET default_transaction_read_only = on; ALTER TABLE orders ALTER total SET DEFAULT 2`);
  expect(await driftOf(migratorOn(provider, [shop]))).toEqual({
    drift: ["Column orders.total differs in its default: the database has 2; the migrations say -1.5."],
    notCompared: [expect.stringMatching(/^View big .*could not tell/)],
  });
});

const reindex = (definition: string) => `DROP INDEX ix_open; CREATE INDEX ix_open ON orders ${definition}`;

test.each([
  ["ALTER TABLE orders ALTER tags TYPE int8[]", /orders.tags differs in its type: the database has bigint\[\]/],
  ["ALTER TABLE orders ALTER facts SET DEFAULT '{}'", /orders.facts differs in its default/],
  ["ALTER TABLE orders ALTER id DROP DEFAULT; DROP SEQUENCE orders_id_seq", /orders.id differs in its default/],
  ["ALTER TABLE customers ALTER id SET GENERATED ALWAYS", /customers.id differs in its identity/],
  [
    "ALTER TABLE orders DROP CONSTRAINT ck_total, ADD CONSTRAINT ck_total CHECK (total BETWEEN -5 AND 1001 AND code LIKE 'x%')",
    /ck_total on orders differs in its expression/,
  ],
  [reindex("(placed DESC NULLS LAST, lower(code)) INCLUDE (total) WHERE state = 'new'"), /order of key 1/],
  [reindex("(placed DESC, upper(code)) INCLUDE (total) WHERE state = 'new'"), /its key 2/],
  [reindex("(placed DESC, lower(code)) WHERE state = 'new'"), /included columns/],
  [reindex("(placed DESC, lower(code)) INCLUDE (total) WHERE state = 'NEW'"), /its filter/],
  [
    "UPDATE pg_index SET indisvalid = false WHERE indexrelid = 'ix_open'::regclass",
    /validity: the database has not valid/,
  ],
  ["ALTER SEQUENCE tickets INCREMENT 1", /tickets differs in its increment/],
  ["ALTER VIEW big RENAME email TO address", /View big differs in its query/],
  [
    "CREATE OR REPLACE VIEW big AS SELECT o.id, c.email FROM orders o JOIN customers c ON c.id = o.customer_id",
    /View big differs/,
  ],
])("%s is reported in one line", async (change, line) => {
  const migrator = await migrated([shop]);
  await db.query(change);
  expect(await driftOf(migrator)).toEqual({ drift: [expect.stringMatching(line)], notCompared: [] });
});

test("renames are followed into checks, indexes, keys and views", async () => {
  const migrator = await migrated([
    shop,
    (m) => {
      m.rename.column("total").onTable("orders").to("Amount");
      m.rename.column("state").onTable("orders").to("stage");
      m.rename.table("customers").to("clients");
      m.alter.table("orders").alterColumn("code").asString();
    },
  ]);
  expect(await driftOf(migrator)).toEqual(CLEAN);
});

test("raw SQL excuses only what it names, and statements on rows excuse nothing", async () => {
  const migrator = await migrated([
    shop,
    (m) =>
      m.execute.sql(`UPDATE orders SET total = 0; ALTER TABLE orders ADD note text; CREATE INDEX ON orders (total);
        CREATE TABLE audit (id serial); DROP INDEX ix_open`),
    (m) => m.execute.withConnection((knex) => knex.schema.alterTable("customers", (table) => table.text("phone"))),
  ]);
  await db.query("ALTER TABLE orders ALTER total DROP NOT NULL, ADD stray int; ALTER TABLE customers ADD other int");
  const { drift, notCompared } = await driftOf(migrator);
  expect(drift.map((line) => line.split(" ")[1])).toEqual(["customers.other", "orders.total", "orders.stray"]);
  expect(notCompared.map((line) => line.split(" ")[1]).sort((a = "", b = "") => a.localeCompare(b))).toEqual([
    "audit",
    "customers.phone",
    "ix_open",
    "orders_total_idx",
    "orders.note",
  ]);
});

test("another module's tables and a newer migration raise no alarm, but additions to a history's own tables do", async () => {
  const migrator = await migrated([shop]);
  await migrated([(m) => m.create.table("invoices").withColumn("id").asInt32()], { name: "billing" });
  await db.query(`ALTER TABLE customers ALTER email DROP NOT NULL, ADD stray int, ADD CONSTRAINT ck_id CHECK (id > 0);
    CREATE INDEX ix_stray ON customers (email)`);
  expect(await driftOf(migrator)).toEqual({
    drift: [
      expect.stringContaining("customers.email"),
      "Column customers.stray is not in the migrations.",
      "Check ck_id on customers is not in the migrations.",
      "Index ix_stray on customers is not in the migrations.",
    ],
    notCompared: ["Table invoices is not in the migrations (it may belong to fluens_migrations_billing)."],
  });
  await migrated([shop, (m) => m.alter.table("customers").alterColumn("email").nullable()]);
  expect((await driftOf(migrator)).drift).toEqual([]);
});

test("a view in raw SQL excuses itself, and not the tables that it reads", async () => {
  const migrator = await migrated([
    shop,
    (m) => m.execute.sql("CREATE OR REPLACE VIEW mail AS SELECT email FROM customers"),
  ]);
  await db.query("ALTER TABLE customers ALTER email DROP NOT NULL; CREATE INDEX ix_stray ON customers (email)");
  expect(await driftOf(migrator)).toEqual({
    drift: [expect.stringContaining("customers.email"), expect.stringContaining("ix_stray")],
    notCompared: [expect.stringContaining("View mail")],
  });
});

test("a collation that the migrations do not state is named", async () => {
  const migrator = await migrated([(m) => m.create.table("notes").withColumn("body").asString()]);
  await db.query('ALTER TABLE notes ALTER body TYPE text COLLATE "C"');
  expect((await driftOf(migrator)).notCompared).toEqual([
    expect.stringContaining("notes.body differs in its collation"),
  ]);
});

test("a knex module excuses what it names of the DSL's tables, and nothing else", async () => {
  const migrations = mkdtempSync(join(tmpdir(), "fluens-drift-"));
  onCleanup(() => rmSync(migrations, { recursive: true }));
  writeFileSync(
    join(migrations, "1_notes.cjs"),
    `module.exports = class extends require(${JSON.stringify(require.resolve("@fluens/migrations"))}).FluensMigration {
      up() { this.create.table("notes").withColumn("name").asString().withColumn("old").asString(); }
    };`,
  );
  writeFileSync(
    join(migrations, "2_trim.cjs"),
    'exports.up = (knex) => knex.schema.alterTable("notes", (t) => t.dropColumn("old"));',
  );
  const migrator = await migrated([], { migrations });
  await db.query("ALTER TABLE notes ALTER name DROP NOT NULL");
  expect(await driftOf(migrator)).toEqual({
    drift: [expect.stringContaining("notes.name")],
    notCompared: [expect.stringContaining("Column notes.old is missing")],
  });
});

test("a half-applied migration excuses what it names, and nothing else", async () => {
  const migrator = migratorOn(db.provider(), [
    shop,
    (m) => {
      m.create.index("ix_email").onTable("customers").onColumn("email").online();
      m.execute.sql("SELECT 1 / 0");
    },
  ]);
  await expect(migrator.up()).rejects.toThrow("division by zero");
  await db.query("DROP INDEX ix_open");
  expect(await driftOf(migrator)).toEqual({
    drift: ["Index ix_open on orders is missing."],
    notCompared: [expect.stringMatching(/^Index ix_email .*half-applied/)],
  });
});

// prettier-ignore
const events: Body = (m) => {
  m.create.table("events").withColumn("id").asInt32().primaryKey().identity().withColumn("size").asInt32().indexed();
  m.create.table("marks").withColumn("id").asInt32().primaryKey().withColumn("event_id").asInt32().foreignKey("events", "id");
  m.insert.intoTable("events").rows([{ size: 1 }]);
  m.insert.intoTable("marks").rows([{ id: 1, event_id: 1 }]);
};

test("a conversion counts from its cutover, whether a migration or an operator makes that", async () => {
  const history: Body[] = [events, (m) => m.convertToBigint("events", "id")];
  const migrator = await migrated(history, { largeTableBytes: 0 });
  expect(await driftOf(migrator)).toEqual(CLEAN);
  await migrator.background.cutover("bigint-events-id");
  expect(await db.query("SELECT pg_typeof(event_id)::text AS type FROM marks")).toEqual([{ type: "bigint" }]);
  expect(await driftOf(migrator)).toEqual(CLEAN);
  expect(await driftOf(await migrated([...history, (m) => m.ensureFinished("bigint-events-id")]))).toEqual(CLEAN);
});

test("a foreign key that is not valid is drift, unless a cutover is still validating", async () => {
  const history: Body[] = [events, (m) => m.convertToBigint("events", "id").named("wide")];
  const migrator = await migrated([...history, (m) => m.ensureFinished("wide")], { largeTableBytes: 0 });
  await db.query(`ALTER TABLE marks DROP CONSTRAINT fk_marks_event_id_events_id,
    ADD CONSTRAINT fk_marks_event_id_events_id FOREIGN KEY (event_id) REFERENCES events NOT VALID`);
  expect(await driftOf(migrator)).toEqual({ drift: [expect.stringContaining("validity")], notCompared: [] });
  await db.query("UPDATE fluens_background SET state = 'validating' WHERE name = 'wide'");
  expect(await driftOf(migrator)).toEqual({
    drift: [],
    notCompared: [expect.stringContaining('"wide" is validating')],
  });
});
