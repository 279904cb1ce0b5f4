import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { postgres } from "@fluens/migrations-postgres";
import { Client } from "pg";
import { serverUser, startCluster } from "../../scripts/servers/postgres";
import { onCleanup } from "../support/cleanup";
import { createFolder } from "../support/project";

const RULES = `hostssl all trusted 127.0.0.1/32 trust
hostssl all plain 127.0.0.1/32 password
hostssl all all 127.0.0.1/32 scram-sha-256
`;

function selfSigned(dir: string, name: string): string {
  const args = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=localhost`.split(" ");
  execFileSync("openssl", [...args, "-keyout", `${name}.key`, "-out", `${name}.crt`], { cwd: dir, stdio: "ignore" });
  return path.join(dir, `${name}.crt`);
}

/** Whether the connection is encrypted, through a session and through Knex, or why there is none. */
async function outcomeOf(url: string): Promise<string[]> {
  const provider = postgres(url);
  const sql = "SELECT 'ssl ' || ssl AS state FROM pg_stat_ssl WHERE pid = pg_backend_pid()";
  const attempts = [
    provider.connect().then((session) => session.query(sql).finally(() => session.release())),
    provider
      .knex()
      .raw(sql)
      .then(({ rows }) => rows),
  ];
  const outcomes = attempts.map((rows) => rows.then(([row]) => row.state).catch((error: Error) => error.message));
  return await Promise.all(outcomes).finally(() => provider.close());
}

test("each TLS mode means what it means to libpq, on a server with a certificate of its own", async () => {
  const { dir } = createFolder({ "pg_hba.conf": RULES });
  const [ca, otherCa] = [selfSigned(dir, "server"), selfSigned(dir, "other")];
  const key = path.join(dir, "server.key");
  fs.chmodSync(dir, 0o755);
  fs.chownSync(key, serverUser().uid ?? -1, -1);
  const settings = { ssl: "on", ssl_cert_file: ca, ssl_key_file: key, hba_file: path.join(dir, "pg_hba.conf") };
  const cluster = await startCluster({ settings });
  onCleanup(() => cluster.remove());
  const admin = new Client(`${cluster.url}?sslmode=no-verify`);
  await admin.connect();
  await admin.query("CREATE USER trusted; CREATE USER plain PASSWORD 'plain'").finally(() => admin.end());

  const { url } = cluster;
  const as = (user: string) => Object.assign(new URL(url), { username: user, password: user }).href;
  const bound = "sslmode=require&channel_binding=require";
  for (const [target, outcome, remedy = outcome] of [
    [url, "no encryption", "add sslmode=require"],
    [`${url}?sslmode=require`, "ssl true"],
    [`${url}?sslmode=prefer`, "ssl true"],
    [`${url}?sslmode=require&sslrootcert=${otherCa}`, "self-signed"],
    [`${url}?sslmode=require&sslcert=${otherCa}`, "self-signed"],
    [`${url}?sslmode=verify-ca&sslrootcert=${ca}`, "ssl true"],
    [`${url}?sslmode=verify-full`, "self-signed", "sslrootcert=FILE"],
    [`${url}?sslmode=verify-full&sslrootcert=${ca}`, "altnames", "verify-ca"],
    [`${url.replace("127.0.0.1", "localhost")}?sslmode=verify-full&sslrootcert=${ca}`, "ssl true"],
    [`${url}?sslmode=verify-full&sslrootcert=${ca}.missing`, "ENOENT", "files that sslrootcert"],
    [`${url}?${bound}`, "ssl true"],
    [`${as("plain")}?sslmode=require`, "ssl true"],
    [`${as("plain")}?${bound}`, "channel binding"],
    [`${as("trusted")}?${bound}`, "channel binding"],
  ] as [string, string, string?][]) {
    const expected = [expect.stringContaining(remedy), expect.stringContaining(outcome)];
    expect([target, ...(await outcomeOf(target))]).toEqual([target, ...expected]);
  }
});
