import type { PoolConfig } from "pg";
import { readPairs } from "./string-forms";
import { optionsOf, type Options } from "./string-options";
import { invalid } from "./target-errors";
import { tlsParameters } from "./tls-options";

const PASSED_ON = [
  "application_name",
  "fallback_application_name",
  "client_encoding",
  "sslnegotiation",
  "statement_timeout",
  "lock_timeout",
  "idle_in_transaction_session_timeout",
  "query_timeout",
] as const;

/** A string as pg must be given it, and what pg would not act on. */
export interface ReadString {
  readonly config: PoolConfig;
  /** The schema that the string names. */
  readonly schema?: string | undefined;
}

/** pg8000 names the socket's file, and Npgsql may put the port after the host. */
function withAddress(options: Options): Options {
  const socket = /^(.*?)(?:\/\.s\.PGSQL\.(\d+))?$/s.exec(options.unix_sock ?? "");
  const address = /^(\[.*\]|[^:/]*)(?::(\d+))?$/s.exec(options.host ?? "");
  const [, host = options.host, port = options.port] = (options.unix_sock === undefined ? address : socket) ?? [];
  if (host?.includes(",")) throw invalid("The connection string names several hosts. Name only the primary.");
  if (port !== undefined && !(/^\d+$/.test(port) && Number(port) < 65_536))
    throw invalid("The port must be a number below 65536.");
  return { ...options, host: host?.replace(/^\[(.*)\]$/, "$1"), port };
}

function firstOfPath(path: string | undefined): string | undefined {
  const [, quoted, bare] = /^\s*(?:"((?:[^"]|"")*)"|([^,\s]+))/.exec(path ?? "") ?? [];
  const name = quoted?.replaceAll('""', '"') ?? bare?.toLowerCase();
  return name === "$user" ? undefined : name;
}

/** Poolers refuse a search path at login, so none is sent for `public`, where a session starts anyway. */
function schemaParameters({ schema, search_path, options }: Options): Record<string, string | undefined> {
  const name = schema ?? firstOfPath(search_path);
  const path = search_path ?? (schema && `"${schema.replaceAll('"', '""')}"`);
  if (path === undefined || /^"?public"?$/.test(path) || /\bsearch[_-]path=/.test(options ?? ""))
    return { schema: name, options };
  return { schema: name, options: `${options ?? ""} -c search_path=${path.replaceAll(/[\s\\]/g, "\\$&")}`.trim() };
}

function urlOf({ user = "", password, host = "", port, dbname = "" }: Options, parameters: Options): string {
  if (/[?#]/.test(dbname)) throw invalid("pg cannot read a ? or # in a database's name from a URL. Set `database`.");
  const login = [user, password ?? []].flat().map(encodeURIComponent).join(":");
  const server = host.includes(":") && !host.startsWith("/") ? `[${host}]` : encodeURIComponent(host);
  const query = Object.entries({ ...parameters, port: host ? undefined : port })
    .flatMap(([name, value]) => (value === undefined ? [] : `${name}=${encodeURIComponent(value)}`))
    .join("&");
  return `postgres://${login && `${login}@`}${server}${host && port ? `:${port}` : ""}/${encodeURI(dbname)}${query && `?${query}`}`;
}

/** Gives pg a URL that it reads as the string's author meant it. Reading that URL again changes nothing. */
export function readConnectionString(text: string, given: PoolConfig): ReadString {
  const options = withAddress(optionsOf(readPairs(text)));
  // pg would fall back on a local server. A template whose variables are unset gives such a string.
  if (!options.host && !options.dbname)
    throw invalid("The connection string names no host and no database. Set the variables that it is made from.");
  const { connect_timeout: seconds } = options;
  if (seconds !== undefined && !/^\d+$/.test(seconds)) throw invalid("connect_timeout must be a number of seconds.");
  const parameters = {
    ...tlsParameters(options, Boolean(given.ssl)),
    // The URL's `options` replace the configuration's, so a search path must not be all that they hold.
    ...schemaParameters({ options: given.options, ...options }),
    ...Object.fromEntries(PASSED_ON.map((name) => [name, options[name]])),
  };
  const config = {
    ...(seconds !== undefined && { connectionTimeoutMillis: Number(seconds) * 1000 }),
    ...given,
    connectionString: urlOf(options, parameters),
  };
  return { config, schema: parameters.schema };
}
