import { messageOf } from "@fluens/migrations/provider";
import { invalid } from "./config";
import { keyOf, withOption, type Settings } from "./string-options";

const PAIR =
  /\s*([^=;]+)=\s*(?:"((?:[^"]|"")*)"\s*|'((?:[^']|'')*)'\s*|\{((?:[^}]|\}\})*)\}\s*|([^;]*))(?:;[\s;]*|$)/gy;
/** What mssql reads rightly. It skips keys that it does not know, and takes any word but "false" for true. */
const LEFT_TO_MSSQL = new RegExp(
  "^(?:server|datasource|addr|address|networkaddress|user|uid|password|pwd|client(?:id|secret)|tenantid|token|" +
    "msi(?:endpoint|secret)|(?:current)?language|packetsize|workstationid|wsid)$",
);

interface Mssql {
  ConnectionPool: { parseConnectionString(text: string): Settings & { authentication_type?: string } };
}

function readByMssql(text: string): Settings {
  try {
    const { authentication_type: type, ...parsed } = (require("mssql") as Mssql).ConnectionPool.parseConnectionString(
      text,
    );
    // mssql fills in the default port, which would hide a named instance.
    const port = parsed.options.instanceName !== undefined && parsed.port === 1433 ? undefined : parsed.port;
    return { ...parsed, port, type: type === "default" ? undefined : type };
  } catch (error) {
    const reason = messageOf(error).replaceAll(/: ".*"/g, "");
    throw invalid(`The connection string cannot be read: ${reason.replace(/\.$/, "")}.`);
  }
}

/** Reads `Server=…;Database=…`, as ADO.NET and ODBC write it. */
export function fromAdoNet(text: string): Settings {
  const matches = [...text.matchAll(PAIR)];
  if (matches.map(([match]) => match).join("") !== text)
    throw invalid('The connection string cannot be read. Put a value that holds a semicolon in "quotes".');
  const read = readByMssql(text);
  const isRead = (key: string): boolean => {
    if (key === "authentication") return read.type !== undefined && !lacksClientId(read);
    // mssql knows `User Id` only with its space.
    return key === "userid" ? read.user !== undefined || read.type !== undefined : LEFT_TO_MSSQL.test(key);
  };
  return matches
    .map(([, name = "", double, single, braced, bare = ""]) => {
      const value = double?.replaceAll('""', '"') ?? single?.replaceAll("''", "'") ?? braced?.replaceAll("}}", "}");
      return [name, value ?? bare.trim()] as const;
    })
    .filter(([name, value]) => value !== "" && !isRead(keyOf(name)))
    .reduce(withOption, read);
}

/** tedious cannot use an Entra ID password without the id of an application. */
function lacksClientId(read: Settings): boolean {
  return read.type === "azure-active-directory-password" && !("clientId" in read);
}
