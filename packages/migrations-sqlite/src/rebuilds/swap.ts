import type { Session, Tracked } from "@fluens/migrations/provider";
import type { Database } from "better-sqlite3";
import { refusal } from "../ddl/refusals";
import { isNamed } from "../introspection/exists";
import { storedTable } from "../introspection/objects";
import { textLiteral } from "../quoting";
import { hasWord } from "../text/tokens";
import { own } from "./names";
import { readPlan } from "./plan";
import { detached, shapeOf, type Shape } from "./shape";

// ALTER TABLE can neither rename an index nor add or remove a foreign key, and each would otherwise cost a pass over
// the rows with every writer waiting. None of them changes a stored row, and for such changes SQLite documents editing
// sqlite_master: https://sqlite.org/lang_altertable.html#otheralter. So the two tables trade names and texts there.

/** Lends the session's connection, with nothing else running on it. */
export type WithDatabase = (use: (database: Database) => void) => Promise<void>;

/** A row of sqlite_master for a table or an index. */
interface Tree {
  readonly place: number | null;
  readonly type: string;
  readonly name: string;
  readonly tbl_name: string;
  readonly rootpage: number;
  readonly sql: string | null;
}

const TREES = "FROM sqlite_master WHERE type IN ('table', 'index') AND tbl_name = ? COLLATE NOCASE";

function treesOf(database: Database, { table }: Shape): Tree[] {
  return database
    .prepare<[string], Tree>(`SELECT rowid AS place, * ${TREES} ORDER BY rowid`)
    .safeIntegers(false)
    .all(table.name);
}

/** The trees of the shape `from`, under the names and texts of `to`, which lays its rows out in the same way. */
function relabelled(trees: readonly Tree[], from: Shape, to: Shape): Tree[] {
  const [known, labels] = [
    [from.table, ...from.indexes],
    [to.table, ...to.indexes],
  ];
  const written = trees.filter(({ sql }) => sql !== null);
  if (written.length !== known.length || !written.every((tree) => known.some(({ sql }) => sql === tree.sql)))
    throw refusal(`${from.table.name} or its indexes have been altered. Abort the rebuild, and then retry it.`);
  return trees.map((tree) => {
    // A key's own index has no text, and is named after its table and its place among the keys.
    const automatic = { name: `sqlite_autoindex_${to.table.name}_${tree.name.split("_").at(-1)}`, sql: null };
    const { name, sql } = labels[known.findIndex((each) => each.name === tree.name)] ?? automatic;
    return { ...tree, name, sql, tbl_name: to.table.name, place: null };
  });
}

/** The driver forbids this outside its unsafe mode, which is left as the application had it. */
export function withWritableSchema(database: Database, edit: () => void): void {
  database.exec("PRAGMA writable_schema = ON");
  const wasSafe = Number(database.pragma("writable_schema", { simple: true })) === 0;
  database.unsafeMode(true);
  try {
    database.exec("PRAGMA writable_schema = ON");
    edit();
  } finally {
    database.exec("PRAGMA writable_schema = RESET");
    database.unsafeMode(!wasSafe);
  }
  // Ordinary DDL parses the edited schema, which fails the transaction if it is unsound. It also makes other
  // connections read the schema again after a commit, and this one after a rollback.
  database.exec("CREATE VIEW fluens_edited AS SELECT 1; DROP VIEW fluens_edited");
}

function moveStatistics(database: Database, trees: readonly Tree[], to: readonly Tree[]): void {
  const tables = database
    .prepare<[], string>("SELECT name FROM sqlite_master WHERE name GLOB 'sqlite_stat[14]'")
    .pluck()
    .all();
  const [from, table] = [trees[0]?.tbl_name, to[0]?.tbl_name];
  for (const statistics of tables) {
    database.prepare(`DELETE FROM ${statistics} WHERE tbl = ? COLLATE NOCASE`).run(table);
    const rename = database.prepare(`UPDATE ${statistics} SET idx = ? WHERE tbl = ? AND idx = ?`);
    trees.forEach(({ name }, place) => rename.run(to[place]?.name, from, name));
    database.prepare(`UPDATE ${statistics} SET tbl = ? WHERE tbl = ?`).run(table, from);
  }
}

function trade(database: Database, tracked: Tracked, before: Shape, after: Shape): void {
  const shadow = detached(after, own(tracked, "shadow"));
  const [oldTrees, newTrees] = [treesOf(database, before), treesOf(database, shadow)];
  const retired = relabelled(oldTrees, before, detached(before, own(tracked, "old")));
  // SQLite reads the rows in order, and the table must still come before its triggers.
  const promoted = relabelled(newTrees, shadow, after).map((tree) => ({
    ...tree,
    place: oldTrees.find(({ name }) => name === tree.name)?.place ?? null,
  }));
  moveStatistics(database, newTrees, promoted);
  withWritableSchema(database, () => {
    const remove = database.prepare(`DELETE ${TREES}`);
    const insert = database.prepare(`INSERT INTO sqlite_master (rowid, type, name, tbl_name, rootpage, sql)
      VALUES (:place, :type, :name, :tbl_name, :rootpage, :sql)`);
    for (const { table } of [before, shadow]) remove.run(table.name);
    const trees = [...promoted, ...retired];
    for (const tree of trees.toSorted((a, b) => Number(a.place === null) - Number(b.place === null))) insert.run(tree);
  });
}

/** The numbering goes on from the greatest number that either table has given. */
async function moveCounter(session: Session, tracked: Tracked, { table }: Shape): Promise<void> {
  if ((await storedTable(session, "sqlite_sequence")) === undefined) return;
  const [shadow, isTable] = [isNamed("name", own(tracked, "shadow")), isNamed("name", table.name)];
  await session.execute(
    `UPDATE sqlite_sequence SET seq = (SELECT max(seq) FROM sqlite_sequence WHERE ${shadow} OR ${isTable}) WHERE ${shadow}`,
  );
  await session.execute(`DELETE FROM sqlite_sequence WHERE ${isTable}`);
  if (hasWord(table.sql, "AUTOINCREMENT"))
    await session.execute(`UPDATE sqlite_sequence SET name = ${textLiteral(table.name)} WHERE ${shadow}`);
}

/** Triggers, views and other tables' foreign keys know the table by its name, and so are not touched. */
export async function swap(session: Session, withDatabase: WithDatabase, tracked: Tracked): Promise<void> {
  const [before, after] = [await shapeOf(session, tracked), await readPlan(session, tracked)];
  await moveCounter(session, tracked, after);
  await withDatabase((database) => trade(database, tracked, before, after));
}
