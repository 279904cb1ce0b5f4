import { FluensMigration, sql } from "@fluens/migrations";
import "@fluens/migrations-postgres";
import type { Operation } from "../../packages/migrations/src/operations/operation";
import type { Body } from "./migrations";
import { checksumOf, OTHER_CONVENTIONS, operationsOf } from "./recording";

// Users' databases hold these values. If one changes, their applied migrations are refused as edited: fix the code,
// never the value. Each is the first 16 digits of the checksum.

type Pin = [checksum: string, up: Body];

// prettier-ignore
const helpers: Record<string, Pin> = {
  createMessagingTables: ["bac4be99f8a01730", (m) => m.createMessagingTables("s")],
  deleteMessagingTables: ["eb58f483abaf7c9c", (m) => m.deleteMessagingTables("s")],
  createOutboxTable: ["b05fbebf71d80a83", (m) => m.createOutboxTable("s")],
  deleteOutboxTable: ["18ba12d2378a36f2", (m) => m.deleteOutboxTable("s")],
  createOutboxDeliveryTable: ["c3cf87118416dfef", (m) => m.createOutboxDeliveryTable("s")],
  deleteOutboxDeliveryTable: ["e4fa2cc6e19de82d", (m) => m.deleteOutboxDeliveryTable("s")],
  createInboxTable: ["da352d59d2a55efb", (m) => m.createInboxTable("s")],
  deleteInboxTable: ["3ff1ab52cd09deb4", (m) => m.deleteInboxTable("s")],
  createIngressOutboxTable: ["496a01cf58155c2c", (m) => m.createIngressOutboxTable()],
  deleteIngressOutboxTable: ["77a0bdf5bc92b38d", (m) => m.deleteIngressOutboxTable()],
  createDeadLettersTable: ["f554e4bf5305be51", (m) => m.createDeadLettersTable()],
  deleteDeadLettersTable: ["e065df966d30c14b", (m) => m.deleteDeadLettersTable()],
  createSagaTable: ["ad96105701b67753", (m) => m.createSagaTable("t", "s").withColumn("a").asInt32()],
  deleteSagaTable: ["67224ec9f2dc4cfe", (m) => m.deleteSagaTable("t", "s")],
  createHiLoSequence: ["8fd4c1143767bb5d", (m) => m.createHiLoSequence("q", "s")],
  deleteHiLoSequence: ["0d78bf3e6ff30254", (m) => m.deleteHiLoSequence("q", "s")],
  addMintSeqColumns: ["50acd8939a9b48bc", (m) => m.addMintSeqColumns("s")],
  addDeadLetterModuleNameColumn: ["c30d273abcb17edd", (m) => m.addDeadLetterModuleNameColumn({ s: "Sales" })],
  withAuditableColumns: ["0da7538b5951c863", (m) => [m.create.table("t").withAuditableColumns(), m.alter.table("u").withAuditableColumns()]],
  withDeletableColumn: ["e4fc90841e71b277", (m) => [m.create.table("t").withDeletableColumn(), m.alter.table("u").withDeletableColumn()]],
  withAuditableAndDeletableColumns: ["b3ae80dd5e10afac", (m) => [m.create.table("t").withAuditableAndDeletableColumns(), m.alter.table("u").withAuditableAndDeletableColumns()]],
  withVersionColumn: ["6f241cbb2bf2af99", (m) => [m.create.table("t").withVersionColumn(), m.alter.table("u").withVersionColumn()]],
};

// A script is hashed as the SQL that it holds, and helpers are above.
// prettier-ignore
const kinds: Record<Exclude<Operation["kind"], "script" | "helper">, Pin> = {
  backfill: ["672b1e5e4c5b37c3", (m) => {
    m.backfill("a").onTable("t").inSchema("s").once().where(sql`a > ${0}`).set({ a: sql`b * ${2}` });
    m.backfill("b").onTable("t").trackChanges().transform(() => ({}));
    m.backfill("c").onTable("t").once().inBatches(async () => {});
  }],
  rebuild: ["d1111d37f4604a7c", (m) => {
    m.rebuild("a").onTable("t").inSchema("s").reshape((t) => t.alterColumn("a").asInt64().addColumn("b").asString().nullable()).set({ b: sql`c` });
    m.rebuild("b").onTable("u").reshape((t) => t.alterColumn("a").asInt64()).transform(() => ({}));
  }],
  convertToBigint: ["08fdac5f855fcde9", (m) => m.convertToBigint("t", "id")],
  ensureFinished: ["922cb2cb216cc7cf", (m) => m.ensureFinished("a")],
  createSchema: ["ee5bc529e8b206ed", (m) => m.create.schema("s")],
  dropSchema: ["3d786abb8e37f5ed", (m) => m.delete.schema("s")],
  createTable: ["38379cd9ead7cdc3", (m) => m.create.table("t").inSchema("s").withDescription("d")
    .withColumn("id").asInt64().primaryKey().identity({ seed: 5, increment: 2, always: true })
    .withColumn("a").asInt32().nullable().unique().check("a > 0").withColumnDescription("d").withColumnAdditionalDescription("k", "v")
    .withColumn("b").asInt64().indexed().foreignKey("u", "id").onDelete("cascade").onUpdate("restrict")
    .withColumn("c").asInt32().computed("a * 2", true)],
  dropTable: ["a96c7845c375e8c7", (m) => m.delete.table("t")],
  renameTable: ["321521f3702ebe95", (m) => m.rename.table("t").to("u")],
  moveTable: ["b4d95df76ab08d4d", (m) => m.alter.table("t").toSchema("s")],
  describeTable: ["9b9783c87e3a4858", (m) => m.alter.table("t").withDescription("d")],
  addColumn: ["15ec729332fc4750", (m) => m.alter.table("t").addColumn("a").asInt32().setExistingRowsTo(1).addColumn("b").asInt32().setExistingRowsTo(sql`a + ${1}`)],
  alterColumn: ["ac4abded983c479b", (m) => m.alter.table("t")
    .alterColumn("a").asInt64().using("a::bigint").notNullable().withDefaultValue(1).setExistingRowsTo(0)
    .alterColumn("b").nullable().dropDefault().dropIdentity().withColumnDescription("d")
    .alterColumn("c").identity()],
  dropColumn: ["da56bea076365792", (m) => m.delete.column("a").column("b").fromTable("t")],
  renameColumn: ["3a831b8de02f4f48", (m) => m.rename.column("a").onTable("t").to("b")],
  addConstraint: ["de73e09ced90df82", (m) => {
    m.create.primaryKey().onTable("t").columns("a", "b").nonClustered();
    m.create.uniqueConstraint().onTable("t").column("c");
    m.create.checkConstraint("ck").onTable("t").check(sql`${sql.identifier("a")} > ${0}`);
    m.create.foreignKey().fromTable("t").foreignColumn("a").toTable("u").inSchema("s").primaryColumn("id").onDeleteOrUpdate("setNull");
  }],
  dropConstraint: ["462a00f372892b69", (m) => {
    m.delete.primaryKey().fromTable("t");
    m.delete.uniqueConstraint().fromTable("t").column("c");
    m.delete.checkConstraint("ck").fromTable("t");
    m.delete.foreignKey("fk").onTable("t");
  }],
  renameConstraint: ["e69a2a427151b92e", (m) => m.rename.constraint("a").onTable("t").to("b")],
  createIndex: ["b72ee50b9a0ff469", (m) => m.create.index("ix").onTable("t").onColumn("a").descending().nullsLast()
    .onExpression("lower(b)").operatorClass("text_pattern_ops")
    .unique().nullsNotDistinct().include("c").filter("a > 0").using("btree").nonClustered().fillFactor(90)],
  dropIndex: ["086927455a3e15d7", (m) => m.delete.index().onTable("t").onColumn("a")],
  renameIndex: ["ff0a9818b7900a94", (m) => m.rename.index("a").onTable("t").to("b")],
  insertRows: ["659a5e7bc7e3f9e9", (m) => m.insert.intoTable("t").row({ a: 1, b: sql`now()` }).withIdentityInsert()],
  updateRows: ["9cda7995ff58b8e0", (m) => [m.update.table("t").set({ a: 1 }).where({ b: 2 }), m.update.table("t").set({ a: sql`b` }).allRows()]],
  deleteRows: ["0a94daa751e0b28c", (m) => m.delete.fromTable("t").where(sql`a < ${1}`)],
  createSequence: ["4261a61cd152f6a4", (m) => m.create.sequence("q").startWith(2).incrementBy(3).minValue(1).maxValue(2n ** 60n).cache(5).cycle()],
  dropSequence: ["6e0a2ad8d07937a0", (m) => m.delete.sequence("q")],
  createView: ["847940a19258ef9f", (m) => m.create.view("v").orReplace().as(sql`SELECT * FROM ${sql.table("t", "s")}`)],
  dropView: ["e213a71d1e057440", (m) => m.delete.view("v")],
  sql: ["c4bff94fa78626fe", (m) => m.execute.sql(sql`SELECT '日本',\n${1}`)],
  code: ["ef20adcdeae45bce", (m) => m.execute.withConnection(() => {})],
  condition: ["8225cd55977a5c86", (m) => [m.ifMissing({ schema: "s", table: "t", column: "a" }, () => m.delete.view("v")), m.delete.table("t").ifExists()]],
  ifDatabase: ["d5e9c513938221d0", (m) => m.ifDatabase(["sqlite", "postgres"], () => m.delete.view("v"))],
  allowBlocking: ["e213a71d1e057440", (m) => m.allowBlocking("small", () => m.delete.view("v"))],
};

// prettier-ignore
const spellings: Record<string, Pin> = {
  "column types": ["589774d6dd5b9014", (m) => m.create.table("t")
    .withColumn("a").asString().withColumn("b").asString(5, "C").withColumn("c").asAnsiString(5)
    .withColumn("d").asFixedLengthString(5).withColumn("e").asFixedLengthAnsiString(5).withColumn("f").asBinary(5)
    .withColumn("g").asDecimal().withColumn("h").asDecimal(5, 2).withColumn("i").asDateTimeOffset(3)
    .withColumn("j").asEnum(["x", "y"]).withColumn("k").asCustom("inet").withColumn("l").asBoolean()
    .withColumn("m").asByte().withColumn("n").asInt16().withColumn("o").asCurrency().withColumn("p").asFloat()
    .withColumn("q").asDouble().withColumn("r").asGuid().withColumn("s").asDate().withColumn("t").asTime()
    .withColumn("u").asDateTime().withColumn("v").asDateTime2().withColumn("w").asXml().withColumn("x").asJson()
    .withColumn("y").asCitext().withColumn("z").asTimestampTz()],
  "default values": ["6116f92f7d3481f1", (m) => [null, true, 1.5, 2n ** 60n, "it's", new Date(0), Buffer.of(0, 255), { b: [1], a: null }, sql.system("newGuid")]
    .map((value) => m.alter.column("a").onTable("t").withDefaultValue(value))],
};

test.each(Object.entries({ ...helpers, ...kinds, ...spellings }))(
  "the checksum of %s never changes, and is the same on every provider",
  async (_, [pinned, up]) => {
    expect((await checksumOf(up)).slice(0, 16)).toBe(pinned);
    expect(await checksumOf(up, OTHER_CONVENTIONS)).toBe(await checksumOf(up));
  },
);

test("every helper has a pinned checksum, and every kind's example records that kind", async () => {
  const published = Object.getOwnPropertyNames(FluensMigration.prototype).filter((name) => name !== "constructor");
  expect(Object.keys(helpers)).toEqual(expect.arrayContaining(published));
  for (const [kind, [, up]] of Object.entries(kinds)) expect((await operationsOf(up))[0]?.kind).toBe(kind);
});
