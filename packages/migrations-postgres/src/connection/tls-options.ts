import type { Options } from "./string-options";
import { invalid } from "./target-errors";

/** `require` has libpq's meaning. pg cannot try TLS and go on without, so `allow` and `prefer` insist on it. */
const MODES = new Map([
  ...["disable", "false", "0"].map((name) => [name, "disable"] as const),
  ...["allow", "prefer", "require", "noverify"].map((name) => [name, "require"] as const),
  ["verifyca", "verify-ca"],
  ...["verifyfull", "true", "1"].map((name) => [name, "verify-full"] as const),
]);

function modeOf({ sslmode, ssl }: Options): string | undefined {
  const stated = sslmode ?? ssl;
  const mode = MODES.get(stated?.replaceAll("-", "").toLowerCase() ?? "");
  if (stated === undefined || mode !== undefined) return mode;
  throw invalid("sslmode must be disable, require, verify-ca or verify-full.");
}

/** How libpq, Prisma, JDBC and Npgsql ask for a check of the certificate, apart from the mode. */
function asksForCheck({ sslrootcert, sslaccept, sslfactory, trust_server_certificate: trust }: Options): boolean {
  return (
    sslrootcert === "system" ||
    (sslaccept !== undefined && sslaccept !== "accept_invalid_certs") ||
    (sslfactory !== undefined && !sslfactory.endsWith(".NonValidatingFactory")) ||
    (trust !== undefined && trust.toLowerCase() !== "true")
  );
}

/** The TLS parameters of a URL for pg. `hasOwnTls` is for a configuration whose `ssl` they would replace. */
export function tlsParameters(options: Options, hasOwnTls: boolean): Record<string, string | undefined> {
  const { sslkey, channel_binding: binding = "prefer" } = options;
  if (!/^(?:disable|prefer|require)$/i.test(binding))
    throw invalid("channel_binding must be disable, prefer or require.");
  const bound = binding.toLowerCase() === "require";
  // Prisma's sslcert is the CA. A client's certificate comes with its key.
  const sslcert = sslkey === undefined ? undefined : options.sslcert;
  const root = options.sslrootcert ?? (sslkey === undefined ? options.sslcert : undefined);
  const sslrootcert = root === "system" ? undefined : root;

  let sslmode = modeOf(options) ?? (bound && !hasOwnTls ? "require" : undefined);
  if (sslmode === "disable" && bound) throw invalid("channel_binding=require needs TLS. Use sslmode=require.");
  if (sslmode !== "disable" && asksForCheck(options)) sslmode = "verify-full";
  // Any host can get a certificate from a public CA, so with those the name must count.
  if (sslmode === "verify-ca" && sslrootcert === undefined) sslmode = "verify-full";
  // That asks for pg's own meaning of every mode.
  if (options.uselibpqcompat === "false" && /^(?:prefer|require|verify-ca)$/.test(options.sslmode ?? ""))
    sslmode = "verify-full";
  if (sslmode === "require" && hasOwnTls) sslmode = undefined;
  // A server offers no TLS on its Unix socket.
  if (options.host?.startsWith("/") && !bound) return { sslmode: sslmode && "disable" };
  return {
    sslmode,
    sslrootcert,
    sslcert,
    sslkey,
    channel_binding: bound ? "require" : undefined,
    uselibpqcompat: sslmode === "require" || sslmode === "verify-ca" ? "true" : undefined,
  };
}
