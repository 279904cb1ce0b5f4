import { deleteSql, StatementError } from "@fluens/migrations/provider";
import type {
  AddColumn,
  DeleteRows,
  GeneratedOperation,
  Hazard,
  ObjectName,
  PresentTarget,
  UpdateRows,
} from "@fluens/migrations/provider";
import { cellsOf } from "../ddl/values";
import { family, tableOid } from "../online/family";
import { calledNames, hazardOf, MAX_CHANGED_ROWS, type Facts } from "../online/hazards";
import { identifier, objectName, syntax, textLiteral } from "../quoting";
import { SEE_EVERY_ROW } from "../transaction-sql";
import { IN_UTC } from "../types";
import type { Query } from "./query";

/** Measured on disk, so a table that was never analysed counts in full. */
export async function readSizes(query: Query, names: readonly ObjectName[]): Promise<number[]> {
  const sizes = names.map(
    (name, place) => `(${place}, (SELECT sum(pg_total_relation_size(id)) FROM (${family(name)}) AS member))`,
  );
  const rows = await query(`SELECT bytes FROM (VALUES ${sizes.join(", ")}) AS size (place, bytes) ORDER BY place`);
  return rows.map(({ bytes }) => Number(bytes ?? 0));
}

/** A function that is yet to be made counts as volatile, which is what CREATE FUNCTION assumes too. */
async function newColumnFacts(query: Query, { column }: AddColumn): Promise<Facts> {
  const names = calledNames(column.default);
  const custom = column.type.kind === "custom" ? column.type.sql : undefined;
  if (names.length === 0 && custom === undefined) return {};
  const typeName = textLiteral((custom ?? "").replace(/^.*\./, "").replaceAll('"', ""));
  const [row] = await query(`SELECT (
      SELECT called FROM unnest(ARRAY[${names.map(textLiteral).join(", ")}]::text[]) AS called
      WHERE coalesce((SELECT bool_or(provolatile = 'v') FROM pg_proc WHERE proname = called),
        called NOT IN (SELECT word FROM pg_get_keywords() UNION ALL SELECT typname FROM pg_type)) LIMIT 1
    ) AS volatile,
    EXISTS (SELECT FROM pg_type WHERE typname IN (${typeName}, lower(${typeName})) AND typtype = 'd'
      AND (typnotnull OR EXISTS (SELECT FROM pg_constraint WHERE contypid = pg_type.oid))) AS checked`);
  return { volatile: row?.volatile ?? undefined, isCheckedDomain: row?.checked === "1" };
}

async function columnFacts(query: Query, table: ObjectName, column: string): Promise<Facts> {
  const named = `attname = ${textLiteral(column)}`;
  const indexes = `SELECT relname::text FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid
      JOIN pg_attribute ON attrelid = indrelid AND ${named}
      WHERE indrelid IN (${family(table)}) AND (attnum = ANY (indkey) OR EXISTS (SELECT FROM pg_depend
        WHERE classid = 'pg_class'::regclass AND objid = indexrelid AND refobjid = attrelid AND refobjsubid = attnum))`;
  const [row] = await query(`SELECT format_type(atttypid, atttypmod) AS type, ${IN_UTC} AS utc,
      (SELECT collname FROM pg_collation WHERE oid = attcollation) AS collation,
      (${indexes} AND (indexprs IS NOT NULL OR indpred IS NOT NULL OR NOT indisvalid OR relkind = 'I') LIMIT 1) AS fragile,
      (${indexes} UNION ALL SELECT conname FROM pg_constraint
        WHERE conrelid = own.attrelid AND contype = 'f' AND own.attnum = ANY (conkey) LIMIT 1) AS keyed
    FROM pg_attribute own WHERE attrelid = ${tableOid(table)} AND ${named}`);
  return {
    oldType: row?.type ?? undefined,
    oldCollation: row?.collation ?? undefined,
    inUtc: row?.utc === "1",
    fragileIndex: row?.fragile ?? undefined,
    keyed: row?.keyed ?? undefined,
  };
}

async function rowFacts(query: Query, operation: UpdateRows | DeleteRows, table: ObjectName): Promise<Facts> {
  const isMany = async (filters: readonly string[]): Promise<boolean> => {
    let total = 0;
    for (const filter of filters) {
      // An earlier step may rename the table, and the condition may then use the new name.
      const alias = table.name === operation.table.name ? "" : ` AS ${identifier(operation.table.name)}`;
      const [row] = await query(`SET LOCAL transaction_read_only = on; ${SEE_EVERY_ROW};
        SELECT count(*) FROM (SELECT FROM ${objectName(table)}${alias}${filter} LIMIT ${MAX_CHANGED_ROWS + 1}) AS matching`);
      total += Number(row?.count);
    }
    return total > MAX_CHANGED_ROWS;
  };
  const start = `DELETE FROM ${objectName(table)}`.length;
  const filters = deleteSql(syntax, { table, where: operation.where }, cellsOf(table)).map((sql) => sql.slice(start));
  try {
    return { rows: (await isMany(filters)) ? "many" : "few" };
  } catch (error) {
    if (!(error instanceof StatementError)) throw error;
    // The condition may name what an earlier step makes. Any row may then match.
    const [present] = await query(`SELECT ${tableOid(table)} AS id`);
    return { rows: present?.id && (await isMany([""])) ? "unknown" : "few" };
  }
}

export async function liveHazard(
  query: Query,
  operation: GeneratedOperation,
  { table, column, type }: PresentTarget,
): Promise<Hazard | undefined> {
  if (table === undefined) return undefined;
  switch (operation.kind) {
    case "addColumn":
      return hazardOf(operation, await newColumnFacts(query, operation));
    case "alterColumn": {
      if (operation.change.type === undefined) return undefined;
      const facts = column === undefined ? {} : await columnFacts(query, table, column);
      return hazardOf(operation, { ...facts, oldType: type ?? facts.oldType });
    }
    case "updateRows":
    case "deleteRows":
      return hazardOf(operation, await rowFacts(query, operation, table));
    default:
      return undefined;
  }
}
