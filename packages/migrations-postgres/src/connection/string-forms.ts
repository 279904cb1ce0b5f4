import { bareConnectionString } from "@fluens/migrations/provider";
import { invalid } from "./target-errors";

/** What a connection string states, in order and under the names that it uses. */
export type Pairs = readonly (readonly [name: string, value: string])[];

const PSQL_COMMAND = /^(?:PGPASSWORD=\S*\s+psql\s|psql\s+-)/;
/** SQLAlchemy names its driver after a plus. */
const SCHEME = /^(?:jdbc:)?postgres(?:ql)?(?:\+\w+)?:\/\//i;
const ADDRESS =
  /^(?<host>\[[\da-f:.]+\]|[^\s:/?#@[\]]*)(?::(?<port>\d*))?(?:\/(?<dbname>[^?#@]*))?(?:\?(?<query>\w[\w.-]*=.*|))?$/is;
const SEVERAL_HOSTS = /(?:^|@)[^@/?]*,[^@/?]*(?:[/?][^@]*)?$/;
/** A password that may as well be a port, or hold the host, where an @ follows in the database's name. */
const MAY_HOLD_ADDRESS = /^\d+\/|@.*[/?]/s;
const LIBPQ_PAIR = /\s*(\w+)\s*=\s*(?:'((?:[^'\\]|\\.)*)'|((?:[^\s'\\]|\\.)(?:[^\s\\]|\\.)*|$))/gsy;
const NPGSQL_PAIR = /\s*(\w[\w ]*)=\s*(?:"((?:[^"]|"")*)"\s*|'((?:[^']|'')*)'\s*|([^;]*))(?:;+|$)/gy;

/** A % that begins no escape stands for itself. */
function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function addressPairs(address: string): Pairs {
  const { host = "", port = "", dbname = "", query = "" } = ADDRESS.exec(address)?.groups ?? {};
  return [["host", decoded(host)], ["port", port], ["dbname", decoded(dbname)], ...new URLSearchParams(query)];
}

/** The login ends at the first @ that an address follows, so most passwords need no escaping. */
function fromUrl(rest: string): Pairs {
  if (ADDRESS.test(rest)) return addressPairs(rest);
  const end = [...rest.matchAll(/@/g)].find(({ index }) => ADDRESS.test(rest.slice(index + 1)))?.index;
  const [, user, password = ""] = /^([^:/?]*)(?::(.*))?$/s.exec(rest.slice(0, end)) ?? [];
  if (end !== undefined && user !== undefined && !MAY_HOLD_ADDRESS.test(password))
    return [["user", decoded(user)], ["password", decoded(password)], ...addressPairs(rest.slice(end + 1))];
  if (SEVERAL_HOSTS.test(rest)) throw invalid("The URL names several hosts. Name only the primary.");
  throw invalid(
    "The URL cannot be read. Put an IPv6 address in [brackets], and percent-encode @ / ? # in the password and the database's name.",
  );
}

function matchesCovering(text: string, pair: RegExp, remedy: string): RegExpExecArray[] {
  const matches = [...text.matchAll(pair)];
  if (matches.map(([match]) => match).join("") === text) return matches;
  throw invalid(`The connection string cannot be read. ${remedy}`);
}

function fromLibpq(text: string): Pairs {
  return matchesCovering(text, LIBPQ_PAIR, "Put a value that holds a space in 'quotes'.").map(
    ([, name = "", quoted, bare = ""]) => [name, (quoted ?? bare).replaceAll(/\\(.)/gs, "$1")],
  );
}

function fromNpgsql(text: string): Pairs {
  return matchesCovering(text, NPGSQL_PAIR, 'Put a value that holds a semicolon in "quotes".').map(
    ([, name = "", double, single, bare = ""]) => [
      name,
      double?.replaceAll('""', '"') ?? single?.replaceAll("''", "'") ?? bare.trim(),
    ],
  );
}

/** Reads a URL (libpq's, JDBC's or SQLAlchemy's), libpq's `host=… dbname=…`, or Npgsql's `Host=…;Database=…`. */
export function readPairs(given: string): Pairs {
  // A provider's "connect" page prints the string after `psql`.
  const text = bareConnectionString(given.replace(/^\s*psql\s/, ""));
  if (SCHEME.test(text)) return fromUrl(text.replace(SCHEME, ""));
  if (PSQL_COMMAND.test(given.trim()))
    throw invalid("postgres() was given a psql command with options. Copy the provider's URL instead.");
  if (/^[\w ]+=[^=]*;/.test(text)) return fromNpgsql(text);
  if (/^\w+\s*=/.test(text)) return fromLibpq(text);
  throw invalid("postgres() was given text that is not a PostgreSQL URL or connection string.");
}
