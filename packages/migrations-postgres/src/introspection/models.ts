import type {
  ObjectName,
  SchemaModel,
  SequenceModel,
  TableModel,
  TextRow,
  ViewModel,
} from "@fluens/migrations/provider";
import type { Query } from "./query";
import { nameLiteral } from "./exists";
import { SEQUENCE_JSON, TABLE_JSON, VIEW_JSON } from "./model-sql";

/** With many tables the planner would compile these queries, which takes longer than running them. */
const NO_JIT = "SET LOCAL jit = off";

type StoredSequence = { [Key in keyof SequenceModel]: SequenceModel[Key] extends bigint ? string : SequenceModel[Key] };

function parsed<Model>(row: TextRow): Model {
  return JSON.parse(row.model ?? "null") as Model;
}

function sequenceModel(stored: StoredSequence): SequenceModel {
  return {
    ...stored,
    startWith: BigInt(stored.startWith),
    incrementBy: BigInt(stored.incrementBy),
    minValue: BigInt(stored.minValue),
    maxValue: BigInt(stored.maxValue),
  };
}

/** A name with no schema means the table that a statement would find by it. */
export async function readTables(query: Query, names: readonly ObjectName[]): Promise<(TableModel | undefined)[]> {
  const wanted = names.map(
    ({ schema, name }, place) =>
      `(${place}, ${schema === undefined ? "NULL" : nameLiteral(schema)}::name, ${nameLiteral(name)}::name)`,
  );
  const rows = await query(`${NO_JIT}; SELECT wanted.place, ${TABLE_JSON} AS model
    FROM (VALUES ${wanted.join(", ")}) AS wanted (place, schema_name, table_name)
    JOIN pg_class relation ON relname = table_name AND relkind IN ('r', 'p')
    WHERE CASE WHEN schema_name IS NULL THEN pg_table_is_visible(relation.oid)
      ELSE relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = schema_name) END`);
  const found = new Map(rows.map((row) => [Number(row.place), parsed<TableModel>(row)]));
  return names.map((table, place) => {
    const model = found.get(place);
    return model && { ...model, table };
  });
}

export async function readSchema(query: Query): Promise<SchemaModel> {
  // 'e' marks what an extension owns, and 'i' an identity's sequence.
  const rows = await query(`${NO_JIT}; SELECT relkind AS kind,
      CASE relkind WHEN 'S' THEN ${SEQUENCE_JSON} WHEN 'v' THEN ${VIEW_JSON} ELSE ${TABLE_JSON} END AS model
    FROM pg_class relation JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'S', 'v') AND nspname !~ '^pg_' AND nspname <> 'information_schema'
      AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = relation.oid
        AND (deptype = 'e' OR deptype = 'i' AND relkind = 'S'))
    ORDER BY nspname, relname`);
  const ofKind = (...kinds: string[]): TextRow[] => rows.filter(({ kind }) => kinds.includes(kind ?? ""));
  return {
    tables: ofKind("r", "p").map(parsed<TableModel>),
    sequences: ofKind("S")
      .map(parsed<StoredSequence>)
      .map(sequenceModel),
    views: ofKind("v").map(parsed<ViewModel>),
  };
}
