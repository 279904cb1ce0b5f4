import { terminateSql } from "@fluens/migrations/provider";
import type { ObjectName, Procedure, Session, Statement } from "@fluens/migrations/provider";
import { psqlBranch } from "../psql";
import { isPartitioned, tableOid } from "./family";

/** A procedure that a script can hold. */
export type Scriptable = Procedure & Required<Pick<Procedure, "preview">>;

type Work = readonly (string | Scriptable)[];

async function run(session: Session, work: readonly Statement[]): Promise<void> {
  for (const each of work) await (typeof each === "string" ? session.execute(each) : each.run(session));
}

async function preview(live: Session | undefined, work: Work): Promise<string[]> {
  const lines: string[] = [];
  for (const each of work) lines.push(...(typeof each === "string" ? [terminateSql(each)] : await each.preview(live)));
  return lines;
}

/** Runs each cell that a query yields, as psql's `\gexec` does. A block could not: it is a transaction. */
export function generated(description: string, query: string): Scriptable {
  return {
    description,
    async run(session: Session): Promise<void> {
      const cells = (await session.query(query)).flatMap((row) => Object.values(row));
      await run(
        session,
        cells.filter((cell) => cell !== null),
      );
    },
    preview: () => Promise.resolve([`${query} \\gexec`]),
  };
}

/** Work that differs for a partitioned table. A script shows one form if the table is there to be asked, and else both. */
export function byLayout(table: ObjectName, ordinary: Work, partitioned: Work): Scriptable {
  const layout = `SELECT ${isPartitioned(table)} AS partitioned WHERE ${tableOid(table)} IS NOT NULL`;
  const choose = async (session: Session | undefined): Promise<Work | undefined> => {
    const [row] = (await session?.query(layout)) ?? [];
    return row && (row.partitioned === "1" ? partitioned : ordinary);
  };
  return {
    description: "work that depends on partitions",
    run: async (session) => run(session, (await choose(session)) ?? ordinary),
    async preview(live: Session | undefined): Promise<readonly string[]> {
      const known = await choose(live);
      if (known !== undefined) return await preview(live, known);
      return psqlBranch(isPartitioned(table), await preview(live, partitioned), await preview(live, ordinary));
    },
  };
}
