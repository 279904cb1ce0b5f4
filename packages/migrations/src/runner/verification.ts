import { displayName } from "../operations/values";
import type { Catalog } from "../provider/provider";
import { problemOf, type Entry } from "./comparison";
import type { Database } from "./database";
import { SchemaVerificationError, type VerificationProblem } from "./errors";
import type { VerifyResult } from "./migrator";
import type { MessagingOptions, VerifyOptions } from "./options";

const DRIFT_REMEDY = "Undo what was changed by hand, or state it in a new migration, under ifMissing or ifExists.";

const NO_MIGRATIONS: VerificationProblem = {
  kind: "no-migrations",
  message: "There are no migrations to compare the database with.",
  remedy: 'Check "migrations" (--dir), and that the build ships the files.',
};

async function messagingProblems(
  catalog: Catalog,
  { schemas, sharedSchema }: MessagingOptions,
): Promise<VerificationProblem[]> {
  const { messagingShapes } = require("../tables/shapes") as typeof import("../tables/shapes");
  const shapes = messagingShapes(schemas, sharedSchema);
  const models = await catalog.tables(shapes.map(({ table }) => table));
  return shapes.flatMap(({ table, columns, optional, createCall, upgrades }, index): VerificationProblem[] => {
    const problem = (fault: string, remedy: string): VerificationProblem => ({
      kind: "messaging",
      message: `Table ${displayName(table)} ${fault}.`,
      remedy,
    });
    const model = models[index];
    if (model === undefined) return optional ? [] : [problem("is missing", `Call ${createCall} in a new migration.`)];
    const missing = new Set(columns);
    for (const { name } of model.columns) missing.delete(name);
    const problems = upgrades
      .filter(({ column }) => missing.delete(column))
      .map(({ revision, call }) =>
        problem(`has the shape from before ${revision}`, `Call ${call} in a new migration.`),
      );
    if (missing.size === 0) return problems;
    return [
      ...problems,
      problem(`lacks ${[...missing].join(", ")}`, `Add what is missing, as ${createCall} defines it.`),
    ];
  });
}

/** Where all is pending, the host may be looking in the wrong place: another role can have another default schema. */
async function historyProblems(database: Database, entries: readonly Entry[]): Promise<VerificationProblem[]> {
  const problems = entries.flatMap((entry) => problemOf(entry) ?? []);
  const last = problems.at(-1);
  if (last === undefined || entries.some(({ row }) => row !== undefined)) return problems;
  const { table, exists } = await database.readHistory();
  if (exists) return problems;
  const doubt = `There is no ${displayName(table)} yet: if you expected one, check the database and this role's default schema.`;
  return problems.with(-1, { ...last, remedy: `${last.remedy} ${doubt}` });
}

/** Throws unless this code can run on the database. */
export async function verify(database: Database, { loadAll, drift }: VerifyOptions): Promise<VerifyResult | undefined> {
  const { entries, differences, notCompared } =
    drift === true
      ? await (require("./drift") as typeof import("./drift")).findDrift(database)
      : { ...(await database.survey(loadAll === true)), differences: [], notCompared: [] };
  const { messaging } = database.options;
  const problems = [
    ...(database.sources.length === 0 ? [NO_MIGRATIONS] : []),
    ...(await historyProblems(database, entries)),
    ...(messaging === undefined ? [] : await messagingProblems(database.session.catalog, messaging)),
    ...differences.map(({ message }): VerificationProblem => ({ kind: "drift", message, remedy: DRIFT_REMEDY })),
  ];
  for (const line of notCompared)
    database.options.logger?.warn({ event: "not-compared", message: `Not compared: ${line}` });
  if (problems.length > 0) throw new SchemaVerificationError(problems, notCompared);
  return drift === true ? { notCompared } : undefined;
}
