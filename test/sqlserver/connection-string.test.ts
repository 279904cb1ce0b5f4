import { sqlserver, type SqlServerTarget } from "@fluens/migrations-sqlserver";
import knex from "knex";
import { onCleanup } from "../support/cleanup";

/** What tedious would be given. Nothing connects. */
function settingsOf(target: SqlServerTarget) {
  const provider = sqlserver(target);
  onCleanup(() => provider.close());
  const { server, authentication, options } = provider.knex().client._generateConnection();
  return {
    server,
    type: authentication.type,
    ...authentication.options,
    password: authentication.options.password,
    ...options,
  };
}

const login = { userName: "sa", password: "p;@/}" };

test.each<SqlServerTarget>([
  "sqlserver://sa:p%3B%40%2F%7D@localhost:1444/shop",
  "mssql://sa:p;%40%2F%7D@localhost:1444/shop",
  "sqlserver://localhost:1444;database=shop;user=sa;password={p;@/}}}",
  "jdbc:sqlserver://localhost:1444;databaseName=shop;user=sa;password=p{;}@/};",
  'Server=tcp:localhost,1444;Database=shop;User Id=sa;Password="p;@/}";Request Timeout=5',
  'Server=tcp:localhost,1444;Database=shop;UserId=sa;Password="p;@/}"',
  "Driver={ODBC Driver 18 for SQL Server};Server=tcp:localhost,1444;Database=shop;Uid=sa;Pwd={p;@/}}};Encrypt=yes;",
  `'Server=localhost,1444;Initial Catalog=shop;Persist Security Info=False;User ID=sa;Password="p;@/}";'\r`,
  "mssql+pyodbc://sa:p;%40%2F%7D@localhost:1444/shop?driver=ODBC+Driver+18+for+SQL+Server",
  { host: "localhost", port: 1444, database: "shop", user: "sa", password: login.password },
  {
    server: "localhost",
    authentication: { type: "default", options: login },
    options: { port: 1444, database: "shop", requestTimeout: 5 },
  },
])("%j is encrypted, checks the certificate and has no request timeout", (target) => {
  const safe = { encrypt: true, trustServerCertificate: false, requestTimeout: 0 };
  expect(settingsOf(target)).toMatchObject({ server: "localhost", port: 1444, database: "shop", ...login, ...safe });
});

test.each([
  "sqlserver://localhost/shop?encrypt=false&trustServerCertificate=true",
  "sqlserver://localhost;encrypt=false;trustServerCertificate=true",
  "Server=localhost;Encrypt=False;TrustServerCertificate=True",
])("%s turns the protection off", (target) => {
  expect(settingsOf(target)).toMatchObject({ encrypt: false, trustServerCertificate: true });
});

test("a named instance is found without a port", () => {
  for (const target of ["Server=localhost\\SQLEXPRESS", "sqlserver://localhost\\SQLEXPRESS;database=a"]) {
    const { server, instanceName, port } = settingsOf(target);
    expect([server, instanceName, port]).toEqual(["localhost", "SQLEXPRESS", undefined]);
  }
});

test.each<[string, object]>([
  ['Server=a.invalid;Authentication="Active Directory Default";', { type: "azure-active-directory-default" }],
  [
    "jdbc:sqlserver://a.invalid;authentication=ActiveDirectoryMSI;user=id",
    { type: "azure-active-directory-msi-vm", clientId: "id" },
  ],
  ["Server=[::1],1444;Host Name In Certificate=a.invalid", { server: "::1", port: 1444, serverName: "a.invalid" }],
  ["Server=a.invalid;Trust Server Certificate=True", { trustServerCertificate: true }],
])("%s is read whole", (target, settings) => {
  expect(settingsOf(target)).toMatchObject(settings);
});

test("a wildcard that covers the host leaves the host's own name to be checked", () => {
  const settings = settingsOf("jdbc:sqlserver://a.db.invalid:1433;hostNameInCertificate=*.db.invalid;loginTimeout=30;");
  expect(settings.serverName).toBeUndefined();
  expect(settings).toMatchObject({ server: "a.db.invalid", trustServerCertificate: false });
});

test("Entra ID settings reach the driver", () => {
  const options = { clientId: "a", clientSecret: "b", tenantId: "c" };
  const type = "azure-active-directory-service-principal-secret";
  expect(settingsOf({ server: "localhost", authentication: { type, options } })).toMatchObject({ type, ...options });
});

test.each([
  "postgres://sa:secret@localhost/shop",
  "sqlserver://sa:secret#1@localhost/shop",
  "sqlserver://sa:secret@localhost/shop?encript=true",
  "sqlserver://sa:secret@localhost/shop?encrypt=maybe",
  "sqlserver://localhost;password=a;secret=1",
  "sqlserver://sa:secret@localhost/shop?requestTimeout=5?encrypt=strict",
  "Password=secret",
  "Server=localhost;Password=secret;TrustServerCertificate=Flase",
  "Server=localhost;Password=secret;Databse=shop",
  "Server=localhost;Password=a;secret",
  "Server=localhost;Password={your_password}",
  "Server=localhost;Integrated Security=true",
  "Server=localhost;Password=secret;Authentication=Active Directory Password",
  "sqlserver://localhost;password=a;secret",
  "sqlserver://localhost;password=secret;schema=app",
])("%s is refused on connecting, without its password", async (target) => {
  const provider = sqlserver(target);
  expect(() => provider.knex()).toThrow("Pass a URL");
  await expect(provider.connect()).rejects.toMatchObject({
    code: "invalid-options",
    message: expect.not.stringContaining("secret"),
  });
});

test("no database, or another database's Knex, is refused at once", () => {
  expect(() => sqlserver(undefined)).toThrow("DATABASE_URL");
  expect(() => sqlserver(knex({ client: "pg" }))).toThrow("a Knex for pg");
});
