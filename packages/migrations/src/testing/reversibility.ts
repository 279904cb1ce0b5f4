import { FluensError, messageOf } from "../errors";
import type { Provider } from "../provider/provider";
import { withSession } from "../provider/with-session";
import { createMigrator } from "../runner/create-migrator";
import type { MigrationInfo, Migrator } from "../runner/migrator";
import type { Version } from "../runner/options";
import { infoOf, toBoundary, toVersion } from "../runner/versions";
import type { SchemaModel } from "../schema/model";
import { migrateFully, migrationsOf, testHost, type TestOptions } from "./options";
import { schemaChanges } from "./schema-changes";

export interface ReversibilityOptions extends TestOptions {
  /** Exempts this version and all before it. */
  readonly from?: Version | undefined;
  /** The versions that are known to have no way down. Any other that has none fails the check. */
  readonly irreversible?: readonly Version[] | undefined;
}

export interface ReversibilityReport {
  /** Those that went down to the schema from before them, and up again. */
  readonly restored: readonly MigrationInfo[];
  readonly irreversible: readonly (MigrationInfo & { readonly reason: string })[];
}

type Outcome =
  | { readonly kind: "restored" }
  | { readonly kind: "irreversible"; readonly reason: string }
  | { readonly kind: "faulty"; readonly faults: readonly string[] };

function readSchema(provider: Provider): Promise<SchemaModel> {
  return withSession(provider, ({ catalog }) => catalog.schema());
}

/** Applies a migration, reverts it and applies it again. Unless it is faulty, it ends up applied. */
async function roundTrip(migrator: Migrator, provider: Provider, version: bigint): Promise<Outcome> {
  const before = await readSchema(provider);
  await migrateFully(migrator, version);
  let stage = "Going down failed";
  try {
    await migrator.down({ allowDataLoss: true });
    const faults = schemaChanges(provider.dialect, before, await readSchema(provider));
    if (faults.length > 0) return { kind: "faulty", faults };
    stage = "After going down, it could not be applied again";
    await migrateFully(migrator, version);
    return { kind: "restored" };
  } catch (error) {
    if (error instanceof FluensError && error.code === "irreversible")
      return { kind: "irreversible", reason: error.message };
    return { kind: "faulty", faults: [`${stage}. ${messageOf(error).replaceAll("\n", " ")}`] };
  }
}

/**
 * Checks, in a database of its own, that each migration's `down` restores the schema from before its `up`. It throws
 * one error that names every migration that does not, with the differences.
 *
 * @example test("every migration can be reverted", () => checkReversibility({ url, migrations: "./migrations" }));
 */
export async function checkReversibility(options: ReversibilityOptions): Promise<ReversibilityReport> {
  const { from, irreversible: known = [], ...rest } = { ...options };
  const { settings, create } = testHost("checkReversibility", rest, { from: true, irreversible: true });
  const migrations = migrationsOf(settings).map(infoOf);
  const exempt = toBoundary(from, "from", migrations) || -1n;
  const accepted = new Set([known].flat().map((version) => toVersion(version, 'Each of "irreversible"')));
  const outcomes = new Map<MigrationInfo, Outcome>();
  const next = (): number => migrations.findIndex((each) => each.version > exempt && !outcomes.has(each));

  // A faulty down spoils the database for the migrations after it, so they get another.
  for (let start = next(); start >= 0; start = next()) {
    const scratch = await create();
    const migrator = createMigrator({ ...settings, provider: scratch.provider });
    try {
      if (start > 0) await migrateFully(migrator, migrations[start - 1]?.version);
      for (const migration of migrations.slice(start)) {
        const outcome = await roundTrip(migrator, scratch.provider, migration.version);
        outcomes.set(migration, outcome);
        if (outcome.kind === "faulty") break;
      }
    } finally {
      await migrator.close().finally(() => scratch.drop());
    }
  }

  const problems = [...outcomes].flatMap(([{ version, name }, outcome]) => {
    if (outcome.kind === "faulty")
      return [`- Migration ${name} is not undone by its down:`, ...outcome.faults.map((fault) => `  - ${fault}`)];
    if (outcome.kind === "restored" || accepted.has(version)) return [];
    return [`- ${outcome.reason} Or accept that, with ${version} in "irreversible".`];
  });
  if (problems.length > 0)
    throw new FluensError("verification-failed", `Not every migration can be reverted:\n${problems.join("\n")}`);
  return {
    restored: migrations.filter((migration) => outcomes.get(migration)?.kind === "restored"),
    irreversible: [...outcomes].flatMap(([migration, outcome]) =>
      outcome.kind === "irreversible" ? { ...migration, reason: outcome.reason } : [],
    ),
  };
}
