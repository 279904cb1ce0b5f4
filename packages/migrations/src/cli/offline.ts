import type { Dialect } from "../provider/dialect";
import type { MigrationsOption } from "../runner/options";
import type { GlobalFlags } from "./command";
import { DATABASES, kindOfUrl, loadDialect } from "./databases";
import { offlineSettings, type Settings } from "./settings";

export interface DialectFlags extends GlobalFlags {
  readonly dialect?: string;
}

function chooseDialect(flags: DialectFlags, { provider }: Settings, environmentUrl: string | undefined): Dialect {
  if (flags.dialect !== undefined) return loadDialect(flags.dialect);
  if (flags.url === undefined && provider !== undefined) return provider.dialect;
  const url = flags.url ?? environmentUrl;
  return loadDialect((url ? kindOfUrl(url) : DATABASES[0]).dialect);
}

/** The migrations, and the dialect of `--dialect`, else of the database that is named, else PostgreSQL's. */
export async function offlineHistory(flags: DialectFlags): Promise<{ dialect: Dialect; migrations: MigrationsOption }> {
  // The config has nothing to add, and may need variables that are not set.
  if (flags.dialect !== undefined && flags.dir !== undefined)
    return { dialect: loadDialect(flags.dialect), migrations: flags.dir };
  // Loading the config puts a placeholder in the variable.
  const environmentUrl = process.env.DATABASE_URL;
  const settings = await offlineSettings(flags);
  return { dialect: chooseDialect(flags, settings, environmentUrl), migrations: settings.migrations };
}
