import type { Provider } from "../provider/provider";
import type { RunningBackground } from "./background";
import type { Driver } from "./commands";
import { Database } from "./database";
import type { MigrationStatus, Migrator } from "./migrator";
import { checkCommandOptions, checkMigratorOptions, type Command } from "./option-checks";
import type { MigratorOptions, VerifyOptions } from "./options";
import { applicable, selectDown, selectUp } from "./selection";
import type { FluensUmzug } from "./umzug";
import { verify } from "./verification";

/** Modules may share a provider, and an in-memory database must outlive the first of them to close. */
const openMigrators = new WeakMap<Provider, Set<Migrator>>();

async function status(database: Database, loadAll: boolean): Promise<MigrationStatus[]> {
  const { entries } = await database.survey(loadAll);
  return entries.map(({ version, name, state, row }) => {
    const appliedAt = row?.appliedAt === undefined ? undefined : new Date(row.appliedAt);
    return { version, name, state, appliedAt, breaking: row?.breaking };
  });
}

/**
 * Makes a migrator. It connects when it is first used.
 *
 * @example
 * const migrator = createMigrator({ provider: postgres(process.env.DATABASE_URL), migrations: "./migrations" });
 * await migrator.up();
 * await migrator.verify();
 */
export function createMigrator(options: MigratorOptions): Migrator {
  checkMigratorOptions(options);
  const sharing = openMigrators.get(options.provider) ?? new Set();
  openMigrators.set(options.provider, sharing);

  async function use<Result>(
    command: Command,
    given: unknown,
    work: (database: Database) => Promise<Result>,
  ): Promise<Result> {
    checkCommandOptions(command, given);
    return await Database.use(options, work);
  }

  // What only a change needs is loaded on first use, which keeps it out of an ordinary start.
  let loaded: FluensUmzug | undefined;
  const umzug = (): FluensUmzug =>
    (loaded ??= new (require("./umzug") as typeof import("./umzug")).FluensUmzug(options));
  let running: RunningBackground | undefined;
  const commands = (): typeof import("./commands") => require("./commands") as typeof import("./commands");
  const driver =
    (database: Database): Driver =>
    (run) => {
      // Nobody can be listening to an Umzug that does not exist yet, so the server may work while it loads.
      if (loaded === undefined) run.headStart?.();
      return umzug().drive(database, run);
    };

  const migrator: Migrator = {
    up: (up = {}) =>
      use("up", up, async (database) => {
        const select = selectUp(up);
        const allowOutOfOrder = up.allowOutOfOrder === true;
        const due = applicable((await database.survey()).entries, select, allowOutOfOrder);
        if (due.length === 0) return [];
        return (await commands().apply(database, select, allowOutOfOrder, driver(database))).performed;
      }),
    down: (down = {}) =>
      use("down", down, async (database) => {
        return (await commands().revert(database, selectDown(down), down.allowDataLoss, driver(database))).performed;
      }),
    status: (inspect = {}) => use("status", inspect, (database) => status(database, inspect.loadAll === true)),
    verify: ((checks: VerifyOptions = {}) =>
      use("verify", checks, (database) => verify(database, checks))) as Migrator["verify"],
    baseline: (target) =>
      Database.use(options, (database) =>
        typeof target === "object"
          ? (require("./take-over") as typeof import("./take-over")).takeOver(database, target)
          : (require("./baseline") as typeof import("./baseline")).baseline(database, target),
      ),
    sql: (range = {}) =>
      use("sql", range, (database) =>
        (require("./script") as typeof import("./script")).scriptPending(database, range),
      ),
    repair: () => Database.use(options, (require("./repair") as typeof import("./repair")).repair),
    get umzug() {
      return umzug();
    },
    get background() {
      running ??= (require("./background") as typeof import("./background")).backgroundOf(options);
      return running.background;
    },
    partitions: (namespace) =>
      (require("../partitions/store") as typeof import("../partitions/store")).createPartitionStore(
        options.provider,
        namespace,
      ),
    async close() {
      await running?.stop();
      sharing.delete(migrator);
      if (sharing.size === 0) await options.provider.close();
    },
  };
  sharing.add(migrator);
  return migrator;
}
