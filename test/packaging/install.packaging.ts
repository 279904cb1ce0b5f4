// These tests download packages, so they run with `npm run test:packaging` and not with `npm test`.
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { describeCatalog } from "../support/catalog";
import { createDatabase } from "../support/database";
import { startProcess } from "../support/processes";
import { createFolder, migrationSource, repositoryRoot, type TestProject } from "../support/project";

jest.setTimeout(600_000);

async function run(cwd: string, [command = "", ...args]: string[], env = {}) {
  const { code, stdout, stderr } = await startProcess(command, args, { cwd, env }).done;
  if (code !== 0) throw new Error(`${command} ${args.join(" ")} exited with ${code}:\n${stdout}${stderr}`);
  return stdout;
}

async function tarballs() {
  const { dir } = createFolder();
  const workspaces = ["--workspace=packages/migrations", "--workspace=packages/migrations-postgres"];
  await run(repositoryRoot, ["npm", "pack", ...workspaces, "--pack-destination", dir]);
  return fs.readdirSync(dir).map((file) => path.join(dir, file));
}

/** A repository of the work tree as it is now, committed or not. */
async function gitUrl() {
  const { dir } = createFolder();
  const git = ["git", `--git-dir=${dir}/.git`, `--work-tree=${repositoryRoot}`];
  const author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  await run(dir, ["git", "init"]);
  await run(repositoryRoot, [...git, "add", "--all"]);
  await run(repositoryRoot, [...git, ...author, "commit", "--no-gpg-sign", "--message=Snapshot"]);
  return [`git+${pathToFileURL(dir).href}`];
}

describe.each([
  { source: "npm pack tarballs", specs: tarballs, provider: "@fluens/migrations-postgres" },
  { source: "a git URL", specs: gitUrl, provider: "@fluens/migrations/postgres" },
])("installed into an empty folder from $source", ({ specs, provider }) => {
  let app: TestProject;
  const fluens = (args: string[], env = {}) => run(app.dir, ["npx", "--no", "--", "fluens", ...args], env);
  const npmInstall = (...names: string[]) => run(app.dir, ["npm", "install", "--prefer-offline", ...names]);
  const spellings = [...new Set([provider, "@fluens/migrations/postgres"])];
  const createUsers = `this.create.table("users").withColumn("email").asCitext();`;

  beforeAll(async () => {
    app = createFolder({ "package.json": "{}" });
    await npmInstall(...(await specs()));
  });

  test("every package has its README and licence, and no sources or build state", () => {
    const scope = path.join(app.dir, "node_modules/@fluens");
    for (const name of fs.readdirSync(scope)) {
      const files = fs.readdirSync(path.join(scope, name), { recursive: true, encoding: "utf8" });
      expect(files).toEqual(expect.arrayContaining(["README.md", "LICENSE"]));
      expect(files.filter((file) => /(?<!\.d)\.ts$|\.tsbuildinfo$/.test(file))).toEqual([]);
    }
  });

  test("the only database driver is pg", async () => {
    const installed: { name: string }[] = JSON.parse(await run(app.dir, ["npm", "query", "*"]));
    const drivers = installed
      .map(({ name }) => name)
      .filter((name) => /^(?!@types)(pg$|.*(pglite|sqlite|mssql|tedious))/.test(name));
    expect(drivers).toEqual(["pg"]);
  });

  test("init, new, up and verify work", async () => {
    const db = await createDatabase();
    const env = { DATABASE_URL: db.url };
    await fluens(["init"]);
    await fluens(["new", "create_users"]);
    const file = "migrations/0001_create_users.ts";
    const scaffold = fs.readFileSync(path.join(app.dir, file), "utf8");
    app.write(file, scaffold.replace("up(): void {", `$&${createUsers}`));

    await expect(fluens(["verify"], env)).rejects.toThrow("create_users");
    await fluens(["up"], env);
    await fluens(["verify"], env);
    expect(await describeCatalog(db)).toContain("column public.users.email citext not null");
  });

  test.each([
    { format: "mjs", load: (names: string, from: string) => `import { ${names} } from "${from}";` },
    { format: "cjs", load: (names: string, from: string) => `const { ${names} } = require("${from}");` },
  ] as const)("a .$format host migrates and verifies", async ({ format, load }) => {
    app.write(`${format}/1_users.${format}`, migrationSource(createUsers, { format }));
    for (const spelling of spellings) {
      const db = await createDatabase();
      app.write(
        `host.${format}`,
        `${load("createMigrator", "@fluens/migrations")} ${load("postgres", spelling)}
        const migrator = createMigrator({ provider: postgres(process.argv[2]), migrations: "./${format}" });
        migrator.up().then(() => migrator.verify()).finally(() => migrator.close());`,
      );
      await run(app.dir, [process.execPath, `host.${format}`, db.url]);
      expect(await describeCatalog(db)).toContain("column public.users.email citext not null");
    }
  });

  describe("a host that esbuild has bundled", () => {
    // knex names every driver, and node-postgres is CommonJS, so any bundle of them needs these.
    const drivers = [
      "better-sqlite3",
      "sqlite3",
      "tedious",
      "mysql",
      "mysql2",
      "mariadb",
      "oracledb",
      "pg-query-stream",
    ];
    const whole = drivers.map((name) => `--external:${name}`);
    const banner = `--banner:js=import { createRequire } from "node:module"; const require = createRequire(import.meta.url);`;

    beforeAll(async () => {
      await npmInstall("--save-dev", "esbuild");
      app.write(
        "listed/users.ts",
        migrationSource(
          `${createUsers}
          this.create.table("posts").withColumn("id").asInt32().primaryKey().withColumn("views").asInt32();
          this.execute.withConnection((knex) => knex("posts").insert({ id: 1, views: 0 }));
          this.backfill("views").onTable("posts").once().transform(() => ({ views: 7 }));`,
          { statics: { version: 1 } },
        ),
      );
      app.write(
        "bundled.ts",
        `import { createMigrator } from "@fluens/migrations";
        import { postgres } from "${provider}";
        import CreateUsers from "./listed/users";
        const [url, migrations = [CreateUsers]] = process.argv.slice(2);
        const migrator = createMigrator({ provider: postgres(url), migrations, largeTableBytes: 0 });
        migrator.up()
          .then(() => migrator.background.work({ untilDone: true }))
          .then(() => migrator.verify({ drift: true }))
          .finally(() => migrator.close());`,
      );
    });

    async function bundle(dir: string, file: string, flags: string[]) {
      const esbuild = ["npx", "--no", "--", "esbuild", "bundled.ts", "--bundle", "--platform=node"];
      await run(app.dir, [...esbuild, "--minify", "--keep-names", `--outfile=${path.join(dir, file)}`, ...flags]);
    }

    test.each([
      { title: "CommonJS, with no node_modules", file: "host.cjs", flags: whole },
      { title: "an ES module, with no node_modules", file: "host.mjs", flags: ["--format=esm", banner, ...whole] },
      { title: "CommonJS, beside its packages", file: "host.cjs", flags: ["--packages=external"] },
      { title: "an ES module, beside its packages", file: "host.mjs", flags: ["--format=esm", "--packages=external"] },
    ])("migrates, backfills and verifies as $title", async ({ file, flags }) => {
      const dir = flags.includes("--packages=external") ? path.join(app.dir, "out") : createFolder().dir;
      await bundle(dir, file, flags);
      const db = await createDatabase();
      await run(dir, [process.execPath, file, db.url]);
      expect(await describeCatalog(db)).toContain("column public.users.email citext not null");
      expect(await db.query("SELECT views FROM posts")).toEqual([{ views: 7 }]);
    });

    test("is told to list its classes when a folder's files cannot import Fluens", async () => {
      const { dir } = createFolder({ "migrations/1_users.ts": migrationSource(createUsers) });
      await bundle(dir, "host.cjs", whole);
      const host = [process.execPath, "host.cjs", (await createDatabase()).url, "migrations"];
      await expect(run(dir, host)).rejects.toThrow(/^\S+: Migration 1_users: it cannot find .* list the classes/m);
    });
  });

  test("ES modules can import every export by name", async () => {
    app.write(
      "names.mjs",
      `import { createRequire } from "node:module";
      for (const name of process.argv.slice(2)) {
        const namespace = await import(name);
        for (const key of Object.keys(createRequire(import.meta.url)(name))) if (!(key in namespace)) console.log(key);
      }`,
    );
    const names = ["@fluens/migrations", "@fluens/migrations/provider", "@fluens/migrations/contract", ...spellings];
    expect(await run(app.dir, [process.execPath, "names.mjs", ...names])).toBe("");
  });

  test.each([
    { module: "node16", extension: "mts" },
    { module: "node16", extension: "cts" },
    { module: "preserve", extension: "ts" },
  ])("a .$extension file has types under module $module, asCitext() too", async ({ module, extension }) => {
    const file = `typed.${extension}`;
    const tsc = [
      process.execPath,
      path.join(repositoryRoot, "node_modules/typescript/bin/tsc"),
      "--noEmit",
      "--strict",
    ];
    for (const spelling of spellings) {
      app.write(
        file,
        `import { createMigrator, FluensMigration } from "@fluens/migrations";
        import { postgres } from "${spelling}";
        class CreateUsers extends FluensMigration {
          up(): void {
            ${createUsers}
            // @ts-expect-error This compiles only if the builders have lost their types.
            ${createUsers.replace("asCitext", "asNonsense")}
          }
        }
        createMigrator({ provider: postgres("postgres://localhost/app"), migrations: [CreateUsers] });`,
      );
      expect(await run(app.dir, [...tsc, "--types", "node", "--module", module, file])).toBe("");
    }
  });

  test("PGlite is asked for when it is missing, and works once it is installed", async () => {
    app.write("embedded/1_users.ts", migrationSource(createUsers));
    const options = ["--url", "pglite:data", "--dir", "embedded"];
    await expect(fluens(["up", ...options])).rejects.toThrow("npm install @electric-sql/pglite");
    await npmInstall("@electric-sql/pglite");
    await fluens(["up", ...options]);
    await fluens(["verify", ...options]);
  });
});
