import { FluensError } from "@fluens/migrations/provider";

const MAX_REPEATS = 10_000;

/** Where the comment, string or quoted name that opens at `start` ends. One left open takes the rest of the text. */
function endOf(sql: string, opener: string, start: number): number {
  if (opener === "/*") {
    const marks = /\/\*|\*\//g;
    marks.lastIndex = start;
    for (let depth = 0, mark = marks.exec(sql); mark !== null; mark = marks.exec(sql)) {
      depth += mark[0] === "/*" ? 1 : -1;
      if (depth === 0) return marks.lastIndex;
    }
    return sql.length;
  }
  const closer = { "--": "\n", "[": "]" }[opener] ?? opener;
  let end = sql.indexOf(closer, start + opener.length);
  while (end !== -1 && closer !== "\n" && sql[end + 1] === closer) end = sql.indexOf(closer, end + 2);
  return end === -1 ? sql.length : end + 1;
}

/** Splits raw SQL at its GO lines. `GO 3` repeats its batch. */
export function batches(sql: string): string[] {
  const found: string[] = [];
  const tokens = /(?<![^\n])[ \t]*go(?:[ \t]+(\d+))?[ \t]*;?[ \t]*(?:--[^\n]*)?\r?(?:\n|$)|--|\/\*|['"[]/gi;
  let start = 0;
  const add = (end: number, repeats: number): void => {
    if (repeats < 1 || repeats > MAX_REPEATS) {
      throw new FluensError(
        "invalid-migration",
        `GO takes a count from 1 to ${MAX_REPEATS}. Use a WHILE loop for more.`,
      );
    }
    const text = sql.slice(start, end);
    if (text.trim() !== "") found.push(...Array<string>(repeats).fill(text));
  };
  for (let token = tokens.exec(sql); token !== null; token = tokens.exec(sql)) {
    if (/go/i.test(token[0])) {
      add(token.index, Number(token[1] ?? 1));
      start = tokens.lastIndex;
    } else {
      tokens.lastIndex = endOf(sql, token[0], token.index);
    }
  }
  add(sql.length, 1);
  return found;
}
