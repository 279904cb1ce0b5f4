import { deleteSql, describeOperation, insertSql, updateSql, valueSql } from "@fluens/migrations/provider";
import type { AddColumn, AlterColumn, GeneratedOperation, Session, Statement } from "@fluens/migrations/provider";
import { SCHEMA_MARK } from "../introspection/exists";
import { identifier, syntax, textLiteral } from "../quoting";
import { columnType } from "../types";
import { addColumn, addColumnSql, alterColumn, dropColumn, renameColumn } from "./columns";
import { addConstraint, dropConstraint, renameConstraint } from "./constraints";
import { appendColumn, checkIdentity, constraintClause, emptyTable } from "./definitions";
import { createIndexSql, dropIndex, renameIndex } from "./indexes";
import { createSequence, dropSequence } from "./sequences";
import { createTable, describeTable, dropSchema, dropTable, moveTable, renameTableSql } from "./tables";
import { createView, dropView } from "./views";

function procedure<Own extends GeneratedOperation>(
  operation: Own,
  run: (session: Session, operation: Own) => Promise<void>,
  onNewTable?: string,
): Statement[] {
  return [{ description: describeOperation(operation), run: (session) => run(session, operation), onNewTable }];
}

/** Spells what can be spelled without the table, so that what SQLite lacks is refused before anything runs. */
function checkColumn(operation: AddColumn | AlterColumn): void {
  const stated = operation.kind === "addColumn" ? operation.column : { ...operation.change, name: operation.column };
  const type = stated.type && columnType(stated.type);
  if (stated.identity) checkIdentity(stated.name, stated.identity, type);
  for (const value of [stated.default, operation.existingRows]) valueSql(syntax, value ?? null);
}

export function statements(operation: GeneratedOperation): Statement[] {
  switch (operation.kind) {
    case "createSchema": {
      const { schema } = operation;
      return [`CREATE VIEW IF NOT EXISTS ${identifier(SCHEMA_MARK + schema)} AS SELECT ${textLiteral(schema)} AS name`];
    }
    case "dropSchema":
      return procedure(operation, dropSchema);
    case "createTable":
      return createTable(operation);
    case "dropTable":
      return procedure(operation, dropTable);
    case "renameTable":
      return renameTableSql(operation.table, { schema: operation.table.schema, name: operation.to });
    case "moveTable":
      return procedure(operation, moveTable);
    case "describeTable":
      return procedure(operation, describeTable);
    case "addColumn": {
      const column = appendColumn(operation.table, emptyTable(), operation.column);
      checkColumn(operation);
      return procedure(operation, addColumn, addColumnSql(operation, column));
    }
    case "alterColumn":
      checkColumn(operation);
      return procedure(operation, alterColumn);
    case "dropColumn":
      return procedure(operation, dropColumn);
    case "renameColumn":
      return procedure(operation, renameColumn);
    case "addConstraint":
      constraintClause(operation.constraint);
      return procedure(operation, addConstraint);
    case "dropConstraint":
      return procedure(operation, dropConstraint);
    case "renameConstraint":
      return procedure(operation, renameConstraint);
    case "createIndex":
      return [createIndexSql(operation)];
    case "dropIndex":
      return procedure(operation, dropIndex);
    case "renameIndex":
      return procedure(operation, renameIndex);
    case "createSequence":
      return createSequence(operation);
    case "dropSequence":
      return dropSequence(operation.sequence);
    case "createView":
      return procedure(operation, createView);
    case "dropView":
      return procedure(operation, dropView);
    case "insertRows":
      return insertSql(syntax, operation);
    case "updateRows":
      return updateSql(syntax, operation);
    case "deleteRows":
      return deleteSql(syntax, operation);
  }
}
