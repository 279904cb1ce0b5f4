import type { Pairs } from "./string-forms";
import { invalid } from "./target-errors";

/** Each option under libpq's name, with what Npgsql, JDBC, Prisma and pg8000 call it. */
const OPTIONS = {
  host: ["server"],
  port: [],
  dbname: ["database", "db"],
  user: ["username", "userid", "uid"],
  password: ["pwd"],
  unix_sock: [],
  schema: [],
  search_path: ["currentschema"],
  options: [],
  connect_timeout: ["timeout", "logintimeout"],
  ssl: [],
  sslmode: [],
  sslrootcert: ["rootcertificate"],
  sslcert: ["sslcertificate"],
  sslkey: [],
  sslaccept: [],
  sslfactory: [],
  sslnegotiation: [],
  uselibpqcompat: [],
  trust_server_certificate: [],
  channel_binding: [],
  application_name: [],
  fallback_application_name: [],
  client_encoding: [],
  statement_timeout: [],
  lock_timeout: [],
  idle_in_transaction_session_timeout: [],
  query_timeout: [],
} as const;

type OptionName = keyof typeof OPTIONS;
export type Options = Partial<Record<OptionName, string>>;

/** What tunes another client's pool, caches or time limits, or only labels the URL. */
const IGNORED = new RegExp(
  "^(?:pgbouncer|supa|workaround|connectionlimit|pool\\w*|(?:min|max)(?:imum)?poolsize|(?:socket|command)timeout|" +
    "max(?:idle)?connectionlifetime|connection(?:idle)?lifetime|(?:prepared)?statementcachesize|preparethreshold|" +
    "(?:tcp)?keepalive\\w*|noresetonclose|includeerrordetail|persistsecurityinfo)$",
);
/** With one host, these ask for nothing that a migration would not find out by writing. */
const HARMLESS = /^(?:targetsessionattrs=(?:any|read-write|primary)|gssencmode=(?:disable|prefer)|sslsni=1)$/;
/** An option that was appended with the wrong separator, as in `?pgbouncer=true?sslmode=require`. */
const SWALLOWED = /[?&;,\s](ssl(?: ?mode|rootcert|accept)?|channel_binding|(?:current)?schema)=/i;
const PLACEHOLDER = /^(?:[[{<](?:your|db|enter)?[\w -]{0,20}(?:password|redacted)(?:[_ -]here)?[\]}>]|\*{4,})$/i;

function keyOf(name: string): string {
  return name.replaceAll(/[\s_]/g, "").toLowerCase();
}

const NAME_BY_KEY = new Map(
  Object.entries(OPTIONS).flatMap(([name, others]) => [keyOf(name), ...others].map((key) => [key, name as OptionName])),
);

/** An unknown option is refused, as it may be the one that was meant to protect the connection or to pick the schema. */
export function optionsOf(pairs: Pairs): Options {
  const options: Options = {};
  for (const [given, value] of pairs) {
    const swallowed = SWALLOWED.exec(value)?.[1];
    if (swallowed !== undefined) {
      throw invalid(
        `The connection string's ${swallowed} would be read as part of the value before it. In a URL, put ? before the first option and & before the others.`,
      );
    }
    const key = keyOf(given);
    const name = NAME_BY_KEY.get(key);
    if (name !== undefined) {
      if (value !== "") options[name] = value;
    } else if (!IGNORED.test(key) && !HARMLESS.test(`${key}=${value}`)) {
      // The name is not shown: it may be the rest of a password that lacks its escaping.
      throw invalid(
        "The connection string has an option that Fluens cannot honour, or a password that lacks its escaping. " +
          "It takes sslmode, sslrootcert, sslcert, sslkey, channel_binding, schema, options, application_name and connect_timeout.",
      );
    }
  }
  if (PLACEHOLDER.test(options.password ?? ""))
    throw invalid("The password is still the provider's placeholder. Put the real one there, without the brackets.");
  return options;
}
