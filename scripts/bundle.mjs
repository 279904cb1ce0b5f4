import fs from "node:fs";
import path from "node:path";
import { rolldown } from "rolldown";

// Node spends about half a millisecond on each file that it loads, and a host loads Fluens at every start. So what a
// start needs is joined into one file, and each module that the source loads with require() begins another.

const LAZY_REQUIRE = /\brequire\("(\.[^"]+)"\)/g;
const MARKED_REQUIRE = /\brequire\("lazy:([^"]+)"\)/g;
const ENTRY = /^(?:(?:contract\/|provider\/|testing\/)?index|cli\/main|cli\/commands\/.*)$/;
const LOADED_AT_START = ["index", "provider/index"];

/**
 * @param {string} src
 * @param {string} file
 * @returns {string} The module's name: its path under `src`, with no extension.
 */
function nameOf(src, file) {
  return path.relative(src, file).replaceAll(path.sep, "/").replace(/\.ts$/, "");
}

/**
 * @param {string} src
 * @returns {Record<string, string>} The files that are loaded by themselves, by name.
 */
function entries(src) {
  const names = new Set();
  for (const entry of fs.readdirSync(src, { recursive: true, encoding: "utf8" })) {
    if (!entry.endsWith(".ts")) continue;
    const file = path.join(src, entry);
    if (ENTRY.test(nameOf(src, file))) names.add(nameOf(src, file));
    for (const [, target = ""] of fs.readFileSync(file, "utf8").matchAll(LAZY_REQUIRE)) {
      names.add(nameOf(src, path.resolve(path.dirname(file), target)));
    }
  }
  return Object.fromEntries([...names].map((name) => [name, path.join(src, `${name}.ts`)]));
}

/**
 * @param {string} src
 * @returns {import("rolldown").Plugin}
 */
function keepLazyRequires(src) {
  return {
    name: "keep-lazy-requires",
    transform: (code, id) =>
      code.replace(
        LAZY_REQUIRE,
        (_, target) => `require("lazy:${nameOf(src, path.resolve(path.dirname(id), target))}")`,
      ),
    // Each result is kept, since Node may search the disk again for a module that another folder loaded first.
    renderChunk(code, { fileName }) {
      const variables = new Set();
      const required = code.replace(MARKED_REQUIRE, (_, name) => {
        const variable = `lazy$${name.replaceAll("/", "$").replaceAll("-", "_")}`;
        variables.add(variable);
        return `(${variable} ??= require("./${path.posix.relative(path.posix.dirname(fileName), name)}.js"))`;
      });
      return required + [...variables].map((variable) => `\nvar ${variable};`).join("");
    },
  };
}

/**
 * @param {string} dir A package.
 * @returns {Promise<Map<string, string>>} Its JavaScript, by path under dist.
 */
async function bundle(dir) {
  const src = path.join(dir, "src");
  const input = entries(src);
  const startFiles = LOADED_AT_START.map((name) => input[name]);
  const build = await rolldown({
    cwd: dir,
    input,
    platform: "node",
    external: (id) => !id.startsWith(".") && !path.isAbsolute(id),
    plugins: [keepLazyRequires(src)],
    checks: { pluginTimings: false },
  });
  const { output } = await build.generate({
    format: "cjs",
    strict: true,
    exports: "named",
    comments: false,
    minifyInternalExports: false,
    chunkFileNames: "chunks/[name].js",
    // A group takes along all that its members import.
    codeSplitting: { groups: [{ name: "start", test: (id) => startFiles.includes(id) }] },
  });
  await build.close();
  return new Map(output.flatMap((file) => (file.type === "chunk" ? [[file.fileName, file.code]] : [])));
}

/**
 * Leaves alone what has not changed, because a running test may be reading it.
 * @param {string} dir A package.
 * @returns {Promise<void>}
 */
async function writeBundle(dir) {
  const dist = path.join(dir, "dist");
  const files = await bundle(dir);
  for (const [name, code] of files) {
    const file = path.join(dist, name);
    if (fs.existsSync(file) && fs.readFileSync(file, "utf8") === code) continue;
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, code);
  }
  for (const entry of fs.readdirSync(dist, { recursive: true, encoding: "utf8" })) {
    const isOrphan = entry.endsWith(".d.ts")
      ? !fs.existsSync(path.join(dir, "src", entry.replace(/\.d\.ts$/, ".ts")))
      : entry.endsWith(".js") && !files.has(entry.replaceAll(path.sep, "/"));
    if (isOrphan) fs.rmSync(path.join(dist, entry), { force: true });
  }
}

Promise.all(process.argv.slice(2).map(writeBundle)).catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
