import assert from "node:assert/strict";
import { FluensMigration, type MigrationClass } from "../dsl/migration";
import type { TableColumns } from "../dsl/table-builders";
import type { FluensError } from "../errors";
import { createMigrator } from "../runner/create-migrator";
import type { Migrator } from "../runner/migrator";
import type { Behaviour, Feature, Harness } from "./harness";
import { Probe, same } from "./probe";

export type Body = (m: FluensMigration) => unknown;

interface Migrations {
  /** The first migration, which stays applied. */
  readonly given?: Body;
  /** The second migration, which is the one under test. */
  readonly up: Body;
  /** Without it, `up` is reversed automatically. */
  readonly down?: Body;
}

interface Change extends Migrations {
  readonly needs?: Feature;
  /** Runs after each of the two ups. */
  check(db: Probe): Promise<void>;
}

interface Failure extends Migrations {
  /** The code of the error; "migration-failed" by default. */
  readonly code?: FluensError["code"];
  /** The same migration without its fault, which must then succeed. */
  readonly corrected: Body;
}

/** Starts a table whose key is `id`. */
export function keyed(m: FluensMigration, table: string): TableColumns {
  return m.create.table(table).withColumn("id").asInt32().primaryKey();
}

function migrationClass(harness: Harness, version: number, up: Body, down?: Body): MigrationClass {
  const record = (m: FluensMigration, body: Body): void => {
    const run = (): void => void body(m);
    if (harness.wrap) harness.wrap(m, run);
    else run();
  };
  class Step extends FluensMigration {
    static override version = version;
    up(): void {
      record(this, up);
    }
  }
  if (down === undefined) return Step;
  return class ReversibleStep extends Step {
    override down(): void {
      record(this, down);
    }
  };
}

function migratorOf({ provider, harness }: Probe, { given = () => {}, up, down }: Migrations): Migrator {
  const migrations = [migrationClass(harness, 1, given), migrationClass(harness, 2, up, down)];
  return createMigrator({ ...harness.migratorOptions, provider, migrations });
}

async function assertStates(migrator: Migrator, ...states: string[]): Promise<void> {
  same(
    (await migrator.status()).map(({ state }) => state),
    states,
  );
}

/** A behaviour that works on a new, empty database. */
export function behaviour(title: string, work: (db: Probe) => Promise<void>): Behaviour {
  return {
    title,
    async run(harness: Harness): Promise<void> {
      await work(new Probe(await harness.emptyProvider(), harness));
    },
  };
}

async function assertUnsupported(db: Probe, migrator: Migrator): Promise<void> {
  await assert.rejects(migrator.up(), { code: "unsupported" });
  await assertStates(migrator, "pending", "pending");
  same(await db.schema(), { tables: [], sequences: [], views: [] });
}

async function assertFails(db: Probe, migrator: Migrator, code = "migration-failed"): Promise<void> {
  await migrator.up({ to: 1 });
  const before = await db.snapshot();
  await assert.rejects(migrator.up(), { code });
  // An online form commits as it goes, so there it is going down that must leave no trace.
  const stoppedOnline =
    db.harness.migratorOptions?.largeTableBytes === 0 && (await migrator.status())[1]?.state === "half-applied";
  if (stoppedOnline) await migrator.down({ allowDataLoss: true });
  same(await db.snapshot(), before);
  await assertStates(migrator, "applied", "pending");
}

/** Goes up, down and up. Going down must restore the catalog and every row. */
export function change(title: string, described: Change | ((harness: Harness) => Change)): Behaviour {
  return behaviour(title, async (db) => {
    const scenario = typeof described === "function" ? described(db.harness) : described;
    const migrator = migratorOf(db, scenario);
    if (scenario.needs && db.harness.lacks.includes(scenario.needs)) return await assertUnsupported(db, migrator);
    if (scenario.needs && db.harness.serverLacks?.includes(scenario.needs))
      return await assertUnsupported(db, migrator);

    await migrator.up({ to: 1 });
    const before = await db.snapshot();
    await migrator.up();
    const after = await db.schema();
    await scenario.check(db);

    await migrator.down({ allowDataLoss: true });
    same(await db.snapshot(), before);

    await migrator.up();
    same(await db.schema(), after);
    await scenario.check(db);
    await assertStates(migrator, "applied", "applied");
  });
}

/** The migration fails, and leaves the catalog, every row and the history as they were. */
export function failure(title: string, scenario: Failure): Behaviour {
  return behaviour(title, async (db) => {
    const migrator = migratorOf(db, scenario);
    await assertFails(db, migrator, scenario.code);

    const corrected = migratorOf(db, { ...scenario, up: scenario.corrected });
    await corrected.up();
    await assertStates(corrected, "applied", "applied");
  });
}
