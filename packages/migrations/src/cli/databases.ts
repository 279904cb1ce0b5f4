import { createRequire } from "node:module";
import path from "node:path";
import { FluensError } from "../errors";
import { bareConnectionString } from "../provider/connection-text";
import type { Dialect } from "../provider/dialect";
import type { Provider } from "../provider/provider";

export interface DatabaseKind {
  /** Matches the URLs of this kind. */
  readonly scheme: RegExp;
  readonly example: string;
  /** Names the package, `@fluens/migrations-<dialect>`, and its export `<dialect>Dialect`. */
  readonly dialect: string;
  /** The export that makes the provider. */
  readonly factory: string;
  /** An embedded database's factory takes the path that follows the scheme, and a server's takes the whole URL. */
  readonly embedded: boolean;
  /** What must be installed beside the provider package. */
  readonly peers: readonly string[];
  /** What the provider package brings along, and an install from git leaves to those who use this database. */
  readonly drivers: readonly string[];
}

/** Every database that the command knows. `init` scaffolds the first unless a URL says otherwise. */
export const DATABASES: readonly [DatabaseKind, ...DatabaseKind[]] = [
  {
    // Npgsql's strings look like SQL Server's, but for keys that only they have. ODBC's name a driver.
    scheme:
      /^(jdbc:)?postgres(ql)?(\+\w+)?:\/\/|^(PGPASSWORD=\S*\s+)?psql\s|^(?![\w+]+:|([^]*;)?\s*driver\s*=)(([^]*;)?\s*(host|port|ssl ?mode|username|search ?path)|([^;]*\s)?(host|dbname))\s*=/i,
    example: "postgres://user@host/database",
    dialect: "postgres",
    factory: "postgres",
    embedded: false,
    peers: [],
    drivers: [],
  },
  {
    scheme: /^pglite:(\/\/)?/i,
    example: "pglite:DIR",
    dialect: "postgres",
    factory: "pglite",
    embedded: true,
    peers: ["@electric-sql/pglite"],
    drivers: [],
  },
  {
    // `file:` is how Prisma names one, which the provider reads.
    scheme: /^sqlite:(\/\/)?|^(?=file:)/i,
    example: "sqlite:FILE",
    dialect: "sqlite",
    factory: "sqlite",
    embedded: true,
    peers: ["better-sqlite3"],
    drivers: [],
  },
  {
    // An ADO.NET string has no scheme, and names its server by one of these keys.
    scheme:
      /^((jdbc:)?sqlserver|mssql(\+\w+)?):\/\/|^(?![\w+]+:)([^]*;)?\s*(server|data source|addr|address|network address)\s*=/i,
    example: "sqlserver://user@host/database",
    dialect: "sqlserver",
    factory: "sqlserver",
    embedded: false,
    peers: [],
    drivers: ["tedious", "mssql"],
  },
];

function findKind(url: string): DatabaseKind | undefined {
  return DATABASES.find(({ scheme }) => scheme.test(bareConnectionString(url)));
}

export function kindOfUrl(url: string): DatabaseKind {
  const kind = findKind(url);
  if (kind) return kind;
  const scheme = /^(jdbc:)?[\w+]+:\/\//.exec(bareConnectionString(url))?.[0];
  const fault = scheme ? `Fluens has no provider for ${scheme} URLs.` : "The database URL has no known scheme.";
  const examples = DATABASES.map(({ example }) => example).join(", ");
  throw new FluensError("invalid-options", `${fault} Use ${examples} or an ADO.NET connection string.`);
}

export function isKnown(url: string): boolean {
  return findKind(url) !== undefined;
}

export function isEmbedded(url: string): boolean {
  return findKind(url)?.embedded === true;
}

/** What to hand to the factory. An embedded database with no path lives in memory. */
export function factoryArgument({ scheme, embedded }: DatabaseKind, url: string): string | undefined {
  return embedded ? bareConnectionString(url).replace(scheme, "") || undefined : url;
}

export function packageOf(dialect: string): string {
  return `@fluens/migrations-${dialect}`;
}

/** The spelling of a provider package that also resolves in an install from git. */
export function subpathOf(dialect: string): string {
  return `@fluens/migrations/${dialect}`;
}

/** Resolves packages as a file in the working directory would. */
export function projectRequire(): NodeJS.Require {
  return createRequire(path.resolve("package.json"));
}

function loadPackage(dialect: string): Record<string, unknown> {
  const name = packageOf(dialect);
  // A strict package manager shows the provider to the project alone.
  for (const load of [(): unknown => require(subpathOf(dialect)), (): unknown => projectRequire()(name)]) {
    try {
      return load() as Record<string, unknown>;
    } catch (error) {
      if (!(error instanceof Error && error.message.startsWith(`Cannot find module '${name}'`))) throw error;
    }
  }
  throw new FluensError("unsupported", `The ${dialect} provider is not installed. Run: npm install ${name}`);
}

export function providerForUrl(url: string): Provider {
  const kind = kindOfUrl(url);
  const factory = loadPackage(kind.dialect)[kind.factory] as (argument: string | undefined) => Provider;
  return factory(factoryArgument(kind, url));
}

export function loadDialect(dialect: string): Dialect {
  return loadPackage(dialect)[`${dialect}Dialect`] as Dialect;
}
