import path from "node:path";
import { CENTS_ARE_RIGHT, SLUG_IS_RIGHT } from "../backfills/contenders";
import { assertRows, buildTemplate, INDEXES_SQL, INTEGER_KEY, type Shape } from "../backfills/table";
import { query } from "../database";
import { FLUENS_COMMAND, profileProcess } from "../measure";
import { printTable, type Target } from "../report";
import type { SuiteContext } from "../suite";

const WIDE_KINDS = [
  ["integer", "i"],
  ["text", "'value ' || i % 1000"],
  ["timestamptz", "to_timestamp(i)"],
  ["numeric", "i / 7.0"],
  ["jsonb", "jsonb_build_object('n', i)"],
] as const;

const UUID_KEY: Shape = { name: "UUID key", key: "token", columns: [["token uuid NOT NULL", "md5(i::text)::uuid"]] };
const COMPOSITE_KEY: Shape = { name: "Composite key", key: "author_id, id", columns: [] };
const WIDE: Shape = {
  name: "106 columns",
  key: "id",
  columns: Array.from({ length: 20 }, (_, set) =>
    WIDE_KINDS.map(([type, value]) => [`${type}_${set} ${type}`, value] as const),
  ).flat(),
};

/** Fluens's migrations, what they must leave in every row, and one blocking statement that leaves the same. */
interface Work {
  readonly name: string;
  readonly migrations: string;
  readonly isRight: string;
  readonly blocking: string;
}

const WORK: readonly Work[] = [
  {
    name: "Expression",
    migrations: "../backfills/migrations/expression",
    isRight: CENTS_ARE_RIGHT,
    blocking: "ALTER TABLE posts ADD cents bigint; UPDATE posts SET cents = total * 100",
  },
  {
    name: "Function",
    migrations: "../backfills/migrations/function",
    isRight: SLUG_IS_RIGHT,
    blocking:
      "ALTER TABLE posts ADD slug text; UPDATE posts SET slug = lower(replace(replace(title, '.', ''), ' ', '-'))",
  },
  {
    name: "Rebuild",
    migrations: "migrations",
    isRight: "views = 7",
    blocking: "ALTER TABLE posts ALTER views TYPE bigint USING views + 7",
  },
];

/** SQLite cannot alter a column, so the table is copied as its manual advises. */
const SQLITE_REBUILD = `BEGIN;
  CREATE TABLE copy (id integer PRIMARY KEY, author_id integer NOT NULL, total integer NOT NULL,
    views bigint NOT NULL, title text NOT NULL, created_at timestamptz NOT NULL);
  INSERT INTO copy SELECT id, author_id, total, views + 7, title, created_at FROM posts;
  DROP TABLE posts; ALTER TABLE copy RENAME TO posts; ${INDEXES_SQL} COMMIT`;

interface Figures {
  readonly ms: number;
  readonly mb: number;
  readonly blockingMs: number;
}

async function measure(work: Work, clone: () => Promise<string>, rows: number): Promise<Figures> {
  const url = await clone();
  const dir = path.join(__dirname, work.migrations);
  const profile = await profileProcess([...FLUENS_COMMAND, "up", "--wait", "--url", url, "--dir", dir], __dirname);
  await assertRows(url, work.isRight, rows);
  await clone();
  const start = performance.now();
  await query(url, url.startsWith("sqlite:") && work.name === "Rebuild" ? SQLITE_REBUILD : work.blocking);
  const blockingMs = performance.now() - start;
  await assertRows(url, work.isRight, rows);
  return { ...profile, blockingMs };
}

async function measureTables(
  tables: readonly { serverUrl: string; shape: Shape; rows: number }[],
): Promise<Figures[][]> {
  const results: Figures[][] = [];
  const lines: string[][] = [];
  for (const { serverUrl, shape, rows } of tables) {
    const clone = await buildTemplate(serverUrl, rows, shape);
    const figures: Figures[] = [];
    for (const work of WORK) figures.push(await measure(work, clone, rows));
    results.push(figures);
    const seconds = (ms: number): string => (ms / 1000).toFixed(1);
    lines.push([
      shape.name,
      String(rows),
      ...figures.map(({ ms, blockingMs }) => `${seconds(ms)} (${seconds(blockingMs)})`),
    ]);
  }
  printTable(["s (blocking)", "Rows", ...WORK.map(({ name }) => name)], lines);
  return results;
}

function memoryTarget(results: readonly Figures[][]): Target {
  const measured = Math.max(...results.flat().map(({ mb }) => mb));
  return { title: "A worker's peak memory", measured, bound: "at most", goal: 200, unit: " MB" };
}

/** Long work through the command, once on each kind of table, beside a statement that blocks the table throughout. */
export async function shapesSuite({ serverUrl, dir, scale }: SuiteContext): Promise<Target[]> {
  const rows = Math.ceil(100_000 * scale) * 10;
  const results = await measureTables([
    { serverUrl, shape: UUID_KEY, rows },
    { serverUrl, shape: COMPOSITE_KEY, rows },
    { serverUrl, shape: WIDE, rows: rows / 5 },
    { serverUrl: `sqlite:${dir}`, shape: { ...INTEGER_KEY, name: "SQLite" }, rows },
  ]);
  return [memoryTarget(results)];
}

/** The same on a million rows and on ten million. */
export async function growthSuite({ serverUrl, scale }: SuiteContext): Promise<Target[]> {
  const rows = Math.ceil(1_000_000 * scale);
  const results = await measureTables([rows, rows * 10].map((size) => ({ serverUrl, shape: INTEGER_KEY, rows: size })));
  const [usual, large] = results;
  return [
    ...WORK.map(({ name }, place): Target => {
      const measured = (large?.[place]?.ms ?? NaN) / (usual?.[place]?.ms ?? NaN);
      return { title: `${name}: ten times the rows`, measured, bound: "at most", goal: 13, unit: "×" };
    }),
    memoryTarget(results),
  ];
}
