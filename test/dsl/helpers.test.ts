import { checksum } from "../../packages/migrations/src/operations/checksum";
import type { Operation } from "../../packages/migrations/src/operations/operation";
import { mintSeq } from "../../packages/migrations/src/tables/mint-seq";
import { messagingShapes } from "../../packages/migrations/src/tables/shapes";
import { call, recorded, text, type Up } from "./recording";

const flat = (operations: readonly Operation[]): Operation[] =>
  operations.flatMap((operation) => ("operations" in operation ? flat(operation.operations) : operation));

/** Each table and index on one line. */
async function outline(up: Up) {
  return flat(await recorded(up)).flatMap((operation) => {
    if (operation.kind === "createTable") {
      const columns = operation.columns.map(({ name, type, nullable, default: value }) => {
        const kind = type.kind === "custom" ? type.sql : type.kind.replace("dateTimeOffset", "time");
        const size = "length" in type ? `(${type.length})` : "";
        return `${name} ${kind}${size}${nullable ? "?" : ""}${typeof value === "number" ? `=${value}` : ""}`;
      });
      const keys = operation.constraints.map((key) => ("columns" in key ? key.columns.join("+") : key.name));
      return `${operation.table.schema}.${operation.table.name} [${keys.join()}]: ${columns.join(", ")}`;
    }
    if (operation.kind !== "createIndex") return [];
    const { name, keys, unique, filter } = operation.index;
    const columns = keys.map(({ on, descending }) => `${on as string}${descending ? " desc" : ""}`).join(", ");
    return `${unique ? "unique " : ""}${name} (${columns})${filter ? ` where ${filter.parts[0] as string}` : ""}`;
  });
}

const routing = "message_type string(500), envelope binary, partition_key string(200)?, priority int32=0";
const retry = "attempts int32=0, last_error string?";

test("the messaging tables have their published shapes", async () => {
  expect(
    await outline((m) => {
      m.createMessagingTables("s");
      m.createIngressOutboxTable();
    }),
  ).toEqual([
    `s.outbox [id]: id guid, ${routing}, mint_seq int64=0, created_at time, available_at time?, expires_at time, expired_at time?, sent_at time?, ${retry}`,
    "ix_outbox_pending (sent_at, priority desc, mint_seq) where sent_at IS NULL",
    `s.outbox_delivery [id]: id guid, outbox_id guid, destination_app string(200), created_at time, expires_at time, delivered_at time?, expired_at time?, next_retry_at time?, ${retry}`,
    "unique ix_outbox_delivery_outbox_dest (outbox_id, destination_app)",
    "ix_outbox_delivery_destination_app (destination_app)",
    "ix_delivery_pending (expires_at, destination_app) where delivered_at IS NULL AND expired_at IS NULL",
    `s.inbox [message_id+handler_type]: message_id guid, handler_type string(400), ${routing}, mint_seq int64=0, received_at time, processed_at time?, next_retry_at time?, ${retry}`,
    "ix_inbox_pending (handler_type, partition_key, priority desc, mint_seq) where processed_at IS NULL",
    `shared.dead_letters [id]: id guid, message_id guid, ${routing}, module_name string(100), original_schema string(100), handler_type string(400)?, failure_code string(100)?, exception_type string(500)?, error string?, attempt_history jsonb?, failed_at time, replayed_at time?`,
    "ix_dead_letters_module_failed_at (module_name, failed_at desc)",
    "ix_dead_letters_module_replayed_at (module_name, replayed_at)",
    `shared.ingress_outbox [message_id]: message_id guid, ${routing}, source_app string(200)?, received_at time, processed_at time?`,
    "ix_ingress_pending (received_at) where processed_at IS NULL",
  ]);
});

test("a saga's table has the base columns, then its own, and three indexes", async () => {
  const up: Up = (m) => m.createSagaTable("ship", "s").withColumn("order_id").asGuid();
  expect(await outline(up)).toEqual([
    "s.ship [id]: id guid, created_at time, completed_at time?, version bigint, order_id guid",
    "ix_ship_active (created_at desc) where completed_at IS NULL",
    "ix_ship_created_at (created_at desc)",
    "ix_ship_completed_at (completed_at)",
  ]);
  const [schema, table, helper] = await recorded(up);
  expect([schema, helper]).toMatchObject([{ schema: "s" }, { name: "createSagaTable", arguments: ["ship", "s"] }]);
  expect(table?.kind === "createTable" && table.columns.filter((column) => !column.helper)).toMatchObject([
    { name: "order_id" },
  ]);
});

test("column helpers tag their columns, on new and on altered tables", async () => {
  const up: Up = (m) => m.create.table("t").inSchema("s").withAuditableAndDeletableColumns().withVersionColumn();
  expect(await outline(up)).toEqual([
    "s.t []: created_at time, created_by string(200)?, updated_at time?, updated_by string(200)?, deleted_at time?, version int64=0",
  ]);
  const audit = { helper: "withAuditableColumns" };
  expect(await recorded((m) => m.alter.table("t").withAuditableColumns().withDeletableColumn())).toMatchObject([
    { column: { ...audit, default: text({ system: "currentDateTimeOffset" }) } },
    { column: audit },
    { column: audit },
    { column: audit },
    { column: { name: "deleted_at", helper: "withDeletableColumn" } },
  ]);
});

const CALLS: [helper: string, given: string[], filledIn: unknown[], drops: string[]][] = [
  ["MessagingTables", ["s"], ["s", "shared"], ["inbox", "outbox_delivery", "outbox"]],
  ["OutboxTable", ["s"], ["s"], ["outbox"]],
  ["OutboxDeliveryTable", ["s"], ["s"], ["outbox_delivery"]],
  ["InboxTable", ["s"], ["s"], ["inbox"]],
  ["IngressOutboxTable", [], ["shared"], ["ingress_outbox"]],
  ["DeadLettersTable", [], ["shared"], ["dead_letters"]],
  ["HiLoSequence", ["q", "s"], ["q", "s", 10], ["q"]],
];

test.each(CALLS)("create%s and its delete are one operation each", async (helper, given, filledIn, drops) => {
  const [created, deleted, ...others] = await recorded((m) => {
    call(m, `create${helper}`, ...given);
    call(m, `delete${helper}`, ...given);
  });
  expect(others).toEqual([]);
  expect(created).toMatchObject({ kind: "helper", name: `create${helper}`, arguments: filledIn });
  expect(flat([created!])[0]).toMatchObject({ kind: "createSchema" });
  const operations = drops.map((name) =>
    name === "q" ? { sequence: { name } } : { kind: "dropTable", table: { name } },
  );
  expect(deleted).toMatchObject({ name: `delete${helper}`, arguments: filledIn, operations });
});

test("a HiLo sequence starts at 1 and steps by its block", async () => {
  expect(flat(await recorded((m) => m.createHiLoSequence("q", "s", 50)))[1]).toEqual({
    kind: "createSequence",
    sequence: { schema: "s", name: "q" },
    options: { startWith: 1, incrementBy: 50 },
  });
});

test("dead_letters is made only where it is missing, and no reversal drops it", async () => {
  const [module, direct] = await recorded((m) => {
    m.createMessagingTables("s", "common");
    m.createDeadLettersTable("common");
  });
  const guard = expect.objectContaining({ exists: false, target: { schema: "common", table: "dead_letters" } });
  const operations = expect.arrayContaining([guard]);
  const reversal = ["inbox", "outbox_delivery", "outbox"].map((name) => ({ kind: "dropTable", table: { name } }));
  expect([module, direct]).toMatchObject([
    { operations, reversal },
    { operations, reversal: [] },
  ]);
});

test("addMintSeqColumns builds each new index before it drops the old one", async () => {
  const upgrade = (table: string) => {
    const index = `ix_${table}_pending`;
    const operations = [
      { kind: "addColumn", column: { name: "mint_seq", default: 0 } },
      { kind: "createIndex", index: { name: `${index}_new` } },
      { exists: true, target: { index }, operations: [{ kind: "dropIndex", name: index }] },
      { kind: "renameIndex", name: `${index}_new`, to: index },
    ];
    return { exists: false, target: { schema: "s", table, column: "mint_seq" }, operations };
  };
  expect(await recorded((m) => m.addMintSeqColumns("s"))).toMatchObject([
    { operations: [upgrade("outbox"), upgrade("inbox")] },
  ]);
});

test("addDeadLetterModuleNameColumn fills the column from the map, or else from the schema", async () => {
  const original = { identifier: "original_schema" };
  const [mapped] = flat(await recorded((m) => m.addDeadLetterModuleNameColumn(new Map([["a", "it's"]]))));
  expect(mapped).toEqual({
    kind: "addColumn",
    table: { schema: "shared", name: "dead_letters" },
    column: { name: "module_name", type: { kind: "string", length: 100 } },
    existingRows: text(
      "CASE ",
      original,
      " WHEN ",
      { value: "a" },
      " THEN ",
      { value: "it's" },
      " ELSE ",
      original,
      " END",
    ),
  });
  const [unmapped] = await recorded((m) => m.addDeadLetterModuleNameColumn({}));
  expect(unmapped).toMatchObject({
    operations: [
      {
        exists: false,
        target: { column: "module_name" },
        operations: [
          { existingRows: text(original) },
          { exists: false, target: { index: "ix_dead_letters_module_failed_at" } },
          { exists: false, target: { index: "ix_dead_letters_module_replayed_at" } },
        ],
      },
    ],
  });
});

test("a migration that calls the helpers keeps its checksum, in every release and on every provider", async () => {
  const up: Up = (m) => {
    for (const [helper, given] of CALLS) for (const verb of ["create", "delete"]) call(m, verb + helper, ...given);
    m.create.table("a").withAuditableColumns().withDeletableColumn().withVersionColumn();
    m.create.table("b").withAuditableAndDeletableColumns();
    m.createSagaTable("ship", "s").withColumn("order_id").asGuid();
    m.deleteSagaTable("ship", "s");
    m.addMintSeqColumns("s");
    m.addDeadLetterModuleNameColumn({ b: "billing", a: "accounts" });
  };
  const published = "7c3b5b98d0c32042974a159ca510038fe9b305d227fad76071015d1b756f1741";
  const other = { provider: "sqlserver", jsonColumnType: "nvarchar(max)", sagaVersionColumnType: "int" };
  expect([checksum(await recorded(up)), checksum(await recorded(up, other))]).toEqual([published, published]);
});

test("verification expects the helpers' own columns, and names the calls that mend a table", async () => {
  const shapes = messagingShapes(["s", "s"], "common");
  const created = flat(
    await recorded((m) => {
      m.createMessagingTables("s", "common");
      m.createIngressOutboxTable("common");
    }),
  ).filter((operation) => operation.kind === "createTable");
  expect(shapes).toMatchObject(created.map(({ table, columns }) => ({ table, columns: columns.map((c) => c.name) })));
  const mint = { revision: "0.7.7", column: "mint_seq", call: 'this.addMintSeqColumns("s")' };
  const module = {
    revision: "0.8.5",
    column: "module_name",
    call: 'this.addDeadLetterModuleNameColumn({ "s": "s" }, "common")',
  };
  expect(shapes.map(({ createCall, optional, upgrades }) => [createCall, optional, upgrades])).toEqual([
    ['this.createOutboxTable("s")', false, [mint]],
    ['this.createOutboxDeliveryTable("s")', false, []],
    ['this.createInboxTable("s")', false, [mint]],
    ['this.createDeadLettersTable("common")', false, [module]],
    ['this.createIngressOutboxTable("common")', true, []],
  ]);
});

test("mintSeq is the time in a version 7 UUID, and refuses any other id", () => {
  expect(mintSeq("017F22E2-79B0-7CC3-98C4-DC0C0C07398F")).toBe(Date.UTC(2022, 1, 22, 19, 22, 22));
  expect(mintSeq("ffffffff-ffff-7fff-bfff-ffffffffffff")).toBe(2 ** 48 - 1);
  expect(() => mintSeq("919108f7-52d1-4320-9bac-f847db4148a8")).toThrow("version 7");
});
