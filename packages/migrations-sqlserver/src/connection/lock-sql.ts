import { wholeMs } from "@fluens/migrations/provider";

export const READ_TIMEOUT = "SELECT @@LOCK_TIMEOUT AS lock_wait, @@SPID AS session_id";

/** Any user may read the waits of their own session. `waited` is NULL where the server does not count them. */
export const READ_WAITED = `IF OBJECT_ID(N'sys.dm_exec_session_wait_stats') IS NULL SELECT NULL AS waited
ELSE EXEC (N'SELECT COALESCE(SUM(wait_time_ms), 0) AS waited FROM sys.dm_exec_session_wait_stats
WHERE session_id = @@SPID AND wait_type LIKE N''LCK[_]%''')`;

export function setTimeoutSql(ms: number): string {
  return `SET LOCK_TIMEOUT ${ms === Infinity ? -1 : wholeMs(ms)}`;
}

/** Who is in the way of a session. It needs VIEW SERVER STATE or, on Azure SQL Database, VIEW DATABASE STATE. */
export function blockersSql(sessionId: number): string {
  return `SELECT s.session_id, s.login_name, s.program_name, s.status, q.text AS last_query,
  (SELECT DATEDIFF(second, MIN(a.transaction_begin_time), GETDATE()) FROM sys.dm_tran_session_transactions AS t
    JOIN sys.dm_tran_active_transactions AS a ON a.transaction_id = t.transaction_id WHERE t.session_id = s.session_id) AS seconds
FROM sys.dm_exec_requests AS r
JOIN sys.dm_exec_sessions AS s ON s.session_id = r.blocking_session_id
LEFT JOIN sys.dm_exec_connections AS c ON c.session_id = s.session_id AND c.parent_connection_id IS NULL
OUTER APPLY sys.dm_exec_sql_text(c.most_recent_sql_handle) AS q
WHERE r.session_id = ${sessionId} AND s.session_id <> ${sessionId}`;
}
