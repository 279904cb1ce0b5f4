import { providerForUrl } from "../cli/databases";
import { FluensError } from "../errors";
import { checkKeys } from "../option-checks";
import type { Provider } from "../provider/provider";
import type { ScratchDatabase, Template } from "../provider/scratch";
import { discover, type MigrationSource } from "../runner/discovery";
import type { Migrator } from "../runner/migrator";
import { checkMigratorOptions, MIGRATOR_OPTIONS } from "../runner/option-checks";
import type { MigratorOptions } from "../runner/options";

/** A migrator's options. The `provider` or `url` only says where to make databases: its own is never changed. */
export interface TestOptions extends Omit<MigratorOptions, "provider"> {
  readonly provider?: Provider | undefined;
  /** In place of `provider`: `postgres://…` or `sqlite:FILE`. */
  readonly url?: string | undefined;
}

export type Settings = Omit<MigratorOptions, "provider">;

export interface TestHost {
  readonly provider: Provider;
  readonly settings: Settings;
  /** A copy of the template, or an empty database. */
  create(this: void, template?: Template): Promise<ScratchDatabase>;
}

/** Checks a helper's options. `own` are the keys that it takes besides, and has removed. */
export function testHost(caller: string, options: TestOptions, own: object): TestHost {
  checkKeys(caller, options, { url: true, ...own, ...MIGRATOR_OPTIONS });
  const { url, provider: given, ...settings } = options;
  if (!url === !given) {
    const remedy = "If the URL comes from a variable, set that variable.";
    throw new FluensError("invalid-options", `${caller}() needs either a "provider" or a "url". ${remedy}`);
  }
  const provider = given ?? providerForUrl(String(url));
  checkMigratorOptions({ ...settings, provider });
  const create = provider.scratchDatabase?.bind(provider);
  if (create !== undefined) return { provider, settings, create };
  throw new FluensError(
    "unsupported",
    `${caller}() cannot make databases with this provider. Give it postgres() with a URL or a pg configuration, or ` +
      "sqlite() with a path. Elsewhere, make a database yourself and run createMigrator(…).up() on it.",
  );
}

/** A test must not pass by having nothing to apply. */
export function migrationsOf({ migrations }: Settings): MigrationSource[] {
  const sources = discover(migrations);
  if (sources.length > 0) return sources;
  throw new FluensError("invalid-options", 'There are no migrations. Point "migrations" at the right folder.');
}

/** Applies migrations, and does the background work that they leave. */
export async function migrateFully(migrator: Migrator, to?: bigint): Promise<void> {
  await migrator.up({ to });
  if ((await migrator.background.list()).length > 0) await migrator.background.work({ untilDone: true });
}
