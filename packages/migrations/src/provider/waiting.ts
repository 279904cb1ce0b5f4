import type { Session } from "./provider";

/** Runs work whose waits for locks end in a `BlockedError` after `ms`. */
export function waitingAtMost<Result>(
  { session }: { readonly session: Session },
  ms: number,
  work: () => Promise<Result>,
): Promise<Result> {
  return session.withLockWaits?.(ms, work) ?? work();
}
