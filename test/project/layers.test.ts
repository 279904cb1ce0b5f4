import fs from "node:fs";
import path from "node:path";
import { repositoryRoot } from "../support/project";
import { core, packages, providers, type Import } from "./sources";

/** The folders of each row of the table in the docs, from the top. */
const layers = fs
  .readFileSync(path.join(repositoryRoot, "docs/architecture.md"), "utf8")
  .split("## The core")[1]!
  .split("\n## ")[0]!
  .split("\n")
  .filter((line) => line.startsWith("| `"))
  .map((line) => [...line.split("|")[1]!.matchAll(/`(\w+)`/g)].map((match) => match[1]));

/** The package's entry stands above every folder, and the other loose files below. */
function depthOf(file: string) {
  if (!file.includes("/")) return file === "index.ts" ? -1 : layers.length;
  return layers.findIndex((layer) => layer.includes(file.split("/")[0]));
}

/** Types may refer to each other. Code may not, even through a lazy `require()`. */
function cyclesOf(imports: readonly Import[]) {
  const code = imports.filter(({ isPackage, isType }) => !isPackage && !isType);
  const cycles: string[] = [];
  const seen = new Set<string>();
  function visit(file: string, trail: readonly string[]) {
    if (trail.includes(file)) cycles.push([...trail.slice(trail.indexOf(file)), file].join(" -> "));
    if (seen.has(file)) return;
    seen.add(file);
    for (const each of code) if (each.file === file) visit(each.target, [...trail, file]);
  }
  for (const { file } of code) visit(file, []);
  return cycles;
}

test("the docs give every folder of the core its layer", () => {
  const folders = new Set(core.files.filter((file) => file.includes("/")).map((file) => file.split("/")[0]));
  expect(folders).toEqual(new Set(layers.flat()));
});

test("no file of the core imports from a layer above its own", () => {
  const own = core.imports.filter(({ isPackage }) => !isPackage);
  expect(own.length).toBeGreaterThan(core.files.length);
  expect(own.filter(({ file, target }) => depthOf(target) < depthOf(file))).toEqual([]);
});

test("only the command touches the environment, signals and exit codes", () => {
  const touching = packages.flatMap(({ name, files, read }) =>
    files
      .filter((file) => /^(?! *\/?\*).*\bprocess\.(env|exit|on\(|once\()/m.test(read(file)))
      .map((file) => `${name} ${file}`),
  );
  expect(touching).not.toEqual([]);
  expect(touching.filter((file) => !file.startsWith(`${core.name} cli/`))).toEqual([]);
});

test.each(providers)("$name builds on the core's entry for providers alone", ({ imports }) => {
  const ofFluens = imports.filter(({ file, target }) => target.startsWith("@fluens/") && file !== "index.ts");
  expect(new Set(ofFluens.map(({ target }) => target))).toEqual(new Set(["@fluens/migrations/provider"]));
});

describe.each(packages)("$name", ({ name, manifest, files, imports }) => {
  test("imports its own files by their names, and none from outside its folder", () => {
    expect(imports.filter(({ isPackage, target }) => !isPackage && !files.includes(target))).toEqual([]);
  });

  test("has no cycle of imports", () => {
    expect(cyclesOf(imports)).toEqual([]);
  });

  test("depends on the packages that it imports, and on no other", () => {
    const used = imports
      .filter(({ isPackage, target }) => isPackage && !target.startsWith("node:"))
      .map(({ target }) => /^(@[^/]+\/)?[^/]+/.exec(target)![0]);
    const declared = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });
    expect(new Set([name, ...declared.map((each) => each.replace("@types/", ""))])).toEqual(new Set([name, ...used]));
  });
});
