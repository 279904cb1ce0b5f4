import fs from "node:fs";
import path from "node:path";
import { FLUENS_COMMAND, type Command } from "../measure";
import * as spellings from "./spellings";
import { migrationBodies, writeMigrations, type Spelling } from "./workload";

export interface Contender {
  readonly name: string;
  /** Writes a history of `count` migrations into `dir`. */
  write(dir: string, count: number): void;
  /** Applies what is pending. */
  apply(url: string, dir: string): Command;
  /** What runs at an application's start, when nothing is pending. */
  startUp(url: string, dir: string): Command;
}

/** Those that are timed side by side. */
export interface Field {
  /** Names its folders and databases. */
  readonly id: string;
  /** Node and the driver sending the finished SQL at once, with no history. */
  readonly limit: Contender;
  readonly api: Contender;
  readonly cli: Contender;
  /** The Node peers run through their APIs, which start faster than their commands. */
  readonly peers: readonly Contender[];
}

function host(name: string, ...args: string[]): Command {
  return [process.execPath, path.join(__dirname, "hosts", `${name}.js`), ...args];
}

function tool(name: string, spelling: Spelling, apply: Contender["apply"], startUp = apply): Contender {
  return { name, write: (dir, count) => writeMigrations(dir, spelling, count), apply, startUp };
}

function hosted(name: string, spelling: Spelling, script = name): Contender {
  return tool(name, spelling, (url, dir) => host(script, url, dir));
}

/** knex and kysely leave the loading of TypeScript to the host, and tsx is the usual choice. */
function underTsx(name: string, spelling: Spelling): Contender {
  return tool(`${name} and tsx`, spelling, (url, dir) => {
    const [node, ...args] = host(name, url, dir);
    return [node, "--require", require.resolve("tsx/cjs"), ...args];
  });
}

function limit(script: string, spelling: Spelling): Contender {
  return {
    name: "Limit",
    write: (dir, count) => fs.writeFileSync(path.join(dir, "all.sql"), migrationBodies(spelling, count).join("")),
    apply: (url, dir) => host(script, url, path.join(dir, "all.sql")),
    startUp: (url) => host(script, url),
  };
}

function fluens(spelling: Spelling): Pick<Field, "api" | "cli"> {
  return {
    api: tool(
      "Fluens, in a host",
      spelling,
      (url, dir) => host("fluens", url, dir),
      (url, dir) => host("fluens", url, dir, "verify"),
    ),
    cli: tool("Fluens, `fluens up`", spelling, (url, dir) => [...FLUENS_COMMAND, "up", "--url", url, "--dir", dir]),
  };
}

/** The binary itself, without its Node wrapper, and without the schema dump that no other tool writes. */
function dbmate(spelling: Spelling, parameters: string): Contender {
  const binary = require.resolve(`@dbmate/${process.platform}-${process.arch}/bin/dbmate`);
  return tool("dbmate", spelling, (url, dir) => {
    return [binary, "--url", url + parameters, "--migrations-dir", dir, "--no-dump-schema", "migrate"];
  });
}

export const javascriptField: Field = {
  id: "js",
  limit: limit("limit", spellings.plainSql),
  ...fluens(spellings.fluens),
  peers: [
    hosted("knex", spellings.knex),
    hosted("kysely", spellings.kysely),
    hosted("node-pg-migrate", spellings.nodePgMigrate),
    hosted("Umzug and knex", spellings.umzug, "umzug"),
    dbmate(spellings.plainSql, "?sslmode=disable"),
  ],
};

export const typescriptField: Field = {
  id: "ts",
  limit: javascriptField.limit,
  ...fluens(spellings.fluensTs),
  peers: [
    underTsx("knex", spellings.knexTs),
    underTsx("kysely", spellings.kyselyTs),
    hosted("node-pg-migrate", spellings.nodePgMigrateTs),
  ],
};

export const sqliteField: Field = {
  id: "sqlite",
  limit: limit("sqlite-limit", spellings.plainSqlite),
  ...fluens(spellings.fluens),
  peers: [hosted("knex", spellings.knex), hosted("kysely", spellings.kyselySqlite), dbmate(spellings.plainSqlite, "")],
};
