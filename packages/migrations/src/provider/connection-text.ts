/** Without one pair of quotes around all of it. */
export function unquoted(text: string): string {
  return text.replace(/^(["'])(.*)\1$/s, "$2");
}

/** Without what comes along from a `.env` file: its name, quotes and line ending. */
export function bareConnectionString(text: string): string {
  return unquoted(text.trim().replace(/^(?:export\s+)?[A-Z_]*UR[LI]\w*=/, "")).trim();
}
