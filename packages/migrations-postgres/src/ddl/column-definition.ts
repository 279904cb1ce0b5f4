import { clauses, enclosedSql, unsupported } from "@fluens/migrations/provider";
import type { ColumnDefinition, ColumnType } from "@fluens/migrations/provider";
import { doBlock, executeSql, ifSql, raiseSql } from "../plpgsql";
import { identifier, syntax } from "../quoting";
import { columnType } from "../types";
import { columnRequirements } from "./requirements";
import { identityClause } from "./sequences";
import { defaultSql } from "./values";

const IDENTITY_KINDS = new Set<ColumnType["kind"]>(["byte", "int16", "int32", "int64", "custom"]);

export function checkIdentityType(column: string, type: ColumnType): void {
  if (IDENTITY_KINDS.has(type.kind)) return;
  throw unsupported("PostgreSQL", `an identity of type ${columnType(type)}`, `Make "${column}" an integer column.`);
}

export function collationClause(type: ColumnType): string | undefined {
  return type.kind === "string" && type.collation !== undefined ? `COLLATE ${identifier(type.collation)}` : undefined;
}

export function columnSql({ name, type, nullable, default: value, identity, computed }: ColumnDefinition): string {
  if (identity) checkIdentityType(name, type);
  if (identity && nullable) throw unsupported("PostgreSQL", "a nullable identity", `Remove nullable() from "${name}".`);
  return clauses(
    identifier(name),
    columnType(type),
    collationClause(type),
    computed &&
      `GENERATED ALWAYS AS ${enclosedSql(syntax, computed.expression)} ${computed.stored ? "STORED" : "VIRTUAL"}`,
    identity && identityClause(identity),
    !nullable && "NOT NULL",
    value !== undefined && `DEFAULT ${defaultSql(value, columnType(type))}`,
  );
}

export function extensionsFor(types: readonly ColumnType[]): string[] {
  const needsCitext = types.some((type) => type.kind === "provider" && type.name === "citext");
  return needsCitext ? ["CREATE EXTENSION IF NOT EXISTS citext"] : [];
}

/** A statement that makes these columns, with what they need of the server. */
export function withRequirements(columns: readonly ColumnDefinition[], statement: string): string[] {
  const extensions = extensionsFor(columns.map(({ type }) => type));
  const [needed] = columnRequirements(columns);
  if (needed === undefined) return [...extensions, statement];
  // A script meets its server only when it runs.
  const check = ifSql(`NOT (${needed.test})`, [raiseSql(needed.unmet, "Or upgrade the server.")]);
  return [...extensions, doBlock([check, executeSql(statement)])];
}
