import type { Dsl } from "../dsl/dsl";
import { recordOperations } from "../dsl/record";
import type { TableColumns } from "../dsl/table-builders";
import { FluensError } from "../errors";
import { sqlExpression, type ObjectName, type Row, type SqlExpression } from "../operations/values";
import { plan } from "../planning/plan";
import type { Select } from "../provider/batch-access";
import type { TextRow } from "../provider/provider";
import { runStatements } from "../provider/run-statements";
import { deleteSql, insertSql, updateSql } from "../provider/sql-rows";
import { valueSql } from "../provider/sql-values";
import type { Link } from "./link";

/** The format of the rows that this release writes to its tables of partitions and background work. */
const FORMAT = 1;

export const NOW: SqlExpression = sqlExpression([{ system: "currentDateTimeOffset" }]);

/** SQL that Fluens wrote itself. */
export function raw(text: string): SqlExpression {
  return sqlExpression([text]);
}

/** Columns and the values that they must equal, and SQL that must hold too. */
export type Filter = Row | readonly [Row, string];

/** One of Fluens's own tables, read and written in plain SQL that no mapper of the app touches. */
export class OwnTable {
  constructor(
    private readonly link: Link,
    readonly table: ObjectName,
  ) {}

  #where(filter: Filter): string {
    const { syntax } = this.link.dialect;
    const [cells, more] = Array.isArray(filter) ? (filter as [Row, string]) : [filter as Row, "1 = 1"];
    const tests = Object.entries(cells).map(
      ([column, value]) =>
        `${syntax.identifier(column)} ${value === null ? "IS NULL" : `= ${valueSql(syntax, value)}`}`,
    );
    return [...tests, more].join(" AND ");
  }

  #target(filter: Filter): Parameters<typeof deleteSql>[1] {
    return { table: this.table, where: { kind: "expression", expression: raw(this.#where(filter)) } };
  }

  async insert(rows: readonly Row[]): Promise<void> {
    for (const sql of insertSql(this.link.dialect.syntax, { table: this.table, rows }))
      await this.link.session.execute(sql);
  }

  /** Resolves to whether any row matched. */
  async update(filter: Filter, set: Row): Promise<boolean> {
    const [sql = ""] = updateSql(this.link.dialect.syntax, { ...this.#target(filter), set });
    return (await this.link.access.change(sql)) > 0;
  }

  async delete(filter: Filter): Promise<void> {
    await this.link.session.execute(deleteSql(this.link.dialect.syntax, this.#target(filter)).join(""));
  }

  async select(filter: Filter, options: Partial<Omit<Select, "table" | "where">> = {}): Promise<readonly TextRow[]> {
    const { session, access } = this.link;
    const rows = await session.query(
      access.select({ columns: "*", ...options, table: this.table, where: this.#where(filter) }),
    );
    const newer = rows.find(({ format }) => Number(format ?? FORMAT) > FORMAT);
    if (newer === undefined) return rows;
    throw new FluensError(
      "history-conflict",
      `${this.table.name} was written by a newer release of Fluens (format ${newer.format}; this one reads ${FORMAT}). Upgrade Fluens.`,
    );
  }

  async count(filter: Filter): Promise<number> {
    const [row] = await this.select(filter, { columns: "COUNT(*) AS total", lock: "peek" });
    return Number(row?.total);
  }
}

/** Defines tables by name. They are made together, so the first stands for all. */
export type TableSet = Readonly<Record<string, (table: TableColumns) => TableColumns>>;

/** Where a set of tables is, or is to be made. */
export interface Home {
  readonly schema: string | undefined;
  readonly exists: boolean;
}

export async function locateTables({ session }: Link, tables: TableSet): Promise<Home> {
  const { table, exists } = await session.catalog.locate(Object.keys(tables)[0] ?? "");
  return { schema: table.schema, exists };
}

/** Makes the tables if they are missing, inside the caller's transaction. */
export async function ensureTables(link: Link, tables: TableSet): Promise<Home> {
  const { schema, exists } = await locateTables(link, tables);
  const define = ({ create }: Dsl): void => {
    for (const [name, columns] of Object.entries(tables)) {
      const table = schema === undefined ? create.table(name) : create.table(name).inSchema(schema);
      columns(table as unknown as TableColumns)
        .withColumn("format")
        .asInt16()
        .withDefaultValue(FORMAT);
    }
  };
  for (const step of exists ? [] : plan(recordOperations(define), link.dialect)) {
    if (step.kind === "action") await runStatements(link.session, step.statements);
  }
  return { schema, exists: true };
}
