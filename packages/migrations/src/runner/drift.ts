import { Jobs, type Job } from "../background/jobs";
import type { ObjectName } from "../operations/values";
import { linkOf } from "../partitions/link";
import type { Difference } from "../schema/difference";
import type { Cutover } from "../schema/fold-rebuilds";
import type { SchemaModel } from "../schema/model";
import { compareWithCatalog, readCatalog, type CatalogComparison } from "./catalog-comparison";
import { compare } from "./comparison";
import type { Database, Survey } from "./database";
import { foldSources, stepsOf } from "./fold-sources";
import type { History } from "./history";

function hasCutOver({ state, details }: Job): boolean {
  return state === "finished" || details.swapped === true;
}

async function readJobs({ session, dialect }: Database): Promise<Job[]> {
  return (await (await Jobs.open(linkOf(session, dialect)))?.all()) ?? [];
}

async function driftOnce(
  database: Database,
  { history, entries }: Survey,
  jobs: readonly Job[],
  reading: Promise<SchemaModel>,
): Promise<CatalogComparison> {
  const { dialect, options } = database;
  const defaultSchema = history.table.schema;
  const own = new Map<string, Job>();
  const partKey = (name: string, { schema = defaultSchema, name: table }: ObjectName): string =>
    [name, schema, table].join("\0");
  for (const job of jobs.filter((each) => each.history === (options.name ?? ""))) {
    own.set(job.name, job).set(partKey(job.details.partOf ?? job.name, job.table), job);
  }
  const cutOver = ({ name, table }: Cutover): boolean | undefined => {
    const job = own.get(partKey(name, table)) ?? own.get(name);
    return job && hasCutOver(job);
  };
  const applied = entries.flatMap(({ state, source }) =>
    source && (state === "applied" || state === "changed") ? source : [],
  );
  const expected = await foldSources(applied, dialect, { defaultSchema, hasCutOver: cutOver });
  for (const { state, source } of entries) {
    if (state !== "half-applied" || source === undefined) continue;
    const operations = (await stepsOf(source, dialect)).map(({ operation }) => operation);
    expected.doubts.addOperations(`the half-applied ${source.name}`, operations);
  }
  for (const job of jobs.filter((each) => each.kind === "rebuild" && hasCutOver(each))) {
    const source = `the rebuild "${job.name}"`;
    // Another module's conversion widens the columns that refer to its key.
    if (own.get(job.name) !== job) expected.doubts.addOperations(source, job.details.reshape ?? []);
  }
  const newer = entries.find(({ state }) => state === "unknown");
  const excuse = newer && `${newer.name}, which this code does not have, may account for it`;
  const { differences, notCompared } = await compareWithCatalog(database, history, expected, excuse, reading);
  // A cutover leaves foreign keys to be validated afterwards.
  const validating = jobs.find((job) => job.details.swapped && job.state !== "finished");
  const isAwaited = ({ part, property }: Difference): boolean =>
    validating !== undefined && part?.kind === "foreignKey" && property === "validity";
  return {
    differences: differences.filter((difference) => !isAwaited(difference)),
    notCompared: [
      ...notCompared,
      ...differences
        .filter(isAwaited)
        .map(({ message }) => `${message.slice(0, -1)} ("${validating?.name}" is validating).`),
    ],
  };
}

/** How the database differs from the migrations that its history lists. With no lock, it starts again if that moves on. */
export async function findDrift(database: Database, attempts = 3): Promise<CatalogComparison & Survey> {
  const stateOf = ({ rows }: History, jobs: readonly Job[]): string =>
    JSON.stringify([[...rows.values()].map((row) => `${row.version} ${row.progress}`).sort(), jobs.map(hasCutOver)]);
  const history = await database.readHistory();
  const jobs = await readJobs(database);
  // The server reads its catalog while the migrations are loaded and folded.
  const reading = readCatalog(database);
  const read = reading.catch(() => undefined);
  try {
    const survey = { history, entries: await compare(database.sources, history, database.dialect.conventions, true) };
    const result = { ...survey, ...(await driftOnce(database, survey, jobs, reading)) };
    if (result.differences.length === 0 || attempts === 1) return result;
    const isSettled = stateOf(await database.readHistory(), await readJobs(database)) === stateOf(history, jobs);
    return isSettled ? result : await findDrift(database, attempts - 1);
  } finally {
    await read;
  }
}
