import { displayName, FluensError } from "@fluens/migrations/provider";
import type { ColumnModel, Copy, TableOperation } from "@fluens/migrations/provider";
import { keyText } from "../batches/keys";
import { spellerFor } from "../batches/write-back";
import type { Connection } from "../connection/connection";
import { cellsOf } from "../ddl/values";
import { executeEach } from "../plpgsql";
import { identifier, objectName, regclass, textLiteral } from "../quoting";
import { readTypes, type Types } from "./conversions";
import { evictQueued } from "./indexes";
import { tableFirst } from "./keys";
import { own, ownSql, type Located } from "./names";
import type { Plan } from "./plan";
import { reshapedRow, typesIn, type ReshapedRow } from "./reshaped-row";

/** What every copy of one job needs to know. */
export interface Copier {
  readonly job: Located;
  readonly target: readonly ColumnModel[];
  readonly types: Types;
  readonly row: ReshapedRow;
  readonly defersChecks: boolean;
}

export async function prepareCopier(
  connection: Connection,
  job: Located,
  reshape: readonly TableOperation[],
  { source, target, plan }: { source: readonly ColumnModel[]; target: readonly ColumnModel[]; plan: Plan },
): Promise<Copier> {
  const types = await readTypes(connection, [...[...source, ...target].map(({ type }) => type), ...typesIn(reshape)]);
  const defersChecks = plan.indexes.some(({ exclusion }) => exclusion?.endsWith("DEFERRED"));
  return { job, target, types, row: reshapedRow(job, reshape, source, types), defersChecks };
}

function writable({ job, target }: Copier, name: string): ColumnModel {
  const column = target.find((candidate) => candidate.name === name);
  if (column && !column.computed && !job.key.some((part) => part.name === name)) return column;
  const reason = column ? `is ${column.computed ? "computed" : "part of the key"}` : "does not exist";
  throw new FluensError(
    "invalid-migration",
    `The rebuild of ${displayName(job.table)} cannot set "${name}", which ${reason}. Leave that column out.`,
  );
}

/** SQL for the row's own patch, or NULL, out of one sorted object; and the columns that any patch has. */
function patchesOf(copier: Copier, patches: NonNullable<Copy["patches"]>): { lookUp: string; columns: Set<string> } {
  const spellers = new Map<string, ReturnType<typeof spellerFor>>();
  const spell = (name: string, value: unknown): [string, string | null] => {
    const speller = spellers.get(name) ?? spellerFor(copier.types(writable(copier, name).type).bare);
    spellers.set(name, speller);
    return [name, speller(value)];
  };
  const entries = patches.map(({ key, cells }) => {
    const texts = Object.entries(cells).flatMap(([name, value]) => (value === undefined ? [] : [spell(name, value)]));
    return [JSON.stringify(key), Object.fromEntries(texts)] as const;
  });
  const id = `array_to_json(ARRAY[${copier.job.key.map(keyText).join(", ")}])::text`;
  const all = textLiteral(JSON.stringify(Object.fromEntries(entries)));
  return { lookUp: `${all}::jsonb -> ${id}`, columns: new Set(spellers.keys()) };
}

function ownValue(job: Located, { name, identity, default: value }: ColumnModel): string {
  if (!identity) return value ?? "NULL";
  return `nextval(pg_get_serial_sequence(${textLiteral(ownSql(job, "shadow"))}, ${textLiteral(name)}))`;
}

/** A violation must be the error of the copy that causes it, not of the commit. */
function checkAtOnce(job: Located): string {
  return executeEach(`SELECT format('SET CONSTRAINTS %s.%I IMMEDIATE', connamespace::regnamespace, conname)
    FROM pg_constraint WHERE conrelid = ${regclass(own(job, "shadow"))} AND condeferred`);
}

/** The last statement is the insert. */
export function copySql(copier: Copier, copy: Copy): string[] {
  const { job, target, types, row } = copier;
  const patches = copy.patches && patchesOf(copier, copy.patches);
  const cell = cellsOf(own(job, "shadow"));
  // What is computed from the table's own row rides along through the steps of the reshape.
  const riders = new Map<string, string>(patches && [["fluens_patch", patches.lookUp]]);
  const values = new Map([...row.columns].map((name) => [name, identifier(name)]));
  for (const [name, value] of Object.entries(copy.set ?? {})) {
    const rider = `fluens_set_${riders.size}`;
    riders.set(rider, `(${cell(name, value)})::${types(writable(copier, name).type).bare}`);
    values.set(name, rider);
  }
  for (const column of target.filter(({ name }) => patches?.columns.has(name))) {
    const [name, type] = [textLiteral(column.name), types(column.type).bare];
    const otherwise = values.get(column.name) ?? ownValue(job, column);
    values.set(
      column.name,
      `CASE WHEN fluens_patch ? ${name} THEN (fluens_patch ->> ${name})::${type} ELSE (${otherwise})::${type} END`,
    );
  }

  const alias = identifier(job.table.name);
  const first = ["*", ...[...riders].map(([name, value]) => `${value} AS ${name}`)].join(", ");
  // OFFSET keeps the look-up from being repeated for each column.
  let rows = `SELECT ${first} FROM ${objectName(job.table)} WHERE (${copy.where})${patches ? " OFFSET 0" : ""}`;
  for (const step of row.steps) rows = `SELECT ${[step, ...riders.keys()].join(", ")} FROM (${rows}) AS ${alias}`;
  const names = target.filter(({ name, computed }) => !computed && values.has(name)).map(({ name }) => name);
  const conditions = [
    patches ? "fluens_patch IS NOT NULL" : "true",
    // One statement has one snapshot, and the count makes the eviction come first.
    ...(copy.evictQueued ? ["(SELECT count(*) FROM fluens_evicted) >= 0"] : []),
  ];
  return [
    tableFirst(job),
    ...(copier.defersChecks ? [checkAtOnce(job)] : []),
    `${copy.evictQueued ? `WITH fluens_evicted AS (${evictQueued(job)} RETURNING 1)` : ""}
    INSERT INTO ${ownSql(job, "shadow")} (${names.map(identifier).join(", ")}) OVERRIDING SYSTEM VALUE
    SELECT ${names.map((name) => values.get(name)).join(", ")} FROM (${rows}) AS ${alias} WHERE ${conditions.join(" AND ")}`,
  ];
}
