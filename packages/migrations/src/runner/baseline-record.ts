import { createHistoryTable } from "./create-history";
import type { Database } from "./database";
import type { MigrationSource } from "./discovery";
import type { History } from "./history";
import { historyCells, HistoryWriter } from "./history-writer";
import { recordUp } from "./recording";

/** Records migrations as applied without running them, all or none. The caller holds the lock. */
export async function recordBaseline(
  database: Database,
  history: History,
  sources: readonly MigrationSource[],
  { reversible = false }: { readonly reversible?: boolean } = {},
): Promise<void> {
  const { session, dialect } = database;
  const writer = new HistoryWriter(dialect.syntax, history.table);
  const inserts: string[] = [];
  for (const source of sources) {
    const recording = await recordUp(source, dialect.conventions);
    // The code that is running already runs on this schema, so these break nothing.
    inserts.push(
      writer.insert(source.version, {
        ...historyCells(recording, recording.breaking ?? false),
        baselined: !reversible,
      }),
    );
  }
  if (inserts.length === 0) return;
  if (!history.exists) await createHistoryTable(database, history);
  await session.transaction(async () => {
    for (const insert of inserts) await session.execute(insert);
  });
}
