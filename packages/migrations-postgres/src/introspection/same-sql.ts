import type { SqlPair } from "@fluens/migrations/provider";
import { doBlock } from "../plpgsql";
import { identifier, textLiteral } from "../quoting";
import { SERIAL_TYPES } from "../serial";
import type { Query } from "./query";

// The server prints the plans of both sides, in which spelling no longer shows. Nothing is run, and nothing is made.

const PAIRS_PER_PLAN = 100;

interface Plan {
  readonly Output?: readonly string[];
}

function valueOf({ kind, type }: SqlPair, sql: string): string {
  if (kind !== "type") return type === undefined ? `(${sql}\n)` : `CAST((${sql}\n) AS ${type})`;
  return `CAST(NULL AS ${SERIAL_TYPES.get(sql.trim().toLowerCase()) ?? sql}\n)`;
}

/** A row of the same types stands in for the table, which therefore needs no privilege and no lock. */
function sourceOf({ columns = [] }: SqlPair): string {
  const row = columns.map((column) => `${identifier(column.name)} ${column.type}`).join(", ");
  return row && ` FROM json_to_record('{}') AS fluens_row (${row})`;
}

/** Kept apart from its reader, a query shows the names of its columns too. */
function viewSql(query: string): string {
  return `WITH fluens_view AS MATERIALIZED (${query.replace(/;\s*$/, "")}\n) SELECT * FROM fluens_view`;
}

/** One round trip. A statement that the server refuses has no plan, and leaves the others alone. */
async function plansOf(query: Query, statements: readonly string[]): Promise<(Plan | null)[]> {
  if (statements.length === 0) return [];
  const explainEach = `FOR statement IN SELECT json_array_elements_text(${textLiteral(JSON.stringify(statements))}) LOOP
    BEGIN
      EXECUTE 'EXPLAIN (VERBOSE, COSTS OFF, FORMAT JSON) ' || statement INTO plan;
    EXCEPTION WHEN OTHERS THEN
      plan := NULL;
    END;
    plans := array_append(plans, plan -> 0 -> 'Plan');
  END LOOP`;
  const block = doBlock(
    [explainEach, "PERFORM set_config('fluens.plans', to_json(plans)::text, true)"],
    ["statement text", "plan json", "plans json[] := '{}'"],
  );
  const [row] = await query(`SET LOCAL jit = off; ${block}; SELECT current_setting('fluens.plans') AS plans`);
  return JSON.parse(row?.plans ?? "[]") as (Plan | null)[];
}

/** Values over the same columns share a plan. Those of a plan that is refused get no answer. */
async function sameValues(query: Query, pairs: readonly SqlPair[], most: number): Promise<Map<SqlPair, boolean>> {
  const groups: { source: string; members: SqlPair[] }[] = [];
  const open = new Map<string, SqlPair[]>();
  for (const pair of pairs) {
    const source = sourceOf(pair);
    const members = open.get(source);
    if (members !== undefined && members.length < most) members.push(pair);
    else {
      const group = { source, members: [pair] };
      groups.push(group);
      open.set(source, group.members);
    }
  }
  const sides = (pair: SqlPair): string[] => [valueOf(pair, pair.actual), valueOf(pair, pair.expected)];
  const statements = groups.map(({ source, members }) => `SELECT ${members.flatMap(sides).join(", ")}${source}`);
  const answers = new Map<SqlPair, boolean>();
  for (const [place, plan] of (await plansOf(query, statements)).entries()) {
    const [members = [], output] = [groups[place]?.members, plan?.Output];
    if (output?.length !== members.length * 2) continue;
    members.forEach((pair, position) => answers.set(pair, output[position * 2] === output[position * 2 + 1]));
  }
  return answers;
}

/** Three round trips at most. */
export async function sameSql(query: Query, pairs: readonly SqlPair[]): Promise<(boolean | undefined)[]> {
  const values = pairs.filter(({ kind }) => kind !== "query");
  const together = await sameValues(query, values, PAIRS_PER_PLAN);
  const refused = values.filter((pair) => !together.has(pair));
  const answers = new Map([...together, ...(await sameValues(query, refused, 1))]);
  const views = pairs.filter(({ kind }) => kind === "query");
  const statements = views.flatMap(({ actual, expected }) => [viewSql(actual), viewSql(expected)]);
  const plans = await plansOf(query, statements);
  for (const [place, view] of views.entries()) {
    const [actual, expected] = [plans[place * 2], plans[place * 2 + 1]];
    if (actual && expected) answers.set(view, JSON.stringify(actual) === JSON.stringify(expected));
  }
  return pairs.map((pair) => answers.get(pair));
}
