import type { ObjectName, TransactionLimits } from "@fluens/migrations/provider";
import { wholeMs } from "@fluens/migrations/provider";
import type { Connection } from "../connection/connection";
import { objectId } from "../quoting";
import { batch, DECLARE_SQL, execBuilt } from "../tsql";

/** A transaction holds a shared lock of this name, followed by how long it may be idle. No other is ever ended. */
const MARK = "fluens_idle_";
const MARK_DIGITS = 10;
const HEARTBEATS = 4;

/** SQL Server ends no idle transaction by itself, so whoever waits for one does. */
export function evictionSql(table: ObjectName): string {
  const allowed = `TRY_CAST(SUBSTRING(m.resource_description, CHARINDEX(N'${MARK}', m.resource_description) + ${MARK.length}, ${MARK_DIGITS}) AS bigint)`;
  const idle = `SELECT TOP (1) @idle = s.session_id FROM sys.dm_exec_sessions AS s
JOIN sys.dm_tran_locks AS t ON t.request_session_id = s.session_id AND t.resource_type = N'OBJECT' AND t.resource_database_id = DB_ID()
JOIN sys.dm_tran_locks AS m ON m.request_session_id = s.session_id AND m.resource_type = N'APPLICATION'
WHERE t.resource_associated_entity_id = ${objectId(table)} AND CHARINDEX(N'[${MARK}', m.resource_description) > 0
  AND s.status = N'sleeping' AND DATEDIFF_BIG(millisecond, s.last_request_end_time, GETDATE()) > ${allowed}`;
  return batch(`${DECLARE_SQL}, @idle int`, idle, `IF @idle IS NULL RETURN`, execBuilt("CONCAT(N'KILL ', @idle)"));
}

export type Transact = <Result>(work: () => Promise<Result>) => Promise<Result>;

/** Runs `work` in a transaction that shows life while this process does, and whose statements end in time. */
export async function limitedTransaction<Result>(
  connection: Connection,
  transact: Transact,
  { idleMs, statementMs = 0 }: TransactionLimits,
  work: () => Promise<Result>,
): Promise<Result> {
  const mark = `${MARK}${String(wholeMs(idleMs)).padStart(MARK_DIGITS, "0")}`;
  const limited = async (): Promise<Result> => {
    await connection.run(
      `EXEC sys.sp_getapplock @Resource = N'${mark}', @LockMode = N'Shared', @LockOwner = N'Transaction'`,
    );
    const heartbeat = setInterval(() => void connection.attempt("SELECT 1 AS alive"), wholeMs(idleMs / HEARTBEATS));
    connection.timeoutMs = statementMs;
    try {
      return await work();
    } finally {
      clearInterval(heartbeat);
      // For the COMMIT. The driver drops a connection that does not answer its cancellation either.
      connection.timeoutMs = wholeMs(idleMs);
    }
  };
  try {
    return await transact(limited);
  } finally {
    connection.timeoutMs = 0;
  }
}
