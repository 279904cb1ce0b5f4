import { plan } from "../planning/plan";
import { runStatements } from "../provider/run-statements";
import type { Database } from "./database";
import { historyFailure, type History } from "./history";
import { historyTableOperations } from "./history-writer";

export async function createHistoryTable(database: Database, { table }: History): Promise<void> {
  const { session, dialect } = database;
  const statements = plan(historyTableOperations(table), dialect).flatMap((step) =>
    step.kind === "action" ? step.statements : [],
  );
  try {
    await session.transaction(() => runStatements(session, statements));
  } catch (error) {
    // A killed runner's last commit may land after its lock is gone.
    const history = await database.readHistory().catch(() => undefined);
    if (history?.exists !== true) throw historyFailure(error, table, "created");
  }
}
