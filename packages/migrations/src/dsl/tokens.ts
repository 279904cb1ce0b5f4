import { isSqlExpression, type Row, type SqlExpression, type SqlPart, type Value } from "../operations/values";
import { Checks, show } from "./checks";
import { assemble, partsOf } from "./sql-parts";

const TOKEN = /\$\(([^()$\n]+)\)|\$\[([^[\]$\n]+)\]/g;

/** What can only be meant as a parameter. `last` is an index of a JSON path. */
const NAME = /^(?!last$)[\p{L}_][\p{L}\d_]*$/u;

const checks: Checks = new Checks("SQL parameters");

function pasted(name: string, value: Value): readonly SqlPart[] {
  if (isSqlExpression(value)) return value.parts;
  if (typeof value !== "object") return [String(value)];
  return checks.fail(
    `$(${name}) is pasted in as text, so it must be a string or a number. Use $[${name}] for a value.`,
  );
}

function refuseUnknown(token: string, name: string, parameters: Row): void {
  const given = Object.keys(parameters);
  if (given.length === 0 || !NAME.test(name)) return;
  const asText = token.startsWith("$(") ? show(token) : `sql.raw(${show(token)})`;
  checks.fail(
    `${token} is not among those given (${given.join(", ")}). Check its spelling or, to keep it as text, pass ${name}: ${asText}.`,
  );
}

function substitute(text: string, parameters: Row): readonly SqlPart[] {
  const pieces: (readonly SqlPart[])[] = [];
  let from = 0;
  for (const { 0: token, 1: pastedName, 2: valueName, index } of text.matchAll(TOKEN)) {
    const name = pastedName ?? valueName ?? "";
    const value = Object.hasOwn(parameters, name) ? parameters[name] : undefined;
    if (value === undefined) {
      // After `$`, it is the start of a dollar-quoted string.
      if (text[index - 1] !== "$") refuseUnknown(token, name, parameters);
      continue;
    }
    pieces.push([text.slice(from, index)], pastedName === undefined ? partsOf(value) : pasted(name, value));
    from = index + token.length;
  }
  return [...pieces.flat(), text.slice(from)];
}

/**
 * Pastes `$(name)` in as it is, and makes `$[name]` a value. A name that is not in `parameters` is refused, since inside
 * quotes it would be stored unnoticed. SQL that is given no parameters, and a JSON path such as `$[0]`, run as written.
 */
export function substituteTokens(text: string | SqlExpression, parameters: Row): SqlExpression {
  const parts = typeof text === "string" ? [text] : text.parts;
  return assemble(
    checks,
    parts.flatMap((part) => (typeof part === "string" ? substitute(part, parameters) : [part])),
  );
}
