import { messageOf, TRANSACTION_OPT_OUT } from "@fluens/migrations/provider";
import type { RequestError } from "tedious";
import { KEY_REMEDY } from "../types";

/** Remedies by the server's error number. */
const HINTS: Readonly<Record<number, string>> = {
  226: `To run it, ${TRANSACTION_OPT_OUT}.`,
  544: "Add withIdentityInsert() to the insert.",
  574: `To run it, ${TRANSACTION_OPT_OUT}.`,
  1776: "The referenced columns need a key. A nullable unique column is one only with nullsNotDistinct().",
  1785: "SQL Server allows one path of cascades to a table. Remove the rule from one foreign key.",
  1919: KEY_REMEDY,
  5074: "Drop the object that is named first, and create it again afterwards.",
  10609: "Make the computed column stored and NOT NULL, or add nullsNotDistinct() to the index.",
};

/** The server often sends several errors, of which the first says most. */
export function reasonOf(error: unknown, sql: string): string {
  const { errors = [error] } = error as { errors?: unknown[] };
  const [{ lineNumber, procName } = {}] = errors as Partial<RequestError>[];
  // A line of dynamic SQL or of a procedure is not a line of this text.
  const showsLine = lineNumber && !procName && sql.trim().includes("\n") && !/\bEXEC \(/.test(sql);
  const hints = new Set(errors.flatMap((each) => HINTS[(each as RequestError).number ?? 0] ?? []));
  const message = errors.map(messageOf).join(" ") + (showsLine ? ` (line ${lineNumber})` : "");
  return [message, ...[...hints].map((hint) => `Hint: ${hint}`)].join("\n");
}
