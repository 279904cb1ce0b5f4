import { FluensError, displayName, type ObjectName, type Tracked } from "@fluens/migrations/provider";
import type { Connection } from "../connection/connection";
import { tableOid } from "../online/family";
import { objectName } from "../quoting";

/** A job with its schemas spelled out, so that no search path decides what a name means. */
export interface Located extends Tracked {
  readonly home: string;
}

/** The name of something that is made for the job. All of it lives beside Fluens's own tables. */
export function own({ id, home }: Tracked, part: string): ObjectName {
  return { schema: home, name: `fluens_${id}_${part}` };
}

export function ownSql(tracked: Tracked, part: string): string {
  return objectName(own(tracked, part));
}

export async function locate(connection: Connection, tracked: Tracked): Promise<Located> {
  const { rows } = await connection.run(`SELECT current_schema() AS home, nspname AS schema
    FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace WHERE pg_class.oid = ${tableOid(tracked.table)}`);
  const [{ home, schema } = {}] = rows;
  if (!schema) {
    throw new FluensError(
      "migration-failed",
      `The table ${displayName(tracked.table)} does not exist. Restore it, or abort the work on it.`,
    );
  }
  return { ...tracked, home: tracked.home ?? home ?? schema, table: { schema, name: tracked.table.name } };
}

/** Remembers what succeeded. */
export function once<Value>(load: () => Promise<Value>): () => Promise<Value> {
  let value: Value | undefined;
  return async () => (value ??= await load());
}
