import type { ObjectName, TransactionLimits } from "@fluens/migrations/provider";
import { wholeMs } from "@fluens/migrations/provider";
import type { Connection } from "../connection/connection";
import { setLocally } from "../connection/settings";
import { regclass } from "../quoting";

/** `Session.transaction`, with select-list items to send along with its BEGIN. */
export type Transact = <Result>(work: () => Promise<Result>, settings: readonly string[]) => Promise<Result>;

const BEATS_PER_LIMIT = 4;
const LONGEST_KEEPALIVE_SECONDS = 600;

/** Ends the statement of a worker that was killed. Other systems refuse the setting. */
const WATCH_CLIENT = `CASE WHEN current_setting('client_connection_check_interval', true) IS NOT NULL AND version() ~* 'linux'
  THEN set_config('client_connection_check_interval', '500', true) END`;

function settingsFor(idleMs: number, statementMs: number | undefined): string[] {
  const probeSeconds = Math.min(Math.ceil(idleMs / BEATS_PER_LIMIT / 1000), LONGEST_KEEPALIVE_SECONDS);
  const settings = setLocally({
    jit: "off",
    idle_in_transaction_session_timeout: idleMs,
    // For a client that has stopped reading a result, and with the probes, for a host that has vanished.
    tcp_user_timeout: idleMs,
    tcp_keepalives_idle: probeSeconds,
    tcp_keepalives_interval: probeSeconds,
    ...(statementMs !== undefined && { statement_timeout: Math.ceil(statementMs) }),
  });
  return [settings, WATCH_CLIENT];
}

/** Has the server end the transaction of a silent client, keeps a live one from being silent, and leaves a silent server. */
export async function limitedTransaction<Result>(
  connection: Connection,
  transact: Transact,
  limits: TransactionLimits,
  work: () => Promise<Result>,
): Promise<Result> {
  const idleMs = wholeMs(limits.idleMs);
  const beatMs = idleMs / BEATS_PER_LIMIT;
  const wire = connection.client.connection;
  let working = false;
  let beating = false;
  // Beats are counted, not time, so that a pause of this process is not held against the server.
  let silentBeats = 0;
  const heard = (): void => {
    silentBeats = 0;
  };

  function beat(): void {
    if (connection.busy) {
      const allowedMs = idleMs + (working && !beating ? (limits.statementMs ?? Infinity) : 0);
      if (silentBeats++ * beatMs >= allowedMs)
        wire.stream.destroy(new Error(`PostgreSQL has not answered for ${allowedMs} ms.`));
    } else if (working) {
      beating = true;
      void connection.settle().then(() => (beating = false));
    }
  }

  const timer = setInterval(beat, beatMs);
  wire.stream.on("data", heard);
  try {
    return await transact(
      async () => {
        working = true;
        try {
          return await work();
        } finally {
          working = false;
        }
      },
      settingsFor(idleMs, limits.statementMs),
    );
  } finally {
    clearInterval(timer);
    wire.stream.off("data", heard);
  }
}

/** A client that froze halfway through sending a statement with parameters counts as active, and no timeout ends it. */
export function evictStalledSql(table: ObjectName, idleMs: number): string {
  return `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND usename = current_user
      AND state = 'active' AND wait_event = 'ClientRead' AND query !~* '^[[:space:]]*copy'
      AND query_start < clock_timestamp() - ${idleMs} * interval '1 millisecond'
      AND pid IN (SELECT pid FROM pg_locks WHERE relation = ${regclass(table)} AND mode = 'RowExclusiveLock' AND granted)`;
}
