import fs from "node:fs";
import path from "node:path";
import { repositoryRoot } from "../support/project";

interface Manifest {
  readonly name: string;
  readonly exports: Record<string, string>;
  readonly dependencies: Record<string, string>;
  readonly peerDependencies?: Record<string, string>;
}

export interface Import {
  /** As paths under `src`. A package keeps its name. */
  readonly file: string;
  readonly target: string;
  readonly isPackage: boolean;
  /** It is gone once the code is compiled. */
  readonly isType: boolean;
}

const IMPORT = /^(?:import|export)( type)? (?:[\w\s{},*]* from )?"([^"]+)";|(?<![`"])\brequire\("([^"$]+)"\)/gm;

function readPackage(folder: string) {
  const dir = path.join(repositoryRoot, "packages", folder);
  const read = (file: string) => fs.readFileSync(path.join(dir, "src", file), "utf8");
  const files = fs
    .readdirSync(path.join(dir, "src"), { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".ts"))
    .map((file) => file.replaceAll(path.sep, "/"));
  const imports = files.flatMap((file) =>
    [...read(file).matchAll(IMPORT)].flatMap(([, type, imported, required]): Import[] => {
      const name = imported ?? required!;
      const isPackage = !name.startsWith(".");
      const target = isPackage ? name : `${path.posix.join(path.posix.dirname(file), name)}.ts`;
      // The source of a scaffold names its imports by placeholders.
      return name.includes("${") ? [] : [{ file, target, isPackage, isType: type !== undefined }];
    }),
  );
  const manifest: Manifest = JSON.parse(fs.readFileSync(path.join(dir, "package.json"), "utf8"));
  return { name: manifest.name, manifest, files, imports, read };
}

export const packages = fs.readdirSync(path.join(repositoryRoot, "packages")).map(readPackage);
export const core = packages.find(({ name }) => name === "@fluens/migrations")!;
export const providers = packages.filter((each) => each !== core);
