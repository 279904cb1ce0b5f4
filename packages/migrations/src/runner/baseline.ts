import { FluensError } from "../errors";
import { recordBaseline } from "./baseline-record";
import { compareWithCatalog } from "./catalog-comparison";
import { problemOf } from "./comparison";
import type { Database } from "./database";
import { SchemaVerificationError, type VerificationProblem } from "./errors";
import { foldSources, stepsOf } from "./fold-sources";
import type { BaselineResult } from "./migrator";
import { infoOf, toBoundary, toVersion } from "./versions";

/** A baseline enqueues no work, so nothing after it may wait for work from before it. */
async function refuseOpenWork(
  { sources, dialect }: Database,
  last: bigint,
  unfinished: readonly string[],
): Promise<void> {
  const declared = new Set<string>();
  const open = new Set(unfinished);
  for (const source of sources) {
    for (const { operation } of await stepsOf(source, dialect)) {
      if (operation.kind === "backfill" && source.version <= last) declared.add(operation.name);
      if (operation.kind === "ensureFinished" && source.version > last && declared.has(operation.name))
        open.add(operation.name);
    }
  }
  for (const name of open) {
    const message = `The background migration "${name}" is unfinished at version ${last}, and a baseline enqueues nothing. Choose a version from before it is declared, or after it is finished.`;
    throw new FluensError("invalid-options", message);
  }
}

/** Records the migrations up to a version as applied, if the database has all that they would have made. */
export function baseline(database: Database, version: unknown): Promise<BaselineResult> {
  const { sources, dialect } = database;
  const last = toVersion(version, "The baseline's version");
  if (toBoundary(last, "version", sources) === 0n && sources[0]?.version !== 0n)
    throw new FluensError(
      "invalid-options",
      "A baseline of 0 records nothing. Give the last version that the database has.",
    );
  return database.locked(async () => {
    const { history, entries } = await database.survey(true);
    const covered = entries.filter((entry) => entry.version <= last);
    const conflicts = covered.flatMap((entry) => (entry.state === "pending" ? [] : (problemOf(entry) ?? [])));
    if (conflicts.length > 0) throw new SchemaVerificationError(conflicts);
    const due = covered.flatMap(({ state, source }) => (state === "pending" && source ? source : []));
    if (due.length === 0) return { recorded: [], extra: [], notCompared: [] };

    const counted = entries.flatMap((entry) =>
      entry.source && (entry.version <= last || entry.row) ? entry.source : [],
    );
    const expected = await foldSources(counted, dialect, { defaultSchema: history.table.schema });
    await refuseOpenWork(database, last, expected.unfinished);
    const { differences, notCompared } = await compareWithCatalog(database, history, expected);
    const remedy = "Make the migrations or the database match, or choose another version. Nothing was recorded.";
    const problems = differences
      .filter(({ kind }) => kind !== "extra")
      .map(({ message }): VerificationProblem => ({ kind: "drift", message, remedy }));
    if (problems.length > 0) throw new SchemaVerificationError(problems, notCompared);
    await recordBaseline(database, history, due);
    return { recorded: due.map(infoOf), extra: differences.map(({ message }) => message), notCompared };
  });
}
