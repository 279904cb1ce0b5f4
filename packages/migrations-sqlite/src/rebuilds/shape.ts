import type { Session, TableOperation, Tracked } from "@fluens/migrations/provider";
import { openDatabase } from "../connection/driver";
import { sharedSource, type ConnectionSource } from "../connection/sources";
import { openTable, withoutQualifier } from "../ddl/rebuild";
import { statements } from "../ddl/statements";
import { isNamed } from "../introspection/exists";
import { referencesTo, storedIndexes, storedObjects, type StoredObject } from "../introspection/objects";
import { identifier, storedName } from "../quoting";
import { constraintsOf, removeConstraint } from "../text/constraints";
import { renamedIndexSql } from "../text/create-index";
import { parseTable, tableSql } from "../text/create-table";
import { isGroup, terms, textOf } from "../text/tokens";

/** A table and its indexes, as sqlite_master holds them. */
export interface Shape {
  readonly table: StoredObject;
  readonly indexes: readonly StoredObject[];
}

/** Opens a session on a scratch database. */
export type SessionOver = (source: ConnectionSource) => Session;

export async function shapeOf(session: Session, { table }: Pick<Tracked, "table">): Promise<Shape> {
  const { type, name, sql } = await openTable(session, table);
  return { table: { type, name, sql }, indexes: await storedIndexes(session, name) };
}

/** The same trees under other names, with no foreign key that could cascade or block. */
export function detached({ table, indexes }: Shape, name: string): Shape {
  const text = parseTable(table.sql);
  for (const constraint of constraintsOf(text))
    if (constraint.kind === "foreignKey") removeConstraint(text, constraint);
  return {
    table: { ...table, name, sql: withoutQualifier(tableSql(name, text), table.name) },
    indexes: indexes.map((index, place) => {
      const tokens = terms(renamedIndexSql(index.sql, `${name}_${place}`));
      const moved = textOf(tokens.with(tokens.findIndex(isGroup) - 1, { lead: " ", text: identifier(name) }));
      return { ...index, name: `${name}_${place}`, sql: withoutQualifier(moved, table.name) };
    }),
  };
}

/** What else has a say in the reshape. Any view or trigger may object to a dropped column. */
async function surroundings(session: Session, name: string, reshape: readonly TableOperation[]): Promise<string[]> {
  const parents = reshape.flatMap((step) =>
    step.kind === "addConstraint" && step.constraint.kind === "foreignKey"
      ? [storedName(step.constraint.referencedTable)]
      : [],
  );
  const related = [name, ...parents, ...(await referencesTo(session, name)).map(({ child }) => child)];
  const wanted = reshape.some(({ kind }) => kind === "dropColumn")
    ? "1 = 1"
    : `type <> 'trigger' AND (${related.map((each) => isNamed("tbl_name", each)).join(" OR ")})`;
  const objects = await storedObjects(
    session,
    `name NOT GLOB 'sqlite_*' AND name NOT GLOB 'fluens_*' AND NOT (type IN ('table', 'index') AND ${isNamed("tbl_name", name)})
    AND name NOT IN (SELECT name FROM pragma_table_list WHERE type = 'shadow') AND ${wanted}`,
  );
  return objects.map(({ sql }) => sql);
}

/** Alters an empty copy in memory, so that the result is, to the letter, that of the plain operations. */
export async function reshaped(
  session: Session,
  sessionOver: SessionOver,
  tracked: Pick<Tracked, "table">,
  reshape: readonly TableOperation[],
): Promise<Shape> {
  let shape = await shapeOf(session, tracked);
  if (reshape.length === 0) return shape;
  const others = await surroundings(session, shape.table.name, reshape);
  const source = sharedSource(() => openDatabase(":memory:"), true);
  const scratch = sessionOver(source);
  try {
    await scratch.keepSettings(async () => {
      await scratch.execute("PRAGMA foreign_keys = OFF");
      for (const { sql } of [shape.table, ...shape.indexes]) await scratch.execute(sql);
      // One that needs the application's own functions or modules is left out, and missed only if the reshape needs it.
      for (const sql of others) await scratch.execute(sql).catch(() => {});
      for (const step of reshape.flatMap(statements))
        await (typeof step === "string" ? scratch.execute(step) : step.run(scratch));
      shape = await shapeOf(scratch, tracked);
    });
    return shape;
  } finally {
    await source.close();
  }
}
