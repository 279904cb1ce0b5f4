import { FluensError } from "../errors";
import { BlockedError } from "../provider/blocked-error";
import type { Session } from "../provider/provider";
import { waitingAtMost } from "../provider/waiting";
import { retry, type LockPolicy } from "../retry";
import type { MigratorOptions } from "./options";

/** With the time to notice and roll back, this keeps the queries that queue behind a waiting lock under 250 ms. */
const LOCK_WAIT_MS = 150;
const LOCK_RETRY_MS = 300_000;

export type LockWaitOptions = Pick<MigratorOptions, "lockWaitMs" | "lockRetryMs" | "logger">;

export function lockPolicy({ lockWaitMs = LOCK_WAIT_MS, lockRetryMs = LOCK_RETRY_MS }: LockWaitOptions): LockPolicy {
  // The application gets at least as long to catch up as it was kept waiting.
  const firstDelayMs = 2 * (Number.isFinite(lockWaitMs) ? lockWaitMs : LOCK_WAIT_MS);
  return {
    waitMs: lockWaitMs,
    when: (error) => error instanceof BlockedError,
    forMs: lockRetryMs,
    firstDelayMs,
    longestDelayMs: Math.max(2000, firstDelayMs),
  };
}

/** Runs work whose waits would stall the application: it waits briefly, steps back, and tries again. */
export async function yieldingToOthers<Result>(
  session: Session,
  options: LockWaitOptions,
  name: string,
  work: () => Promise<Result>,
): Promise<Result> {
  const policy = lockPolicy(options);
  try {
    return await retry(() => waitingAtMost({ session }, policy.waitMs, work), {
      ...policy,
      beforeWait(error, attempt) {
        const { blockers, message } = error as BlockedError;
        options.logger?.warn({
          event: "blocked",
          name,
          attempt,
          blockers,
          message: `${name} will try again. ${message}`,
        });
      },
    });
  } catch (error) {
    if (!(error instanceof BlockedError)) throw error;
    const remedy = "End that transaction, or run again later or with a longer lockRetryMs (--lock-retry-ms).";
    throw new FluensError("blocked", `it got no lock in ${policy.forMs} ms of trying. ${error.message} ${remedy}`, {
      cause: error,
    });
  }
}
