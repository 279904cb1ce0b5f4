import assert from "node:assert/strict";
import { newDatabase, query } from "../database";

/** How a table differs from the usual `posts`. */
export interface Shape {
  readonly name: string;
  readonly key: string;
  /** More columns, each with the expression of `i` that fills it. */
  readonly columns: readonly (readonly [definition: string, value: string])[];
}

export const INTEGER_KEY: Shape = { name: "Integer key", key: "id", columns: [] };

export const INDEXES_SQL: string = ["author_id", "total", "created_at"]
  .map((column) => `CREATE INDEX by_${column} ON posts (${column});`)
  .join("");

function tableSql(rows: number, { columns }: Shape, id: string, createdAt: string, numbers: string): string {
  const more = (part: 0 | 1): string => columns.map((column) => `, ${column[part]}`).join("");
  return `CREATE TABLE posts (id ${id}, author_id integer NOT NULL, total integer NOT NULL,
      views integer NOT NULL, title text NOT NULL, created_at timestamptz NOT NULL${more(0)});
    WITH RECURSIVE numbers (i) AS (${numbers.replace("$rows", String(rows))})
    INSERT INTO posts SELECT i, CAST(i AS bigint) * 7919 % 50000, i % 10000, 0, 'Post No. ' || i, ${createdAt}${more(1)}
      FROM numbers;
    ${INDEXES_SQL}`;
}

/** Builds the table once, with a key and three more indexes, and resolves to a function that gives a fresh copy. */
export async function buildTemplate(
  serverUrl: string,
  rows: number,
  shape: Shape = INTEGER_KEY,
): Promise<() => Promise<string>> {
  const template = `bench_posts_${rows}`;
  const url = await newDatabase(serverUrl, template);
  if (url.startsWith("sqlite:")) {
    const numbers = "SELECT 1 UNION ALL SELECT i + 1 FROM numbers WHERE i < $rows";
    await query(url, tableSql(rows, shape, "integer PRIMARY KEY", "datetime(1600000000 + i, 'unixepoch')", numbers));
  } else {
    const numbers = "SELECT generate_series(1, $rows)";
    await query(url, tableSql(rows, shape, "integer NOT NULL", "to_timestamp(1600000000 + i)", numbers));
    await query(url, `ALTER TABLE posts ADD PRIMARY KEY (${shape.key})`);
    await query(url, "VACUUM (FREEZE, ANALYZE) posts");
  }
  return () => newDatabase(serverUrl, "bench_copy", template);
}

export async function assertRows(url: string, condition: string, count: number): Promise<void> {
  const found = await query(url, `SELECT CAST(count(*) AS integer) AS count FROM posts WHERE ${condition}`);
  assert.deepEqual(found, [{ count }], condition);
}
