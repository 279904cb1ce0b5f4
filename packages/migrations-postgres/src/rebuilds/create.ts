import { FluensError, type ObjectName, type TableOperation } from "@fluens/migrations/provider";
import type { Connection } from "../connection/connection";
import { alterColumnSql, alterTable } from "../ddl/fragments";
import { statements } from "../ddl/statements";
import { executeEach } from "../plpgsql";
import { identifier, objectName, regclass, textLiteral } from "../quoting";
import { captureTruncation } from "./capture";
import { createRefusal } from "./conversions";
import { readDefinition, type Check, type Definition, type Index, type Sequence } from "./definition";
import { buildIndex, finishIndex } from "./indexes";
import { own, ownSql, type Located } from "./names";
import { droppedColumns, interimSequence, storePlan, type Plan } from "./plan";
import { keepPrivate } from "./privileges";
import { rehearsal } from "./rehearsal";
import { read, runAll, textArray, under } from "./statements";
import { tuningSql } from "./tuning";

/** LIKE would rename indexes, and before PostgreSQL 17 it loses the type of an identity's sequence. */
const COLUMNS_AND_CHECKS = "INCLUDING ALL EXCLUDING IDENTITY EXCLUDING INDEXES EXCLUDING STATISTICS EXCLUDING COMMENTS";

/** Otherwise the model would hide any type or table of its name. */
const MODEL_LAST = { search_path: "concat_ws(', ', nullif(current_setting('search_path'), ''), 'pg_temp')" };

function addSequence(table: ObjectName, { column, identity, type, options }: Sequence, name: ObjectName): string[] {
  const alter = (action: string): string => alterColumnSql({ table, column }, action);
  if (identity) return [alter(`ADD GENERATED ${identity} AS IDENTITY (SEQUENCE NAME ${objectName(name)} ${options})`)];
  return [
    `CREATE SEQUENCE ${objectName(name)} AS ${type} OWNED BY ${objectName(table)}.${identifier(column)}`,
    alter(`SET DEFAULT nextval(${regclass(name)})`),
  ];
}

/** An empty twin of the table, on which the ordinary DDL runs. In a schema of its own, all its parts have their true names. */
function modelSql(job: Located, model: ObjectName, old: Definition, reshape: readonly TableOperation[]): string[] {
  const local = reshape.filter((step) => step.kind !== "addConstraint" || step.constraint.kind !== "foreignKey");
  return under(MODEL_LAST, [
    `CREATE TABLE ${objectName(model)} (LIKE ${objectName(job.table)} ${COLUMNS_AND_CHECKS})`,
    ...old.sequences
      .filter(({ identity }) => identity)
      .flatMap((sequence) => addSequence(model, sequence, { ...model, name: sequence.name })),
    ...old.indexes.flatMap((index) => [buildIndex(index, model, index.name), ...finishIndex(index, model, index.name)]),
    ...local.flatMap((operation) => statements({ ...operation, table: model })),
  ]);
}

function planOf(job: Located, old: Definition, wanted: Definition, reshape: readonly TableOperation[]): Plan {
  const dropped = droppedColumns(reshape);
  const findsKeys = ({ unique, columns }: Index): number =>
    Number(unique && columns.length === job.key.length && job.key.every(({ name }) => columns.includes(name)));
  const isTightened = (column: string | null): boolean =>
    reshape.some((step) => step.kind === "alterColumn" && step.column === column && step.change.nullable === false);
  const asBefore = (check: Check): Check =>
    check.valid &&
    old.checks.some(({ name, valid }) => name === check.name && !valid) &&
    !isTightened(check.notNullColumn)
      ? { ...check, valid: false, definition: `${check.definition} NOT VALID` }
      : check;
  return {
    indexes: wanted.indexes
      .map((index) => ({
        ...index,
        tablespace: old.indexes.find(({ name }) => name === index.name)?.tablespace ?? null,
      }))
      .sort((a, b) => findsKeys(b) - findsKeys(a)),
    sequences: wanted.sequences.map((sequence) => ({
      ...sequence,
      continues:
        !dropped.includes(sequence.column) &&
        old.sequences.some(
          ({ name, column, identity }) => identity && name === sequence.name && column === sequence.column,
        ),
    })),
    checks: wanted.checks.map(asBefore),
  };
}

/** The model cannot tell that a name is taken in the table's own schema, and the swap would learn it too late. */
async function withFreeNames(
  connection: Connection,
  job: Located,
  old: Definition,
  plan: Plan,
  dropped: string[],
): Promise<Plan> {
  const freed = [
    ...old.indexes,
    ...old.sequences.filter(({ identity, column }) => identity || dropped.includes(column)),
  ];
  const wanted = [...plan.indexes, ...plan.sequences].map(({ name }) => name);
  const taken = await read<string[]>(
    connection,
    `ARRAY(SELECT relname FROM pg_class WHERE relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = ${regclass(job.table)})
      AND relname <> ALL (${textArray(freed.map(({ name }) => name))}) AND relname ^@ ANY (${textArray(wanted)}))`,
  );
  const clash = plan.indexes.find(({ name }) => taken.includes(name));
  if (clash) {
    throw new FluensError("migration-failed", `The name "${clash.name}" is taken. Give the new index or key another.`);
  }
  const free = (name: string, number = 0): string =>
    taken.includes(`${name}${number || ""}`) ? free(name, number + 1) : `${name}${number || ""}`;
  return { ...plan, sequences: plan.sequences.map((sequence) => ({ ...sequence, name: free(sequence.name) })) };
}

export async function createShadow(
  connection: Connection,
  job: Located,
  reshape: readonly TableOperation[],
): Promise<void> {
  const [model, shadow] = [{ schema: "pg_temp", name: job.table.name }, own(job, "shadow")];
  const dropped = droppedColumns(reshape);
  const old = await readDefinition(connection, job.table);
  const trials = await rehearsal(connection, job, reshape);
  await runAll(connection, [...modelSql(job, model, old, reshape), ...trials]);
  const wanted = await readDefinition(connection, model);
  const plan = await withFreeNames(connection, job, old, planOf(job, old, wanted, reshape), dropped);
  await runAll(connection, [
    ...under({ default_tablespace: textLiteral(old.tablespace) }, [
      `CREATE ${old.unlogged ? "UNLOGGED " : ""}TABLE ${objectName(shadow)} (LIKE ${objectName(model)} ${COLUMNS_AND_CHECKS})
        USING ${identifier(old.method)}`,
    ]),
    ...plan.sequences.flatMap((sequence, place) => addSequence(shadow, sequence, interimSequence(job, place))),
    `DROP TABLE ${objectName(model)}`,
    ...plan.checks
      .filter(({ valid }) => !valid)
      .map(({ name }) => alterTable(shadow, `DROP CONSTRAINT ${identifier(name)}`)),
    executeEach(tuningSql(job.table, shadow, dropped)),
    `CREATE TABLE ${ownSql(job, "plan")} (plan text NOT NULL)`,
    ...storePlan(job, plan),
    keepPrivate(shadow, own(job, "plan")),
    createRefusal(job),
    ...captureTruncation(job),
  ]);
}
