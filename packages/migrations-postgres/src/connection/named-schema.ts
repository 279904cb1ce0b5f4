import { FluensError, type Provider, type Session } from "@fluens/migrations/provider";
import { identifier, textLiteral } from "../quoting";

async function checkSchema(session: Session, schema: string): Promise<void> {
  const [row] = await session.query(`SELECT current_schema() AS current,
    (SELECT has_schema_privilege(oid, 'USAGE') FROM pg_namespace WHERE nspname = ${textLiteral(schema)}) AS usable`);
  if (row?.current === schema) return;
  const name = identifier(schema);
  const fault =
    row?.usable === "1"
      ? `but the session starts in ${row.current ?? "none"}. Use the server's direct URL, or run: ALTER ROLE … SET search_path = ${name}`
      : row?.usable === "0"
        ? `which this role may not use. Run: GRANT USAGE, CREATE ON SCHEMA ${name} TO …`
        : `which does not exist. Run: CREATE SCHEMA ${name}`;
  throw new FluensError("invalid-options", `The connection string names the schema ${schema}, ${fault}`);
}

/** PostgreSQL skips a schema that is missing, and a pooler may drop the search path. Neither may go unnoticed. */
export function connectInSchema(provider: Provider, schema: string): Provider["connect"] {
  let checked = false;
  return async () => {
    const session = await provider.connect();
    try {
      if (!checked) await checkSchema(session, schema);
    } catch (error) {
      await session.release();
      throw error;
    }
    checked = true;
    return session;
  };
}
