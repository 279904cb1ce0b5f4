import { FluensError } from "../errors";

const ENCODING_BY_MARK: Readonly<Record<string, string>> = { fffe: "utf-16le", feff: "utf-16be" };

/** The text of a user's file, without its byte-order mark. A legacy encoding is refused, as it can only be guessed. */
export function decodeText(bytes: Buffer, path: string): string {
  // ASCII in UTF-16 has a zero in every other byte, which is valid UTF-8.
  if (bytes.subarray(0, 2).includes(0))
    throw new FluensError("invalid-migration", `${path} seems to be UTF-16 with no byte-order mark. Save it as UTF-8.`);
  try {
    return new TextDecoder(ENCODING_BY_MARK[bytes.toString("hex", 0, 2)], { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new FluensError("invalid-migration", `${path} is not valid UTF-8. Save it as UTF-8.`, { cause });
  }
}

/** The text of a file of SQL. A Windows checkout must give the same database; in a file of mixed endings, a CR is data. */
export function decodeSql(bytes: Buffer, path: string): string {
  const text = decodeText(bytes, path);
  // Where lines end in CR alone, SQLite would take all that follows a `--` for a comment.
  if (!text.includes("\n")) return text.replaceAll("\r", "\n");
  return /(?<!\r)\n/.test(text) ? text : text.replaceAll("\r\n", "\n");
}
