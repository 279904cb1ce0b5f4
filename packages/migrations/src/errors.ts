/** What went wrong, for programs that tell one refusal from another. */
export type FluensErrorCode =
  | "invalid-options"
  | "invalid-migration"
  | "unsupported"
  | "connection-failed"
  | "migration-failed"
  | "history-conflict"
  | "irreversible"
  | "data-loss"
  | "blocked"
  | "unsafe"
  | "fenced"
  | "background"
  | "verification-failed";

/** The base of every error that Fluens raises on purpose. Its message names the cause and the remedy. */
export class FluensError extends Error {
  override name: string = "FluensError";

  constructor(
    readonly code: FluensErrorCode,
    message: string,
    options?: { readonly cause?: unknown },
  ) {
    super(message, options);
  }
}

/** The message of anything that was thrown. */
export function messageOf(error: unknown): string {
  const { message, errors } = (error ?? {}) as { message?: unknown; errors?: unknown };
  if (typeof message === "string" && message !== "") return message;
  // Node reports a host with several addresses as an AggregateError with no message.
  return Array.isArray(errors) ? errors.map(messageOf).join("; ") : String(error);
}
