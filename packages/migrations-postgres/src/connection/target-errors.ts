import { FluensError, messageOf } from "@fluens/migrations/provider";

const EXAMPLE = "postgres://user@host:5432/database";

/** By what the driver or the server said. The first that matches is given. */
const REMEDIES: readonly (readonly [RegExp, string])[] = [
  [
    /no encryption|SSL off|(?:SSL|TLS)\b.*\brequired|connection is insecure/i,
    "If the server takes only encrypted connections, add sslmode=require to the URL or, where the host owns that, " +
      "set PGSSLMODE=no-verify. Otherwise check its pg_hba.conf.",
  ],
  [/does not support SSL/, "Turn TLS on at the server or, to connect unencrypted, use sslmode=disable."],
  [/^ENOENT.*\bopen\b/, "Check the files that sslrootcert, sslcert and sslkey name."],
  [/altnames/, "Use the host name that the certificate was issued for, or sslmode=verify-ca with sslrootcert."],
  [
    /self.signed|unable to (?:verify|get)/,
    "Name the provider's CA file with sslrootcert=FILE or, to encrypt without checking the server, use sslmode=require.",
  ],
  [/channel binding/, "Connect with a SCRAM password and no proxy in between, or remove channel_binding."],
  [/unsupported startup parameter/i, "A pooler cannot pass on a schema or options. Use the server's direct URL."],
  [/password authentication failed/, "Check the user and the password. In a URL, write a % of the password as %25."],
];

export function invalid(problem: string): FluensError {
  return new FluensError("invalid-options", `${problem} Pass a URL such as ${EXAMPLE}, a pg configuration or a Knex.`);
}

/** What to do about a failure to connect. */
export function remedyFor(error: unknown): string {
  const remedy = REMEDIES.find(([reason]) => reason.test(messageOf(error)))?.[1];
  return remedy ?? "Check that the server is running, and the host, port, database and credentials.";
}
