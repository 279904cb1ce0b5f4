import {
  MigrationError,
  Umzug,
  type MigrateDownOptions,
  type MigrateUpOptions,
  type MigrationMeta,
  type RunnableMigration,
} from "umzug";
import { FluensError } from "../errors";
import { apply, revert } from "./commands";
import { isUnfinished, type Entry } from "./comparison";
import { Database } from "./database";
import { discover } from "./discovery";
import type { MigratorOptions } from "./options";
import type { Run } from "./run";
import type { Selector } from "./selection";

function refuseDirectCall(): Promise<never> {
  const message = "A migration and its history row go together, under the lock. Call umzug.up() or umzug.down().";
  return Promise.reject(new FluensError("invalid-options", message));
}

/** Umzug's own way of choosing, among `candidates` in running order. Its `to` is included in both directions. */
function choose(
  candidates: readonly Entry[],
  options: MigrateUpOptions | MigrateDownOptions,
  step: number,
): readonly Entry[] {
  const find = (name: string): Entry => {
    const entry = candidates.find((candidate) => candidate.name === name);
    if (entry !== undefined) return entry;
    throw new FluensError(
      "invalid-options",
      `"${name}" is not among the migrations that can run. Fluens never runs one twice.`,
    );
  };
  if (options.migrations !== undefined) {
    const names = new Set(options.migrations);
    if (options.rerun !== "SKIP") for (const name of names) find(name);
    return candidates.filter(({ name }) => names.has(name));
  }
  if (options.to === 0) return candidates;
  return candidates.slice(
    0,
    options.to === undefined ? (options.step ?? step) : candidates.indexOf(find(options.to)) + 1,
  );
}

/** An Umzug whose commands hold the database's lock, and whose migrations commit with their history rows. */
export class FluensUmzug extends Umzug {
  readonly #settings: MigratorOptions;
  /** Set while the lock is held, so there is one at most. */
  #active: { readonly database: Database; readonly run: Run } | undefined;

  constructor(settings: MigratorOptions) {
    super({
      logger: settings.logger,
      migrations: () => this.#runnable(),
      // A row is written inside its migration's transaction, so nothing is left to do afterwards.
      storage: {
        executed: () => this.#executedNames(),
        logMigration: () => (this.#active === undefined ? refuseDirectCall() : Promise.resolve()),
        unlogMigration: () => (this.#active === undefined ? refuseDirectCall() : Promise.resolve()),
      },
    });
    this.#settings = settings;
  }

  override up(options: MigrateUpOptions = {}): Promise<MigrationMeta[]> {
    const select: Selector = (entries) => choose(entries.filter(isUnfinished), options, Infinity);
    return this.#direct((database) => apply(database, select, false, (run) => this.#drive(database, run)));
  }

  override down(options: MigrateDownOptions = {}): Promise<MigrationMeta[]> {
    const select: Selector = (entries) => choose(entries.filter(({ row }) => row !== undefined).reverse(), options, 1);
    return this.#direct((database) => revert(database, select, false, (run) => this.#drive(database, run)));
  }

  /** Takes a run through its migrations for the migrator, which reports Fluens's own errors. */
  async drive(database: Database, run: Run): Promise<void> {
    try {
      await this.#drive(database, run);
    } catch (error) {
      throw error instanceof MigrationError ? error.cause : error;
    }
  }

  async #direct(command: (database: Database) => Promise<Run>): Promise<MigrationMeta[]> {
    const { sources, performed } = await Database.use(this.#settings, command);
    const versions = new Set(performed.map(({ version }) => version));
    return sources.filter(({ version }) => versions.has(version)).map(({ name, path }) => ({ name, path }));
  }

  async #drive(database: Database, run: Run): Promise<void> {
    const selection = { migrations: run.sources.map(({ name }) => name), rerun: "ALLOW" } as const;
    this.#active = { database, run };
    try {
      await (run.direction === "up" ? super.up(selection) : super.down(selection));
    } finally {
      this.#active = undefined;
    }
  }

  #runnable(): RunnableMigration<object>[] {
    const { database, run } = this.#active ?? {};
    const positions = new Map(run?.sources.map((source, index) => [source, index]));
    return (database?.sources ?? discover(this.#settings.migrations)).map((source) => {
      const index = positions.get(source);
      // A `migrating` listener expects to run before its migration, and may veto it by throwing.
      const perform = (): Promise<void> =>
        run === undefined || index === undefined
          ? refuseDirectCall()
          : run.perform(index, this.listenerCount("migrating") > 0);
      return { name: source.name, path: source.path, up: perform, down: perform };
    });
  }

  async #executedNames(): Promise<string[]> {
    // A listener that asks in the middle of a run must not wait for a second connection.
    const survey = this.#active?.database.survey() ?? Database.use(this.#settings, (database) => database.survey());
    return (await survey).entries.filter((entry) => !isUnfinished(entry)).map(({ name }) => name);
  }
}
