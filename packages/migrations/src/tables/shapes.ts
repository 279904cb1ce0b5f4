import { show } from "../dsl/checks";
import { recordOperations } from "../dsl/record";
import type { ObjectName } from "../operations/values";
import { DEAD_LETTERS, INGRESS_OUTBOX, type MessagingTable, MODULE_TABLES, SHARED_SCHEMA } from "./messaging";
import { REVISIONS } from "./upgrades";

/** What verification expects of one messaging table. The calls are code to show the user. */
export interface MessagingShape {
  readonly table: ObjectName;
  /** Every column of the current shape, those that upgrades add included. */
  readonly columns: readonly string[];
  /** The table is checked only where it exists. */
  readonly optional: boolean;
  readonly createCall: string;
  readonly upgrades: { readonly revision: string; readonly column: string; readonly call: string }[];
}

function columnNames(table: MessagingTable): readonly string[] {
  const operations = recordOperations((dsl) => {
    const builder = dsl.create.table(table.name);
    // Only the names are read, so any type will do for JSON.
    table.columns((name) => builder.withColumn(name), { jsonColumnType: "json" });
  });
  return operations.flatMap((created) =>
    created.kind === "createTable" ? created.columns.map(({ name }) => name) : [],
  );
}

/** The tables that an application with these module schemas must have. */
export function messagingShapes(schemas: readonly string[], sharedSchema: string = SHARED_SCHEMA): MessagingShape[] {
  const modules = [...new Set(schemas)];
  const shape = (table: MessagingTable, schema: string, defaultSchema?: string): MessagingShape => ({
    table: { schema, name: table.name },
    columns: columnNames(table),
    optional: table === INGRESS_OUTBOX,
    createCall: `this.create${table.helper}(${schema === defaultSchema ? "" : show(schema)})`,
    upgrades: REVISIONS.filter(({ tables }) => tables.includes(table)).map((upgrade) => ({
      revision: upgrade.revision,
      column: upgrade.column,
      call: `this.${upgrade.helper}(${upgrade.arguments(schema, modules)})`,
    })),
  });
  return [
    ...modules.flatMap((schema) => MODULE_TABLES.map((table) => shape(table, schema))),
    ...[DEAD_LETTERS, INGRESS_OUTBOX].map((table) => shape(table, sharedSchema, SHARED_SCHEMA)),
  ];
}
