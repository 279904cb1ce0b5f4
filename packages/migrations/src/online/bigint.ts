import { unworkable } from "../background/keyed-table";
import { INT64, widen, type Widening } from "../operations/bigint";
import type { ForeignKeyConstraint } from "../operations/definitions";
import type { ConvertToBigint } from "../operations/long-work";
import type { TableOperation } from "../operations/operation";
import { displayName, nameKey, type ObjectName } from "../operations/values";
import type { Link } from "../partitions/link";
import { constraintOf } from "../schema/constraint-of";

interface Family {
  /** The tables that refer to others come first, and the key's own comes last. */
  readonly widenings: readonly Widening[];
  readonly foreignKeys: readonly { readonly table: ObjectName; readonly constraint: ForeignKeyConstraint }[];
}

/** The key, and every narrower column that refers to it, directly or through others. */
export async function familyOf(
  { session, dialect }: Link,
  home: string | undefined,
  key: ConvertToBigint,
): Promise<Family> {
  const id = ({ schema, name }: ObjectName): string => nameKey({ schema: schema ?? home, name });
  const { tables } = await session.catalog.schema();
  const [own] = await session.catalog.tables([key.table]);
  const type = own?.columns.find(({ name }) => name === key.column)?.type;
  if (type === undefined) throw unworkable(`There is no column ${displayName(key.table)}.${key.column} to convert.`);
  if (!/^(tiny|small|medium|big)?int(eger|[248])?$/i.test(type))
    throw unworkable(`${displayName(key.table)}.${key.column} is of type ${type}, and not an integer.`);
  const named = (table: ObjectName): boolean =>
    id(table) === id(key.table) || dialect.syntax.objectName(table) === dialect.syntax.objectName(key.table);
  const root = tables.find(({ table }) => named(table))?.table ?? key.table;
  const reached = new Map([[`${id(root)}\0${key.column}`, { table: root, column: key.column }]]);
  const foreignKeys = new Map<object, Family["foreignKeys"][number]>();
  // The map grows while it is walked.
  for (const parent of reached.values()) {
    for (const { table, constraints } of tables) {
      for (const model of constraints) {
        const constraint = constraintOf(model);
        if (constraint.kind !== "foreignKey" || id(constraint.referencedTable) !== id(parent.table)) continue;
        const column = constraint.columns[constraint.referencedColumns.indexOf(parent.column)];
        if (!column) continue;
        foreignKeys.set(model, { table, constraint });
        if (!reached.has(`${id(table)}\0${column}`)) reached.set(`${id(table)}\0${column}`, { table, column });
      }
    }
  }
  const byTable = new Map<string, { table: ObjectName; columns: string[] }>([
    [id(root), { table: key.table, columns: [] }],
  ]);
  const models = new Map(tables.map((model) => [id(model.table), model]));
  for (const { table, column } of reached.values()) {
    if (models.get(id(table))?.columns.find(({ name }) => name === column)?.type === dialect.columnType(INT64))
      continue;
    const widening = byTable.get(id(table)) ?? { table, columns: [] };
    byTable.set(id(table), widening);
    widening.columns.push(column);
  }
  return { widenings: [...byTable.values()].reverse(), foreignKeys: [...foreignKeys.values()] };
}

/** The whole conversion as plain operations, for a database whose foreign keys need the same type at both ends. */
export function plainConversion({ widenings, foreignKeys }: Family): TableOperation[] {
  return [
    ...foreignKeys.map(({ table, constraint }): TableOperation => ({
      kind: "dropConstraint",
      table,
      name: constraint.name,
      constraintKind: "foreignKey",
    })),
    ...widenings.flatMap(widen),
    ...foreignKeys.map(({ table, constraint }): TableOperation => ({ kind: "addConstraint", table, constraint })),
  ];
}
