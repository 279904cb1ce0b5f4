import { ENUM_CHECK_SUFFIX } from "../operations/names";
import type { ObjectName } from "../operations/values";
import type { SchemaFold } from "../schema/fold";
import type { TableModel } from "../schema/model";
import { tokensOf } from "../schema/sql-text";

/** Starts from what the catalog says of a table's columns. An enum shows there only as its check. */
export function learnColumns(known: SchemaFold, table: ObjectName, model: TableModel): void {
  known.learn(table, model);
  for (const { kind, name, expression = "" } of model.constraints) {
    if (kind !== "check" || !name.endsWith(ENUM_CHECK_SUFFIX)) continue;
    const tokens = [...tokensOf(expression)];
    const subject = tokens.find((token) => token.kind === "name")?.value;
    const column = known.column(table, model.columns.find((each) => each.name.toLowerCase() === subject)?.name ?? "");
    const literals = tokens.filter((token) => token.kind === "string");
    const values = literals.map(({ text }) => text.slice(text.indexOf("'") + 1, -1).replaceAll("''", "'"));
    if (column !== undefined && values.length > 0) column.declared = { kind: "enum", values };
  }
}
