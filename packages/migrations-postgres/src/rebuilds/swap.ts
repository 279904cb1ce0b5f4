import { FluensError, displayName, type ObjectName, type TableOperation } from "@fluens/migrations/provider";
import type { Connection } from "../connection/connection";
import { alterTable, columnComment } from "../ddl/fragments";
import { advanceSequences, widenSerial } from "../ddl/sequences";
import { statements } from "../ddl/statements";
import { executeEach } from "../plpgsql";
import { identifier, objectName, regclass, textLiteral } from "../quoting";
import { attachments, remade } from "./attachments";
import { dropTrigger } from "./capture";
import { finishIndex } from "./indexes";
import { own, type Located } from "./names";
import { interimIndex, interimSequence, storePlan, type Plan } from "./plan";
import { keepPrivate, revokeAll } from "./privileges";
import { related } from "./related";
import { retirement } from "./retirement";
import { read, runAll, textArray } from "./statements";

interface Found extends Record<"tuning" | "retire" | "own" | "attach" | "grant" | "remade", string[]> {
  readonly unchecked: NonNullable<Plan["unchecked"]>;
}

function survey(connection: Connection, job: Located, reshape: readonly TableOperation[], plan: Plan): Promise<Found> {
  const table = regclass(job.table);
  const lists = {
    ...attachments(job, reshape, plan),
    retire: retirement(job),
    own: [
      `SELECT format('ALTER TABLE %s OWNER TO %s', ${table}, relowner::regrole) FROM pg_class WHERE oid = ${table}`,
      `SELECT format('ALTER SEQUENCE %s OWNED BY %s.%I', id::regclass, ${table}, owner) FROM sequences WHERE stays AND NOT is_identity`,
    ],
    remade: [`SELECT id::regclass::text FROM (${remade(plan)}) AS remade`],
  };
  const fields = Object.entries(lists).map(
    ([name, queries]) => `'${name}', array_remove(${queries.map((query) => `ARRAY(${query})`).join(" || ")}, NULL)`,
  );
  return read(
    connection,
    `(${related(job, reshape)} SELECT json_build_object(${fields.join(", ")}, 'unchecked', ARRAY(
      SELECT json_build_object('table', conrelid::regclass, 'name', conname) FROM foreign_keys WHERE stays AND convalidated)))`,
  );
}

/** Only under the job's own name does a table change schemas, since any other may be taken there. */
function exchange(job: Located): string[] {
  const { table, home } = job;
  const beside = (part: string): ObjectName => ({ ...own(job, part), schema: table.schema });
  return [
    alterTable(table, `RENAME TO ${own(job, "old").name}`),
    alterTable(beside("old"), `SET SCHEMA ${identifier(home)}`),
    keepPrivate(own(job, "old")),
    alterTable(own(job, "shadow"), `SET SCHEMA ${identifier(table.schema ?? home)}`),
    alterTable(beside("shadow"), `RENAME TO ${identifier(table.name)}`),
  ];
}

/** What the reshape does to things that the shadow did not have. */
function restOf(step: TableOperation, table: ObjectName): string[] {
  if (step.kind === "addColumn") return columnComment({ table, column: step.column.name }, step.column.description);
  if (step.kind === "addConstraint" && step.constraint.kind === "foreignKey")
    return statements({ ...step, table }).map((statement) => `${statement} NOT VALID`);
  if (step.kind !== "alterColumn") return [];
  const { column, change } = step;
  return [
    ...(change.type?.kind === "int64" ? [widenSerial({ table, column })] : []),
    ...(change.identity ? [advanceSequences(table, [column])] : []),
    ...columnComment({ table, column }, change.description),
  ];
}

export async function swap(
  connection: Connection,
  job: Located,
  reshape: readonly TableOperation[],
  plan: Plan,
): Promise<void> {
  const { table } = job;
  const found = await survey(connection, job, reshape, plan);
  const sibling = (name: string): string => objectName({ schema: table.schema, name });
  const newKeys = reshape.flatMap((step) =>
    step.kind === "addConstraint" && step.constraint.kind === "foreignKey"
      ? [{ table: objectName(table), name: step.constraint.name }]
      : [],
  );
  await runAll(connection, [
    dropTrigger(job, "capture"),
    dropTrigger(job, "truncate"),
    ...found.tuning,
    ...plan.sequences.flatMap(({ name, continues }, place) =>
      continues
        ? [`SELECT setval(${regclass(interimSequence(job, place))}, last_value, is_called) FROM ${sibling(name)}`]
        : [],
    ),
    ...found.retire,
    ...exchange(job),
    ...plan.indexes.flatMap((index, place) => finishIndex(index, table, interimIndex(job, place).name)),
    ...plan.sequences.map(
      ({ name }, place) => `ALTER SEQUENCE ${sibling(interimSequence(job, place).name)} RENAME TO ${identifier(name)}`,
    ),
    ...plan.checks
      .filter(({ valid }) => !valid)
      .map(({ name, definition }) => alterTable(table, `ADD CONSTRAINT ${identifier(name)} ${definition}`)),
    ...found.own,
    ...found.attach,
    ...reshape.flatMap((step) => restOf(step, table)),
    // Last, because the owner may have given up a privilege that the statements above need.
    revokeAll(found.remade.map((name) => `${textLiteral(name)}::regclass`).join(", "), "everyone"),
    ...found.grant,
    ...storePlan(job, { ...plan, unchecked: [...found.unchecked, ...newKeys] }),
  ]);
}

/** Keys are found by name, since the table at either end may have been rebuilt again. */
export async function validate(connection: Connection, job: Located, { unchecked }: Plan): Promise<void> {
  if (unchecked === undefined) {
    throw new FluensError(
      "migration-failed",
      `The rebuild of ${displayName(job.table)} has not cut over. Do that first.`,
    );
  }
  await runAll(connection, [
    executeEach(`SELECT format('ALTER TABLE %s VALIDATE CONSTRAINT %I', conrelid::regclass, conname)
      FROM unnest(${textArray(unchecked.map(({ table }) => table))}, ${textArray(unchecked.map(({ name }) => name))}) AS listed (owner, name)
      JOIN pg_constraint ON conrelid = to_regclass(owner) AND conname = name WHERE NOT convalidated`),
    // Extended statistics came with the swap, after the shadow was analysed.
    executeEach(
      `SELECT DISTINCT 'ANALYZE ' || stxrelid::regclass FROM pg_statistic_ext WHERE stxrelid = ${regclass(job.table)}`,
    ),
  ]);
}
