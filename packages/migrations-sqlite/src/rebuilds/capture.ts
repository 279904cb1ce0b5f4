import type { Session, Tracked } from "@fluens/migrations/provider";
import { openTable } from "../ddl/rebuild";
import { isNamed } from "../introspection/exists";
import { storedIndexes, storedObjects } from "../introspection/objects";
import { identifier, objectName, storedName, textLiteral } from "../quoting";
import { hiddenRowid } from "../text/constraints";
import { parseIndex } from "../text/create-index";
import { keyNames, own, ownSql } from "./names";

const TRIGGERS = ["before_insert", "after_insert", "before_update", "after_update", "before_delete"] as const;

/** For each unique index, SQL that holds for the rows with which NEW collides, and finds them by that index. */
async function collisions(session: Session, tracked: Tracked): Promise<string[]> {
  const { name, text } = await openTable(session, tracked.table);
  const columns = await session.query(`SELECT * FROM pragma_table_xinfo(${textLiteral(name)})`);
  const written = new Map(
    columns.map((column) => {
      const value = `NEW.${identifier(column.name ?? "")}`;
      // REPLACE puts the default in the place of a NULL that is not allowed, after the trigger has run.
      const fallsBack = column.notnull === "1" && column.dflt_value !== null && !/^["`[]/.test(column.dflt_value ?? "");
      return [column.name ?? "", fallsBack ? `coalesce(${value}, ${column.dflt_value}\n)` : value];
    }),
  );
  const newRow = `(SELECT ${[...written].map(([column, value]) => `${value} AS ${identifier(column)}`).join(", ")})`;
  const stored = await storedIndexes(session, name);
  const rowid = hiddenRowid(text);
  const found = rowid === undefined ? [] : [`${rowid} = NEW.${rowid}`];
  for (const index of await session.query(`SELECT name FROM pragma_index_list(${textLiteral(name)}) WHERE "unique"`)) {
    const { keys, filter } = parseIndex(stored.find((each) => each.name === index.name)?.sql ?? "");
    const parts = await session.query(`SELECT * FROM pragma_index_xinfo(${textLiteral(index.name ?? "")}) WHERE key`);
    const tests = parts.map((part, place) => {
      const key = part.name === null ? `(${keys[place]})` : identifier(part.name ?? "");
      // NEW computes a generated column only from the columns that a trigger names, so those take the whole row too.
      const isPlain = columns.some((column) => column.name === part.name && column.hidden === "0");
      const value = isPlain ? written.get(part.name ?? "") : `(SELECT ${key} FROM ${newRow})`;
      return `${key} = ${value} COLLATE ${identifier(part.coll ?? "")}`;
    });
    found.push([...tests, ...(filter === undefined ? [] : [`(${filter})`])].join(" AND "));
  }
  return found;
}

/**
 * The rows that REPLACE displaces fire no delete trigger, so whatever a write collides with is queued before it.
 * A statement's OR clause overrides those in its triggers, but leaves ON CONFLICT DO NOTHING alone.
 */
export async function createTriggersSql(session: Session, tracked: Tracked): Promise<string[]> {
  const table = objectName(tracked.table);
  const key = keyNames(tracked);
  // A key that holds NULL must not fail the application's write. It is an obstacle to the swap instead.
  const enqueue = (values: readonly string[], from = "", test = "1 = 1"): string =>
    `INSERT INTO ${ownSql(tracked, "queue")} SELECT ${values.join(", ")} ${from}
    WHERE ${[test, ...values.map((value) => `${value} IS NOT NULL`)].join(" AND ")} ON CONFLICT DO NOTHING;`;
  const keyOf = (row: string): string => enqueue(key.map((name) => `${row}.${name}`));
  const displaced = (await collisions(session, tracked)).map((test) => enqueue(key, `FROM ${table}`, test));
  const bodies: Record<(typeof TRIGGERS)[number], string[]> = {
    before_insert: displaced,
    after_insert: [keyOf("NEW")],
    before_update: [keyOf("OLD"), ...displaced],
    after_update: [keyOf("NEW")],
    before_delete: [keyOf("OLD")],
  };
  return TRIGGERS.filter((part) => bodies[part].length > 0).map(
    (part) => `CREATE TRIGGER IF NOT EXISTS ${ownSql(tracked, part)} ${part.replace("_", " ").toUpperCase()} ON ${table}
  WHEN NOT EXISTS (SELECT 1 FROM ${ownSql(tracked, "muted")})
  BEGIN ${bodies[part].join("\n  ")} END`,
  );
}

export function dropTriggersSql(tracked: Tracked): string[] {
  return TRIGGERS.map((part) => `DROP TRIGGER IF EXISTS ${ownSql(tracked, part)}`);
}

/** Triggers go with a table that is renamed. The one before an insert is made only where rows can collide. */
export async function isCapturing(session: Session, tracked: Tracked): Promise<boolean> {
  const found = await storedObjects(session, `type = 'trigger' AND ${isNamed("tbl_name", storedName(tracked.table))}`);
  return TRIGGERS.every((part) => part === "before_insert" || found.some(({ name }) => name === own(tracked, part)));
}
