import { wholeMs } from "@fluens/migrations/provider";
import { textLiteral } from "../quoting";

/** Server settings by name, in milliseconds. */
export type Timeouts = Readonly<Record<string, number>>;

export function timeoutsFor(lockWaitMs: number): Timeouts {
  if (lockWaitMs === Infinity) return { lock_timeout: 0, statement_timeout: 0, transaction_timeout: 0 };
  return { lock_timeout: wholeMs(lockWaitMs) };
}

/** SQL to send before and after a statement that runs outside a transaction. The first tells the server's `pid`. */
export function sessionTimeouts(timeouts: Timeouts): { readonly before: string; readonly after: string } {
  const wanted = `pg_settings JOIN jsonb_each_text(${textLiteral(JSON.stringify(timeouts))}) AS wanted ON key = name`;
  // The old values wait on the server, because both are sent before either has run. Setting NULL resets.
  const saved = "current_setting('fluens.saved_' || name, true)";
  return {
    before: `SELECT set_config('fluens.saved_' || name, setting, false) FROM ${wanted};
SELECT pg_backend_pid() AS pid, count(set_config(name, value, false)) FROM ${wanted} WHERE setting <> value`,
    after: `SELECT set_config(name, nullif(${saved}, reset_val), false) FROM ${wanted} WHERE setting = value AND ${saved} <> value`,
  };
}
