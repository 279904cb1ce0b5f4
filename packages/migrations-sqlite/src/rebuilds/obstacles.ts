import { messageOf, type Session, type TableOperation, type Tracked } from "@fluens/migrations/provider";
import { isNamed } from "../introspection/exists";
import { storedObjects } from "../introspection/objects";
import { identifier, objectName, sameName, storedName } from "../quoting";
import { findColumn } from "../text/constraints";
import { parseTable } from "../text/create-table";
import { comparesAlike } from "./affinity";
import { reshaped, shapeOf, type SessionOver, type Shape } from "./shape";

function keyObstacles({ key }: Tracked, reshape: readonly TableOperation[], shapes: readonly Shape[]): string[] {
  return key.flatMap(({ name }) => {
    const [from, to] = shapes.map(({ table }) => findColumn(parseTable(table.sql), name));
    const converted = reshape.some(
      (step) => step.kind === "alterColumn" && sameName(step.column, name) && step.change.using,
    );
    if (from === undefined || to === undefined || (!converted && comparesAlike(from, to))) return [];
    return [
      `The key column "${name}" would get other values, or compare them differently, and the rows are matched by it.`,
    ];
  });
}

async function nullKeys(session: Session, { table, key }: Tracked): Promise<string[]> {
  const found: string[] = [];
  for (const { name } of key.filter(({ nullable }) => nullable)) {
    const rows = await session.query(`SELECT 1 FROM ${objectName(table)} WHERE ${identifier(name)} IS NULL LIMIT 1`);
    if (rows.length > 0) found.push(`The key column "${name}" holds NULL. Give those rows a key.`);
  }
  return found;
}

async function takenNames(session: Session, before: Shape, after: Shape): Promise<string[]> {
  const added = after.indexes.filter(({ name }) => !before.indexes.some((index) => sameName(index.name, name)));
  if (added.length === 0) return [];
  const named = added.map(({ name }) => isNamed("name", name)).join(" OR ");
  const taken = await storedObjects(session, `type <> 'trigger' AND (${named})`);
  return taken.map(({ type, name }) => `The ${type} ${name} has the name of a new index.`);
}

export async function obstacles(
  session: Session,
  sessionOver: SessionOver,
  tracked: Tracked,
  reshape: readonly TableOperation[],
): Promise<string[]> {
  const name = storedName(tracked.table);
  const [listed] = await session.query(
    `SELECT type FROM pragma_table_list WHERE schema = 'main' AND ${isNamed("name", name)}`,
  );
  if (listed?.type !== "table") return [`${name} is a virtual table, or belongs to one.`];
  const before = await shapeOf(session, tracked);
  const after = await reshaped(session, sessionOver, tracked, reshape).catch((error: unknown) => messageOf(error));
  if (typeof after === "string") return [after];
  return [
    ...keyObstacles(tracked, reshape, [before, after]),
    ...(await nullKeys(session, tracked)),
    ...(await takenNames(session, before, after)),
  ];
}
