import { bareConnectionString } from "@fluens/migrations/provider";
import { fromAdoNet } from "./ado-net";
import { EXAMPLE, invalid, type FlatConfig } from "./config";
import { completed, withOption, type Settings } from "./string-options";

const URL_FORM = /^(?:sqlserver|mssql(?:\+\w+)?):\/\//i;
/** `sqlserver://host\instance:port;key=value;…`, as Prisma and JDBC write it. */
const PROPERTY_FORM = /^(?:jdbc:)?sqlserver:\/\/(\[[^\]]*\]|[^:;@/?]*)(?::(\d+))?;(?=\s*[\w ]+=|$)(.*)$/is;
/** Braces protect a value, or a part of one, that holds a semicolon. */
const PROPERTY = /([^=;]+)=((?:\{(?:[^}]|\}\})*\}|[^;])*)/g;

function address(host: string, port: string): Settings {
  return { server: host, port: port === "" ? undefined : Number(port), options: {} };
}

function fromProperties([, host = "", port = "", properties = ""]: RegExpExecArray): Settings {
  if (/[^\s;]/.test(properties.replaceAll(PROPERTY, "")))
    throw invalid("The connection string cannot be read. Put a value that holds a semicolon in {braces}.");
  const unbrace = (value: string): string =>
    value.trim().replaceAll(/\{((?:[^}]|\}\})*)\}/g, (_, inside: string) => inside.replaceAll("}}", "}"));
  const pairs = [...properties.matchAll(PROPERTY)].map(([, name = "", value = ""]) => [name, unbrace(value)] as const);
  return pairs.reduce(withOption, address(host, port));
}

function readUrl(text: string): [Settings, URLSearchParams] {
  try {
    const { hostname, port, username, password, pathname, searchParams, hash } = new URL(text);
    const [host = "", user, secret, database] = [hostname, username, password, pathname.slice(1)].map(
      decodeURIComponent,
    );
    // An unescaped # or / in the password would turn the user's name into the host.
    if (hash === "" && !pathname.includes("@")) {
      return [{ ...address(host, port), user, password: secret, database: database || undefined }, searchParams];
    }
  } catch {
    // Node's own error holds the whole URL.
  }
  throw invalid(`The URL is not of the form ${EXAMPLE}. Percent-encode characters such as # / ? % in the password.`);
}

function read(text: string): Settings {
  const properties = PROPERTY_FORM.exec(text);
  if (properties) return fromProperties(properties);
  if (URL_FORM.test(text)) {
    const [settings, options] = readUrl(text);
    return [...options].reduce(withOption, settings);
  }
  if (/^[\w ]+=/.test(text)) return fromAdoNet(text);
  throw invalid("sqlserver() was given text that is neither a SQL Server URL nor a connection string.");
}

export function parseConnectionString(text: string): FlatConfig {
  return completed(read(bareConnectionString(text)));
}
