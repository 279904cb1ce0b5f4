import { displayName, type ObjectName } from "../operations/values";
import { diffSchemas } from "../schema/diff";
import type { Difference } from "../schema/difference";
import { doubtFinder } from "../schema/excuses";
import type { ExpectedSchema } from "../schema/expected";
import type { SchemaModel } from "../schema/model";
import { sameSqlText } from "../schema/sql-text";
import type { Database } from "./database";
import type { History } from "./history";

export interface CatalogComparison {
  /** What is certain to differ. */
  readonly differences: readonly Difference[];
  /** A sentence for each thing that could not be compared. */
  readonly notCompared: readonly string[];
}

const HISTORY_TABLE = /^fluens_migrations(_|$)/;

/** For each difference: whether its two sides mean the same after all, or `undefined` where the database cannot tell. */
async function verdicts({ session }: Database, found: readonly Difference[]): Promise<(boolean | undefined)[]> {
  const pairs = found.flatMap(({ unless }) => unless ?? []);
  const answers =
    (await session.catalog.sameSql?.(pairs)) ?? pairs.map(({ actual, expected }) => sameSqlText(actual, expected));
  const answerTo = new Map(pairs.map((pair, index) => [pair, answers[index]]));
  return found.map(({ unless }) => unless !== undefined && answerTo.get(unless));
}

/** Says why an extra object may be somebody else's. The parts of a history's own table never are. */
function strangers(
  expected: ExpectedSchema,
  actual: SchemaModel,
  history: History,
): (extra: Difference) => string | undefined {
  const names = [
    ...expected.tables.map(({ table }) => table),
    ...expected.views.map(({ view }) => view),
    ...expected.sequences.map(({ sequence }) => sequence),
  ];
  const used = new Set([undefined, history.table.schema, ...expected.schemas, ...names.map(({ schema }) => schema)]);
  const others = actual.tables
    .map(({ table }) => table)
    .filter(({ schema, name }) => HISTORY_TABLE.test(name) && name !== history.table.name && used.has(schema));
  return ({ object, part }) => {
    if (part !== undefined) return undefined;
    if (!used.has(object.schema)) return `these migrations do not use the schema ${object.schema}`;
    return others.length === 0 ? undefined : `it may belong to ${others.map(displayName).join(" or ")}`;
  };
}

export function readCatalog({ session }: Database): Promise<SchemaModel> {
  return session.catalog.schema({ withOwnTables: true });
}

/** Compares the catalog with an expected schema. `excuse` may explain any difference away. It only reads. */
export async function compareWithCatalog(
  database: Database,
  history: History,
  expected: ExpectedSchema,
  excuse?: string,
  reading: Promise<SchemaModel> = readCatalog(database),
): Promise<CatalogComparison> {
  const { dialect } = database;
  const home = history.table.schema;
  const key = ({ schema, name }: ObjectName): string => dialect.syntax.objectName({ schema: schema ?? home, name });
  const actual = await reading;
  const found = diffSchemas({ dialect, key }, expected, actual);
  const same = await verdicts(database, found);
  const [doubtOf, strangerOf] = [doubtFinder(expected.doubts), strangers(expected, actual, history)];
  const differences: Difference[] = [];
  const notCompared: string[] = [];
  for (const [index, difference] of found.entries()) {
    if (same[index] === true) continue;
    const doubt = doubtOf(difference);
    const reason =
      (doubt && `${doubt.source} may account for it`) ??
      difference.excuse ??
      (difference.kind === "extra" ? strangerOf(difference) : undefined) ??
      (same[index] === undefined ? "the database could not tell whether the two mean the same" : excuse);
    // A name may hold a line break.
    const message = difference.message.replaceAll(/[\r\n]+/g, " ");
    if (reason === undefined) differences.push({ ...difference, message });
    else notCompared.push(`${message.slice(0, -1)} (${reason}).`);
  }
  return { differences, notCompared };
}
