import { isSqlExpression, updateSql } from "@fluens/migrations/provider";
import type { AddColumn, AlterColumn, RowFilter, Value } from "@fluens/migrations/provider";
import { doBlock, executeEach, ifSql } from "../plpgsql";
import { regclass, syntax, textLiteral } from "../quoting";
import { columnType } from "../types";
import { changeType } from "./change-type";
import { checkIdentityType, columnSql, extensionsFor, withRequirements } from "./column-definition";
import { addEnumCheck, dropEnumCheck } from "./enum-checks";
import { alterColumnSql, alterTable, columnComment, isAttribute, type ColumnName } from "./fragments";
import { setIdentity, widenSerial } from "./sequences";
import { cellsOf, defaultSql, SPECIAL_TYPES } from "./values";

/** A table cannot be altered while checks of its rows are pending, so the deferred ones run now and are deferred again. */
function fill({ table, column }: ColumnName, value: Value, where: RowFilter): string[] {
  const runDeferredChecks = `FOR deferred IN
    SELECT DISTINCT format('%s.%I', connamespace::regnamespace, conname)
    FROM pg_trigger JOIN pg_constraint ON pg_constraint.oid = tgconstraint
    WHERE tgrelid = ${regclass(table)} AND tginitdeferred
  LOOP
    EXECUTE format('SET CONSTRAINTS %1$s IMMEDIATE; SET CONSTRAINTS %1$s DEFERRED', deferred);
  END LOOP`;
  return [
    ...updateSql(syntax, { table, set: { [column]: value }, where }, cellsOf(table)),
    doBlock(runDeferredChecks, ["deferred text"]),
  ];
}

/** Where the column's type is not stated and decides how the value is spelled, the catalog is asked. */
function setDefault(target: ColumnName, value: Value, type: string | undefined): string {
  const statementFor = (sqlType: string): string => alterColumnSql(target, `SET DEFAULT ${defaultSql(value, sqlType)}`);
  if (type !== undefined) return statementFor(type);
  const plain = statementFor("text");
  const special = Object.entries(SPECIAL_TYPES).find(([sqlType]) => statementFor(sqlType) !== plain);
  if (special === undefined) return plain;
  const [sqlType, test] = special;
  const isSpecial = `SELECT ${test} FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid WHERE ${isAttribute(target)}`;
  return doBlock(ifSql(isSpecial, [statementFor(sqlType)], [plain]));
}

function addAndFill({ table, column }: AddColumn, existingRows: Value): string[] {
  const target = { table, column: column.name };
  const { name, type, identity, nullable } = column;
  if (identity) checkIdentityType(name, type);
  // As a default, a constant reaches every row without any of them being written.
  const filled = isSqlExpression(existingRows)
    ? [
        alterTable(table, `ADD COLUMN ${columnSql({ name, type, nullable: true })}`),
        ...fill(target, existingRows, { kind: "all" }),
        ...(nullable ? [] : [alterColumnSql(target, "SET NOT NULL")]),
      ]
    : [
        alterTable(table, `ADD COLUMN ${columnSql({ name, type, nullable, default: existingRows })}`),
        alterColumnSql(target, "DROP DEFAULT"),
      ];
  return [
    ...extensionsFor([type]),
    ...filled,
    ...(column.default === undefined ? [] : [setDefault(target, column.default, columnType(type))]),
    ...(identity ? setIdentity(target, identity) : []),
  ];
}

export function addColumn(operation: AddColumn): string[] {
  const { table, column, existingRows } = operation;
  const target = { table, column: column.name };
  const added =
    existingRows === undefined || column.computed
      ? withRequirements([column], alterTable(table, `ADD COLUMN ${columnSql(column)}`))
      : addAndFill(operation, existingRows);
  return [...added, ...addEnumCheck(target, column.type), ...columnComment(target, column.description)];
}

/** From PostgreSQL 18 a partition may have a NOT NULL of its own, which outlives its parent's. */
function loosenPartitions({ table, column }: ColumnName): string {
  return executeEach(`SELECT format('ALTER TABLE %s ALTER COLUMN %I DROP NOT NULL', relid, attname)
    FROM pg_partition_tree(${regclass(table)}) JOIN pg_attribute ON attrelid = relid
    WHERE attname = ${textLiteral(column)} AND attnotnull ORDER BY level`);
}

export function alterColumn(operation: AlterColumn): string[] {
  const { column, change, existingRows } = operation;
  const { type, identity } = change;
  const statements: string[] = [];
  const alter = (action: string): number => statements.push(alterColumnSql(operation, action));
  if (type && identity) checkIdentityType(column, type);

  if (change.dropIdentity) alter("DROP IDENTITY");
  // A default that is being replaced need not fit the new type.
  if (change.dropDefault || (type && change.default !== undefined)) alter("DROP DEFAULT");
  if (type)
    statements.push(...extensionsFor([type]), dropEnumCheck(operation), changeType(operation, type, change.using));
  if (type?.kind === "int64") statements.push(widenSerial(operation));
  if (existingRows !== undefined) {
    statements.push(...fill(operation, existingRows, { kind: "match", rows: [{ [column]: null }] }));
  }
  if (type) statements.push(...addEnumCheck(operation, type));
  if (change.nullable !== undefined) alter(change.nullable ? "DROP NOT NULL" : "SET NOT NULL");
  if (change.nullable) statements.push(loosenPartitions(operation));
  if (change.default !== undefined) statements.push(setDefault(operation, change.default, type && columnType(type)));
  if (identity) statements.push(...setIdentity(operation, identity));
  return [...statements, ...columnComment(operation, change.description)];
}
