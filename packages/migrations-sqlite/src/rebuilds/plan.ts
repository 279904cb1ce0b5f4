import type { Session, TableOperation, Tracked } from "@fluens/migrations/provider";
import { counterSql } from "../ddl/rebuild";
import { refuseOrphans } from "../ddl/refusals";
import { referencesTo, storedTable } from "../introspection/objects";
import { sameName, textLiteral } from "../quoting";
import { constraintsOf, findColumn, primaryKeyOf } from "../text/constraints";
import { parseTable } from "../text/create-table";
import { hasWord } from "../text/tokens";
import { comparesAlike } from "./affinity";
import { own, ownSql } from "./names";
import { detached, reshaped, shapeOf, type SessionOver, type Shape } from "./shape";

/** What the shadow is to become. It is stored beside it. */
export async function readPlan(session: Session, tracked: Tracked): Promise<Shape> {
  const [row] = await session.query(`SELECT value FROM ${ownSql(tracked, "plan")} WHERE kind = 'shape'`);
  return JSON.parse(row?.value ?? "") as Shape;
}

/** Remembers the columns whose values may no longer keep a foreign key. */
export async function noteChanged(session: Session, tracked: Tracked, columns: readonly string[]): Promise<void> {
  const rows = columns.map((name) => `('changed', ${textLiteral(name)})`).join(", ");
  if (rows !== "") await session.execute(`INSERT OR IGNORE INTO ${ownSql(tracked, "plan")} VALUES ${rows}`);
}

function changedBy(step: TableOperation, before: Shape, after: Shape): readonly string[] {
  if (step.kind === "addColumn") return [step.column.name];
  if (step.kind === "addConstraint" && step.constraint.kind === "foreignKey") return step.constraint.columns;
  if (step.kind !== "alterColumn") return [];
  const [from, to] = [before, after].map(({ table }) => findColumn(parseTable(table.sql), step.column));
  const isKept = from && to && comparesAlike(from, to) && !step.change.using && step.existingRows === undefined;
  return isKept ? [] : [step.column];
}

function seedOf(step: TableOperation): number | bigint | undefined {
  if (step.kind === "addColumn") return step.column.identity?.seed;
  return step.kind === "alterColumn" ? step.change.identity?.seed : undefined;
}

/** The indexes are there from the start, since building one would keep every writer out for as long as it took. */
export async function createShadow(
  session: Session,
  sessionOver: SessionOver,
  tracked: Tracked,
  reshape: readonly TableOperation[],
): Promise<void> {
  const [before, after] = [await shapeOf(session, tracked), await reshaped(session, sessionOver, tracked, reshape)];
  const { table, indexes } = detached(after, own(tracked, "shadow"));
  for (const { sql } of [table, ...indexes]) await session.execute(sql);
  const seed = reshape.map(seedOf).findLast((each) => each !== undefined) ?? 1;
  if (hasWord(table.sql, "AUTOINCREMENT")) await session.execute(counterSql(table.name, seed));
  const plan = ownSql(tracked, "plan");
  await session.execute(`CREATE TABLE ${plan} (kind TEXT, value TEXT, PRIMARY KEY (kind, value)) WITHOUT ROWID`);
  await session.execute(`INSERT INTO ${plan} VALUES ('shape', ${textLiteral(JSON.stringify(after))})`);
  await noteChanged(
    session,
    tracked,
    reshape.flatMap((step) => changedBy(step, before, after)),
  );
}

/** A scan keeps writers out, so only the foreign keys that the rebuild may have broken are checked. */
export async function validate(session: Session, tracked: Tracked): Promise<void> {
  if ((await storedTable(session, own(tracked, "plan"))) === undefined) return;
  const changed = await session.query(`SELECT value FROM ${ownSql(tracked, "plan")} WHERE kind = 'changed'`);
  const isChanged = (name: string): boolean => changed.some(({ value }) => sameName(value ?? "", name));
  const { table } = await shapeOf(session, tracked);
  const text = parseTable(table.sql);
  if (constraintsOf(text).some(({ kind, columns }) => kind === "foreignKey" && columns.some(isChanged)))
    await refuseOrphans(session, table.name);
  for (const { child, parentColumns } of await referencesTo(session, table.name)) {
    const referenced = parentColumns.length > 0 ? parentColumns : (primaryKeyOf(text)?.columns ?? []);
    if (referenced.some(isChanged)) await refuseOrphans(session, child, table.name);
  }
}
