// Every tool gets files in its own schema builder: CommonJS ones, or TypeScript.
import type { Spelling } from "./workload";

export const fluens: Spelling = {
  extension: "js",
  createTable: (table, parent) => `this.create.table("${table}")
    .withColumn("id").asInt32().primaryKey()
    .withColumn("parent_id").asInt32().nullable().foreignKey("${parent}", "id")
    .withColumn("name").asString(100).indexed()
    .withColumn("description").asString().nullable()
    .withColumn("amount").asDecimal(12, 2)
    .withColumn("active").asBoolean().withDefaultValue(true)
    .withColumn("token").asGuid()
    .withColumn("created_at").asDateTimeOffset();`,
  addColumns: (table) => `this.alter.table("${table}")
    .addColumn("note").asString().nullable()
    .addColumn("rank").asInt32().nullable();`,
  addIndex: (table) => `this.create.index().onTable("${table}").onColumn("created_at");`,
  file: (body) => `const { FluensMigration } = require("@fluens/migrations");
    module.exports = class extends FluensMigration { up() { ${body} } };`,
};

export const knex: Spelling = {
  extension: "js",
  createTable: (table, parent) => `await knex.schema.createTable("${table}", (table) => {
    table.integer("id").primary();
    table.integer("parent_id").references("id").inTable("${parent}");
    table.string("name", 100).notNullable().index();
    table.text("description");
    table.decimal("amount", 12, 2).notNullable();
    table.boolean("active").notNullable().defaultTo(true);
    table.uuid("token").notNullable();
    table.timestamp("created_at").notNullable();
  });`,
  addColumns: (table) => `await knex.schema.alterTable("${table}", (table) => {
    table.text("note");
    table.integer("rank");
  });`,
  addIndex: (table) => `await knex.schema.alterTable("${table}", (table) => { table.index("created_at"); });`,
  // knex refuses a file with no down().
  file: (body) => `exports.up = async (knex) => { ${body} };\nexports.down = async () => {};`,
};

export const umzug: Spelling = {
  ...knex,
  file: (body) => `exports.up = async ({ context: { knex } }) => { ${body} };`,
};

const kyselyIndex = (table: string, column: string): string =>
  `await db.schema.createIndex("${table}_${column}").on("${table}").column("${column}").execute();`;

export const kysely: Spelling = {
  extension: "js",
  createTable: (table, parent) => `await db.schema.createTable("${table}")
    .addColumn("id", "integer", (column) => column.primaryKey())
    .addColumn("parent_id", "integer", (column) => column.references("${parent}.id"))
    .addColumn("name", "varchar(100)", (column) => column.notNull())
    .addColumn("description", "text")
    .addColumn("amount", "numeric(12, 2)", (column) => column.notNull())
    .addColumn("active", "boolean", (column) => column.notNull().defaultTo(true))
    .addColumn("token", "uuid", (column) => column.notNull())
    .addColumn("created_at", "timestamptz", (column) => column.notNull())
    .execute();
    ${kyselyIndex(table, "name")}`,
  addColumns: (table) => `await db.schema.alterTable("${table}")
    .addColumn("note", "text").addColumn("rank", "integer").execute();`,
  addIndex: (table) => kyselyIndex(table, "created_at"),
  file: (body) => `exports.up = async (db) => { ${body} };`,
};

export const nodePgMigrate: Spelling = {
  extension: "js",
  createTable: (table, parent) => `pgm.createTable("${table}", {
      id: { type: "integer", primaryKey: true },
      parent_id: { type: "integer", references: "${parent}" },
      name: { type: "varchar(100)", notNull: true },
      description: "text",
      amount: { type: "numeric(12, 2)", notNull: true },
      active: { type: "boolean", notNull: true, default: true },
      token: { type: "uuid", notNull: true },
      created_at: { type: "timestamptz", notNull: true },
    });
    pgm.createIndex("${table}", "name");`,
  addColumns: (table) => `pgm.addColumns("${table}", { note: "text", rank: "integer" });`,
  addIndex: (table) => `pgm.createIndex("${table}", "created_at");`,
  file: (body) => `exports.up = (pgm) => { ${body} };`,
};

export const plainSql: Spelling = {
  extension: "sql",
  createTable: (table, parent) => `CREATE TABLE ${table} (
      id integer PRIMARY KEY,
      parent_id integer REFERENCES ${parent} (id),
      name varchar(100) NOT NULL,
      description text,
      amount numeric(12, 2) NOT NULL,
      active boolean NOT NULL DEFAULT true,
      token uuid NOT NULL,
      created_at timestamptz NOT NULL);
    CREATE INDEX ${table}_name ON ${table} (name);`,
  addColumns: (table) => `ALTER TABLE ${table} ADD note text, ADD rank integer;`,
  addIndex: (table) => `CREATE INDEX ${table}_created_at ON ${table} (created_at);`,
  file: (body) => `-- migrate:up\n${body}\n-- migrate:down\n`,
};

/** SQLite adds one column in a statement. */
export const plainSqlite: Spelling = {
  ...plainSql,
  addColumns: (table) => `ALTER TABLE ${table} ADD note text; ALTER TABLE ${table} ADD rank integer;`,
};

export const kyselySqlite: Spelling = {
  ...kysely,
  addColumns: (table) => `await db.schema.alterTable("${table}").addColumn("note", "text").execute();
    await db.schema.alterTable("${table}").addColumn("rank", "integer").execute();`,
};

function inTypeScript(spelling: Spelling, file: Spelling["file"]): Spelling {
  return { ...spelling, extension: "ts", file };
}

export const fluensTs = inTypeScript(
  fluens,
  (body) => `import { FluensMigration } from "@fluens/migrations";
    export default class Step extends FluensMigration { up(): void { ${body} } }`,
);

export const knexTs = inTypeScript(
  knex,
  (body) => `import type { Knex } from "knex";
    export async function up(knex: Knex): Promise<void> { ${body} }
    export async function down(): Promise<void> {}`,
);

export const kyselyTs = inTypeScript(
  kysely,
  (body) => `import type { Kysely } from "kysely";
    export async function up(db: Kysely<unknown>): Promise<void> { ${body} }`,
);

export const nodePgMigrateTs = inTypeScript(
  nodePgMigrate,
  (body) => `import type { MigrationBuilder } from "node-pg-migrate";
    export function up(pgm: MigrationBuilder): void { ${body} }`,
);
