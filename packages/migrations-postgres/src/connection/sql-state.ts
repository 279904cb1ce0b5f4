import { FluensError } from "@fluens/migrations/provider";

/** The server's code for an error, under whatever Fluens has wrapped it in. */
export function sqlState(error: unknown): unknown {
  const { code, cause } = (error ?? {}) as { code?: unknown; cause?: unknown };
  return error instanceof FluensError ? sqlState(cause) : code;
}
