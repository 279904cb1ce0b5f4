import { invalid, type FlatConfig } from "./config";

export type Settings = Omit<FlatConfig, "options"> & { options: NonNullable<FlatConfig["options"]> };

/** What only another client's pool, driver or request timeout would use. */
const IGNORED = new RegExp(
  "^(?:connectionlimit|(?:pool|socket|request|command)timeout|driver|provider|persistsecurityinfo|pooling|" +
    "(?:min|max)poolsize|multipleactiveresultsets|marsconnection|connectretry(?:count|interval)|connectionlifetime|enlist)$",
);
const WINDOWS_LOGIN = /^(?:integratedsecurity|trustedconnection)$/;
const AUTHENTICATIONS = new Map([
  ["sqlpassword", undefined],
  ["activedirectorydefault", "azure-active-directory-default"],
  ["activedirectorymanagedidentity", "azure-active-directory-msi-vm"],
  ["activedirectorymsi", "azure-active-directory-msi-vm"],
]);
/** An option that was appended with the wrong separator, as in `;poolTimeout=5?encrypt=strict`. */
const SWALLOWED = /[?&;,\s](encrypt|database|trustServerCertificate)=/i;
const PLACEHOLDER = /^(?:[[{<][\w -]{0,20}password(?:[_ -]here)?[\]}>]|your_password(?:_here)?)$/i;

export function keyOf(name: string): string {
  return name.replaceAll(/[\s_]/g, "").toLowerCase();
}

function flag(name: string, value: string): boolean {
  if (/^(true|yes|1|mandatory)$/i.test(value)) return true;
  if (/^(false|no|0|optional)$/i.test(value)) return false;
  throw invalid(`The option ${name.trim()} must be true or false.`);
}

function authentication(value: string): string | undefined {
  if (AUTHENTICATIONS.has(keyOf(value))) return AUTHENTICATIONS.get(keyOf(value));
  throw invalid(
    "Authentication can be Sql Password, Active Directory Default or Active Directory Managed Identity. " +
      "For another kind, give tedious's configuration.",
  );
}

/** A misspelt option is refused, as it may be the one that was meant to protect the connection. */
export function withOption(settings: Settings, [name, value]: readonly [string, string]): Settings {
  const option = (added: Settings["options"]): Settings => ({
    ...settings,
    options: { ...settings.options, ...added },
  });
  const swallowed = SWALLOWED.exec(value)?.[1];
  if (swallowed !== undefined)
    throw invalid(
      `The connection string's ${swallowed} would be read as part of the value before it. Check the separator.`,
    );
  const key = keyOf(name);
  if (/^(database(name)?|initialcatalog)$/.test(key)) return { ...settings, database: value };
  if (/^(user(name|id)?|uid)$/.test(key)) return { ...settings, user: value };
  if (/^(password|pwd)$/.test(key)) return { ...settings, password: value };
  if (key === "domain") return { ...settings, domain: value };
  if (key === "authentication") return { ...settings, type: authentication(value) };
  if (key === "encrypt") return option({ encrypt: value.toLowerCase() === "strict" ? "strict" : flag(name, value) });
  if (key === "trustservercertificate") return option({ trustServerCertificate: flag(name, value) });
  if (key === "multisubnetfailover") return option({ multiSubnetFailover: flag(name, value) });
  if (key === "hostnameincertificate") return option({ serverName: value });
  if (key === "instancename") return option({ instanceName: value });
  if (key === "applicationintent") return option({ readOnlyIntent: keyOf(value) === "readonly" });
  if (/^app((lication)?name)?$/.test(key)) return option({ appName: value });
  if (/^(connect(ion)?|login)?timeout$/.test(key) && /^\d+$/.test(value))
    return option({ connectTimeout: Number(value) * 1000 });
  if (IGNORED.test(key) || (key === "schema" && value === "dbo")) return settings;
  if (WINDOWS_LOGIN.test(key)) {
    if (/^(false|no|0)$/i.test(value)) return settings;
    throw invalid("The driver cannot log in as the Windows user. Give a user and a password, and for NTLM a domain.");
  }
  if (key === "schema")
    throw invalid(
      "SQL Server takes no schema at login. Remove it, and set the user's DEFAULT_SCHEMA or use inSchema().",
    );
  // The name is not shown: it may be the rest of a password that lacks its escaping.
  throw invalid(
    "The connection string has an option that is not known. It takes database, user, password, domain, authentication, " +
      "encrypt, trustServerCertificate, hostNameInCertificate, instanceName, multiSubnetFailover, applicationName and connectTimeout.",
  );
}

/** What follows from several options together. */
export function completed(settings: Settings): FlatConfig {
  const { server = "", password = "", type, user, options } = settings;
  if (PLACEHOLDER.test(password))
    throw invalid("The password is still the provider's placeholder. Put the real one there, without the braces.");
  // Azure prints `*.database.windows.net`, but tedious also greets the server by this name. The host's own is stricter.
  const { serverName, ...others } = options;
  const coversHost = serverName?.startsWith("*.") && server.toLowerCase().endsWith(serverName.slice(1).toLowerCase());
  // With an identity of Azure's, the user is that identity's client id.
  const identity = user && /-(default|msi-vm)$/.test(type ?? "") && { clientId: user };
  return {
    ...identity,
    ...settings,
    server: server.replace(/^\[(.*)\]$/, "$1"),
    options: coversHost ? others : options,
  };
}
