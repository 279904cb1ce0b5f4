import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { Command } from "commander";
import { parse } from "shell-quote";
import { runProgram } from "../../packages/migrations/src/cli/program";
import { repositoryRoot } from "../support/project";
import { blocks, read, spans, type Example } from "./pages";

const PLACEHOLDERS: Record<string, string> = { V: "1", VERSION: "1", N: "1", D: "sqlite", TOOL: "knex", COMMAND: "up" };

let program: Command;
beforeAll(async () => {
  // The real parser, with nothing behind its commands.
  const action = Reflect.get(Command.prototype, "action");
  jest.spyOn(Command.prototype, "action").mockImplementation(function (this: Command) {
    program = this.parent?.parent ?? this.parent!;
    return action.call(this, () => {});
  });
  await runProgram(["status"]);
});

const exists = (file: string) => fs.existsSync(path.join(repositoryRoot, file));
const manifest = (folder: string) => JSON.parse(read(`${folder}/package.json`));
const flagsOf = (command: Command) => command.options.map(({ long }) => long!);
const flagsIn = (code: string) => code.match(/(?<![\w-])--[a-z][\w-]*/g) ?? [];

/** The words of a command, as far as its comment or its redirection. */
function wordsOf(line: string): string[] {
  const parts = parse(line);
  const end = parts.findIndex((part) => typeof part !== "string" && !("pattern" in part));
  return parts
    .slice(0, end < 0 ? undefined : end)
    .map((part) => (part as { pattern?: string }).pattern ?? `${part as string}`);
}

function checkNpm([verb = "", ...rest]: string[], { page }: Example): void {
  if (verb === "install") {
    const own = fs.readdirSync(path.join(repositoryRoot, "packages")).map((name) => manifest(`packages/${name}`));
    const known = own.flatMap(({ name, peerDependencies = {} }) => [name, ...Object.keys(peerDependencies)]);
    expect(known).toEqual(expect.arrayContaining(rest));
  } else {
    const folder = exists(`${path.dirname(page)}/package.json`) ? path.dirname(page) : ".";
    expect(Object.keys(manifest(folder).scripts)).toContain(verb === "run" ? rest[0] : verb);
  }
}

async function checkCommand([name = "", ...args]: string[], example: Example): Promise<void> {
  if (name === "npx") await checkCommand(args, example);
  else if (name === "npm") checkNpm(args, example);
  else if (name === "fluens") await runProgram(args);
  else if (name === "jiti") assert(exists(args[0]!), `There is no ${args[0]}.`);
  else if (name === "export") assert.match(args.join(" "), /^[A-Z_]+=\S+$/);
  // The databases' own clients. `sessions.slow.ts` runs the example of sqlite3.
  else assert(["sqlite3", "sqlcmd"].includes(name), `No check knows the program ${name}.`);
}

const lines = blocks
  .filter(({ language }) => language === "sh")
  .flatMap((block) => block.code.split("\n").map((code) => ({ ...block, code })))
  .filter(({ code }) => wordsOf(code).length > 0);

test.each(lines)("$place can be typed: $code", async (line) => {
  await expect(checkCommand(wordsOf(line.code), line)).resolves.toBeUndefined();
});

test.each(spans.filter(({ code }) => /^(npx|npm|fluens) /.test(code)))("$place can be typed: $code", async (span) => {
  const words = wordsOf(span.code).map((word) => PLACEHOLDERS[word] ?? (word === "…" ? "--help" : word));
  // A sentence may name a command without its operand.
  const refusal = await checkCommand(words, span).catch((error) =>
    error.code === "commander.missingArgument" ? undefined : error,
  );
  expect(refusal).toBeUndefined();
});

function allCommands(): Command[] {
  return program.commands.flatMap((command) => [command, ...command.commands]);
}

test("the examples in the command's own help can be typed", async () => {
  const paths = allCommands().map((command) => [
    ...(command.parent?.parent ? [command.parent.name()] : []),
    command.name(),
  ]);
  const examples: string[] = [];
  for (const words of [[], ...paths])
    examples.push(...((await runProgram([...words, "--help"])).text.match(/(?<=^ {2}fluens ).*/gm) ?? []));
  expect(examples).not.toEqual([]);
  for (const example of examples) await runProgram(wordsOf(example));
});

test("a command that is named with options, as in `up [--to V]`, has them", () => {
  const unknown = spans.flatMap(({ place, code }) => {
    const command = allCommands().find((command) => code.startsWith(`${command.name()} `));
    const known = command && [...flagsOf(program), ...flagsOf(command)];
    return flagsIn(code).flatMap((flag) => (known?.includes(flag) === false ? `${place}: ${flag}` : []));
  });
  expect(unknown).toEqual([]);
});

test("the reference has every command and every option", () => {
  const reference = spans.filter(({ page }) => /^docs\/(cli|operating)\.md$/.test(page)).map(({ code }) => code);
  const missing = allCommands().flatMap((command) => {
    const synopses = reference.filter((code) => code.split(" ")[0] === command.name());
    if (synopses.length === 0) return command.name();
    return flagsOf(command).filter((flag) => !synopses.flatMap(flagsIn).includes(flag));
  });
  expect(missing).toEqual([]);
  expect(reference.flatMap(flagsIn)).toEqual(expect.arrayContaining(flagsOf(program)));
});
