import fs from "node:fs";
import path from "node:path";
import { repositoryRoot } from "../support/project";

const read = (file: string) => fs.readFileSync(path.join(repositoryRoot, file), "utf8");
const root = JSON.parse(read("package.json"));
const folders = fs.readdirSync(path.join(repositoryRoot, "packages"));
const manifestOf = (folder: string) => JSON.parse(read(`packages/${folder}/package.json`));

test.each(folders)(
  "an install from git, which reads only the root manifest, brings or names what %s needs",
  (folder) => {
    const { version, dependencies, peerDependencies } = manifestOf(folder);
    const { "@fluens/migrations": _core, ...peers } = peerDependencies ?? {};
    expect(root.version).toBe(version);
    expect({ ...root.peerDependencies, ...root.dependencies }).toMatchObject(dependencies);
    expect(root.peerDependencies).toMatchObject(peers);
  },
);

test("an install from git brings no driver but pg: the others are optional peers", () => {
  const drivers = ["@electric-sql/pglite", "better-sqlite3", "mssql", "tedious"];
  expect(root.peerDependenciesMeta).toEqual(Object.fromEntries(drivers.map((name) => [name, { optional: true }])));
  expect(drivers.filter((name) => name in root.dependencies)).toEqual([]);
});

test("every provider has the same subpath in an install from git and from the registry", () => {
  const providers = folders
    .filter((folder) => folder !== "migrations")
    .map((name) => name.replace("migrations-", "./"));
  expect(Object.keys(root.exports)).toEqual(expect.arrayContaining(providers));
  expect(Object.keys(manifestOf("migrations").exports).sort()).toEqual(Object.keys(root.exports).sort());
});

test.each([".", "packages/migrations"])("the subpaths of %s have types where TypeScript ignores exports", (folder) => {
  const { exports, typesVersions } = JSON.parse(read(`${folder}/package.json`));
  const subpaths = Object.entries<string>(exports).filter(([name]) => /^\.\/\w+$/.test(name));
  expect(typesVersions["*"]).toEqual(
    Object.fromEntries(subpaths.map(([name, file]) => [name.slice(2), [file.replace(/\.js$/, ".d.ts")]])),
  );
});

test.each(["package-lock.json", "bench/package-lock.json"])("%s names no registry", (file) => {
  expect(read(file)).not.toMatch(/"resolved": "https?:/);
});
