import { recordOperations } from "../dsl/record";
import type { Operation, RowFilter } from "../operations/operation";
import { sqlExpression, type ObjectName, type Row } from "../operations/values";
import type { SqlSyntax } from "../provider/dialect";
import { deleteSql, insertSql, updateSql } from "../provider/sql-rows";
import { HISTORY_FORMAT } from "./history";
import type { RecordedMigration } from "./recording";

const NOW = sqlExpression([{ system: "currentDateTimeOffset" }]);

export function historyTableOperations({ schema, name }: ObjectName): readonly Operation[] {
  return recordOperations(({ create }) => {
    const table = create.table(name);
    (schema === undefined ? table : table.inSchema(schema))
      .withColumn("version")
      .asInt64()
      .primaryKey()
      .withColumn("name")
      .asString()
      .withColumn("checksum")
      .asAnsiString(64)
      .withColumn("file_hash")
      .asAnsiString(64)
      .nullable()
      .withColumn("breaking")
      .asBoolean()
      .withColumn("baselined")
      .asBoolean()
      .nullable()
      .withColumn("applied_at")
      .asDateTimeOffset()
      .nullable()
      .withColumn("progress")
      .asString()
      .nullable()
      .withColumn("format")
      .asInt16();
  });
}

/** The columns that say which code a row stands for. */
export function identityCells({ source, checksum, fileHash }: RecordedMigration): Row {
  return { name: source.name, checksum, file_hash: fileHash ?? null };
}

/** A migration's row. With `progress` it is half applied. */
export function historyCells(recording: RecordedMigration, breaking: boolean, progress?: string): Row {
  return {
    ...identityCells(recording),
    breaking,
    applied_at: progress === undefined ? NOW : null,
    progress: progress ?? null,
    format: HISTORY_FORMAT,
  };
}

function only(version: bigint): RowFilter {
  return { kind: "match", rows: [{ version }] };
}

/** Writes history rows as plain SQL, so that they can travel with a migration, or stand in a script. */
export class HistoryWriter {
  constructor(
    private readonly syntax: SqlSyntax,
    private readonly table: ObjectName,
  ) {}

  insert(version: bigint, cells: Row): string {
    return insertSql(this.syntax, { table: this.table, rows: [{ version, ...cells }] }).join("");
  }

  update(version: bigint, set: Row): string {
    return updateSql(this.syntax, { table: this.table, set, where: only(version) }).join("");
  }

  delete(version: bigint): string {
    return deleteSql(this.syntax, { table: this.table, where: only(version) }).join("");
  }

  /** Locks a row until the transaction ends. */
  lock(version: bigint): string {
    return this.update(version, { format: HISTORY_FORMAT });
  }

  selectProgress(version: bigint): string {
    const { syntax } = this;
    return `SELECT ${syntax.identifier("progress")} FROM ${syntax.objectName(this.table)} WHERE ${syntax.identifier("version")} = ${version}`;
  }
}
