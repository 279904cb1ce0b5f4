import type { Lender, Link } from "./link";
import { OwnTable } from "./own-table";
import { BATCHES_TABLE, JOBS_TABLE, PARTITIONS_TABLE, QUARANTINE_TABLE } from "./table-names";

/** The tables of partitions and of background work. Each pair is made together. */
const TABLES = [
  [PARTITIONS_TABLE, QUARANTINE_TABLE],
  [JOBS_TABLE, BATCHES_TABLE],
] as const;

/**
 * Rows are checked as they are read, but a command may write to a table that it has not read. So this comes first.
 * A table that the role may not read is someone else's to work on.
 */
export async function refuseNewerWork(link: Link): Promise<void> {
  for (const names of TABLES) {
    const { table, exists } = await link.session.catalog.locate(names[0]);
    for (const name of exists ? names : []) {
      const own = new OwnTable(link, { ...table, name });
      if (await link.access.isUnreadable?.(own.table)) continue;
      await own.select({}, { columns: "MAX(format) AS format", lock: "peek" });
    }
  }
}

/** Runs `check` before each loan, until it has passed once. */
export function checkingFirst(lend: Lender, check: (link: Link) => Promise<unknown>): Lender {
  let passed = false;
  return (work) =>
    lend(async (link) => {
      if (!passed) await check(link);
      passed = true;
      return await work(link);
    });
}
