import type {
  ObjectName,
  SchemaModel,
  SequenceModel,
  TableModel,
  TextRow,
  ViewModel,
} from "@fluens/migrations/provider";
import { objectId } from "../quoting";
import type { Query } from "./query";
import { checksSql, columnsSql, foreignKeysSql, indexesSql, SEQUENCES_SQL, tablesSql, VIEWS_SQL } from "./model-sql";
import { groupBy, nameOf, tableModel } from "./table-model";

/** The server keeps the whole CREATE VIEW. Its query follows the first AS that is outside names and comments. */
const VIEW_HEADER = /^(?:--.*\n|\/\*[^]*?\*\/|\[(?:[^\]]|\]\])*\](?!\])|"[^"]*"|(?!--|\/\*)[^["])*?\bAS\b/i;

/** The models of the tables that match `test`, by id. */
async function readModels(query: Query, test: string): Promise<Map<unknown, TableModel>> {
  const tables = await query(tablesSql(test));
  const columns = groupBy(await query(columnsSql(test)), "id");
  const indexes = groupBy(await query(indexesSql(test)), "id");
  const foreignKeys = groupBy(await query(foreignKeysSql(test)), "id");
  const checks = groupBy(await query(checksSql(test)), "id");
  return new Map(
    tables.map((table) => {
      const own = (rows: typeof columns): TextRow[] => rows.get(table.id) ?? [];
      const parts = {
        columns: own(columns),
        indexes: own(indexes),
        foreignKeys: own(foreignKeys),
        checks: own(checks),
      };
      return [table.id, tableModel({ table, ...parts })];
    }),
  );
}

/** A name with no schema means the table that a statement would find by it. */
export async function readTables(query: Query, names: readonly ObjectName[]): Promise<(TableModel | undefined)[]> {
  const wanted = names.map((name, place) => `(${place}, ${objectId(name)})`);
  const rows = await query(`SELECT id FROM (VALUES ${wanted.join(", ")}) AS wanted (place, id) ORDER BY place`);
  const ids = new Set(rows.flatMap(({ id }) => id ?? []));
  const models = ids.size === 0 ? undefined : await readModels(query, `t.object_id IN (${[...ids].join(", ")})`);
  return names.map((table, place) => {
    const model = models?.get(rows[place]?.id);
    return model && { ...model, table };
  });
}

function sequenceModel(row: TextRow): SequenceModel {
  return {
    sequence: nameOf(row.name, row.schema_name),
    startWith: BigInt(row.start_value ?? 0),
    incrementBy: BigInt(row.increment ?? 0),
    minValue: BigInt(row.minimum_value ?? 0),
    maxValue: BigInt(row.maximum_value ?? 0),
    cycle: row.is_cycling === "1",
  };
}

function viewModel(row: TextRow): ViewModel {
  const query = (row.definition ?? "").replace(VIEW_HEADER, "").trim().replace(/;$/, "");
  return { view: nameOf(row.name, row.schema_name), query };
}

export async function readSchema(query: Query): Promise<SchemaModel> {
  return {
    tables: [...(await readModels(query, "t.is_ms_shipped = 0")).values()],
    sequences: (await query(SEQUENCES_SQL)).map(sequenceModel),
    views: (await query(VIEWS_SQL)).map(viewModel),
  };
}
