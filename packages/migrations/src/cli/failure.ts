import path from "node:path";
import { fileURLToPath } from "node:url";
import { CommanderError } from "commander";
import { FluensError, messageOf } from "../errors";
import { hidePasswords } from "../provider/statement-error";
import type { DataLossError, MigrationFailedError, SchemaVerificationError } from "../runner/errors";
import { shortPath } from "./output";

type Details = Partial<
  Pick<SchemaVerificationError, "problems" | "notCompared"> &
    Pick<DataLossError, "losses"> &
    Pick<MigrationFailedError, "migration" | "statement">
>;

export interface Failure extends Details {
  readonly exitCode: 1 | 2;
  readonly code: string;
  readonly message: string;
}

const FLUENS_PACKAGES = path.resolve(__dirname, "../../..") + path.sep;
const STACK_FRAME = /^\s+at (?:async )?(?:.*? \()??((?:file:|\/|[A-Za-z]:\\).*):(\d+):\d+\)?$/gm;

/** The line of the user's own code that is nearest to the first cause of an error. */
function placeInUserCode(error: unknown): string | undefined {
  const chain = new Set<Error>();
  for (let link = error; link instanceof Error && !chain.has(link); link = link.cause) chain.add(link);
  for (const { stack = "" } of [...chain].reverse()) {
    for (const [, location = "", line] of stack.matchAll(STACK_FRAME)) {
      const file = location.startsWith("file:") ? fileURLToPath(location) : location;
      const isLibrary = file.startsWith(FLUENS_PACKAGES) || file.split(/[\\/]/).includes("node_modules");
      if (!isLibrary) return `${shortPath(file)}:${line}`;
    }
  }
  return undefined;
}

/** By the commands of other tools. */
const EQUIVALENTS: readonly (readonly [RegExp, string])[] = [
  [/^(migrate:)?(rollback|revert|undo|down)$/, "down"],
  [/^(migrate:)?(make|create|generate|add)$/, "new NAME"],
  [/^(migrate:)?(list|pending|executed|info|status)$/, "status"],
  [/^(migrate:)?(migrate|latest|deploy|apply|run|up)$/, "up"],
];

function suggestion(message: string): string | undefined {
  if (message.includes("too many arguments for 'up'")) return "To stop at a version, use `fluens up --to VERSION`.";
  if (message.includes("too many arguments for 'down'")) return "Use `fluens down --steps N` or `--to VERSION`.";
  const typed = /unknown command '(.*)'/.exec(message)?.[1] ?? "";
  const command = EQUIVALENTS.find(([names]) => names.test(typed))?.[1];
  return command && `Did you mean \`fluens ${command}\`?`;
}

function usageMessage({ code, message }: CommanderError): string {
  if (code === "commander.help") return "Name one of the commands.";
  // What is attached to a mistyped option, as in `--pasword=x` or `-px`, may be a secret.
  const reason = message.replace(/^error: /, "").replace(/^(unknown option '(?:--[^=']*|-[^-]))[^]*'/, "$1'");
  const hint = suggestion(reason);
  if (hint !== undefined) return `${reason.split("\n")[0]}\n${hint}`;
  return `${reason}\nRun \`fluens --help\` for the commands and their options.`;
}

function classify(error: unknown): Failure {
  if (error instanceof CommanderError) return { exitCode: 2, code: "invalid-options", message: usageMessage(error) };
  const place = placeInUserCode(error);
  const message = place ? `${messageOf(error)}\n  at ${place}` : messageOf(error);
  if (error instanceof FluensError) {
    const { code, problems, notCompared, losses, migration, statement }: FluensError & Details = error;
    return {
      exitCode: code === "invalid-options" ? 2 : 1,
      code,
      message,
      problems,
      losses,
      migration,
      statement,
      ...(notCompared?.length ? { notCompared } : {}),
    };
  }
  // The system's errors, such as EACCES, explain themselves. Anything else is a bug, and its report needs the stack.
  const stack = error instanceof Error && !("code" in error) ? error.stack : undefined;
  return { exitCode: 1, code: "unexpected", message: stack ?? message };
}

/** Hides the password of a URL that was typed in the wrong place, even one with spaces or quotes in it. */
function hideTypedPasswords(text: string, args: readonly string[]): string {
  const passwords = args.flatMap((arg) => /^(?:.*?:\/\/)?[^:]*:(?!\/\/)(.+)@/s.exec(arg)?.[1] ?? []);
  return passwords.reduce((hidden, password) => hidden.replaceAll(`:${password}@`, ":***@"), text);
}

/** What to tell the user about an error, with no password in it. */
export function describeFailure(error: unknown, args: readonly string[]): Failure {
  const failure = classify(error);
  return { ...failure, message: hidePasswords(hideTypedPasswords(failure.message, args)) };
}
