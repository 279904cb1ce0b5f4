import { mentionFinder, nameKey } from "@fluens/migrations/provider";
import type { Definition, Inventory, ObjectName, Piece, SchemaModel } from "@fluens/migrations/provider";
import type { Query } from "../introspection/query";
import { readSchema } from "../introspection/models";
import { identifier, objectName } from "../quoting";
import { DEPENDENCIES, RELATIONS, rowsSql, type DependencyRow, type RelationRow } from "./catalog-sql";
import { Dependencies } from "./dependencies";
import { withLists } from "./expressions";
import {
  ATTACHMENTS,
  FOUNDATIONS,
  FUNCTIONS,
  MATERIALIZED_VIEWS,
  SCHEMAS,
  SETTINGS,
  type StatementRow,
} from "./objects-sql";
import { OMISSIONS, type OmissionRow } from "./omissions-sql";
import { sequenceDefinition, serialOf, type Sequence } from "./sequences";
import { constraintsAndIndexes } from "./table-parts";
import { tablePieces, type Table } from "./tables";

const STATEMENTS = {
  schemas: SCHEMAS,
  foundations: FOUNDATIONS,
  functions: FUNCTIONS,
  materialized: MATERIALIZED_VIEWS,
  attachments: ATTACHMENTS,
  settings: SETTINGS,
};

interface Catalogs extends Record<keyof typeof STATEMENTS, readonly StatementRow[]> {
  readonly dependencies: readonly DependencyRow[];
  readonly relations: readonly RelationRow[];
  readonly omissions: readonly OmissionRow[];
}

const ALWAYS_OMITTED = "rows, roles, owners, grants and the database's settings";
const UNCHECKED_BODIES = "SET LOCAL check_function_bodies = off";

async function readCatalogs(query: Query): Promise<Catalogs> {
  const queries = Object.entries({
    ...STATEMENTS,
    dependencies: DEPENDENCIES,
    relations: RELATIONS,
    omissions: OMISSIONS,
  });
  const lists = queries.map(([name, sql]) => `'${name}', coalesce(${rowsSql(sql)}, '[]')`);
  const [row] = await query(
    `SET LOCAL jit = off; SELECT json_strip_nulls(json_build_object(${lists.join(", ")})) AS found`,
  );
  return JSON.parse(row?.found ?? "") as Catalogs;
}

function isSequence(relation: RelationRow): relation is Sequence {
  return relation.sequence !== undefined;
}

function namedObjects({ foundations, functions, relations }: Catalogs): Pick<StatementRow, "id" | "name">[] {
  return [...foundations, ...functions, ...relations.map(({ id, name }) => ({ id, name: name.name }))];
}

function tablesOf({ relations }: Catalogs, schema: SchemaModel): Map<string, Table> {
  const models = new Map(schema.tables.map((model) => [nameKey(model.table), model]));
  const tables = new Map<string, Table>();
  for (const relation of relations) {
    const model = models.get(nameKey(relation.name));
    if (model) tables.set(relation.id, { relation, model, sequences: new Map() });
  }
  for (const row of relations.filter(isSequence)) {
    const { owner } = row.sequence;
    if (owner) tables.get(owner.id)?.sequences.set(owner.column, row);
  }
  return tables;
}

function graphOf(catalogs: Catalogs, tables: ReadonlyMap<string, Table>): Dependencies {
  const owned = new Map<string, { table: string; implied: boolean }>();
  for (const row of catalogs.relations.filter(isSequence)) {
    const { owner } = row.sequence;
    if (!owner) continue;
    const model = tables.get(owner.id)?.model;
    const column = model?.columns.find(({ name }) => name === owner.column);
    owned.set(row.id, { table: owner.id, implied: Boolean(model && column && serialOf(row, model.table, column)) });
  }
  const graph = new Dependencies(catalogs.dependencies, owned);
  for (const { id, name } of [...namedObjects(catalogs), ...catalogs.attachments]) {
    if (name.startsWith("fluens_") || graph.makerOf(id) !== id) graph.hide(id);
  }
  return graph;
}

function sequencePieces(row: Sequence, graph: Dependencies): Piece[] {
  const { owner } = row.sequence;
  const own = graph.piece(row.id, sequenceDefinition(row));
  if (!owner) return [own];
  const sql = `ALTER SEQUENCE ${objectName(row.name)} OWNED BY ${owner.table}.${identifier(owner.column)}`;
  return [own, graph.change(sql, [row.id, owner.id], owner.id)];
}

function viewPieces(relations: readonly RelationRow[], { views }: SchemaModel, graph: Dependencies): Piece[] {
  const queries = new Map(views.map(({ view, query }) => [nameKey(view), withLists(query)]));
  return relations.flatMap(({ id, name: view, options }) => {
    const query = queries.get(nameKey(view));
    if (query === undefined) return [];
    const changes =
      options === undefined ? [] : [graph.change(`ALTER VIEW ${objectName(view)} SET (${options})`, [id], id)];
    return [graph.piece(id, { kind: "view", view, query }), ...changes];
  });
}

/** The server does not know what a function's text uses, so the names in it decide. */
function functionPieces(catalogs: Catalogs, graph: Dependencies): Piece[] {
  const mentioned = mentionFinder(namedObjects(catalogs));
  const wanted = catalogs.functions.filter(({ id }) => graph.isWanted(id));
  if (wanted.length === 0) return [];
  const unchecked = graph.change(UNCHECKED_BODIES, []);
  const pieces = wanted.map(({ id, sql, body = "" }): Piece => {
    return {
      id,
      definition: { kind: "sql", sql },
      needs: [unchecked.id, ...graph.needsOf(id)],
      wants: mentioned(body),
    };
  });
  return [unchecked, ...pieces];
}

export async function readInventory(query: Query): Promise<Inventory> {
  const schema = await readSchema(query);
  const catalogs = await readCatalogs(query);
  const tables = tablesOf(catalogs, schema);
  const graph = graphOf(catalogs, tables);
  const relations = catalogs.relations.filter(({ id }) => graph.isWanted(id));
  const names = new Set(catalogs.relations.map(({ name }) => nameKey(name)));
  const isTaken = (name: ObjectName): boolean => names.has(nameKey(name));
  const made = (
    rows: readonly StatementRow[],
    define = ({ sql }: StatementRow): Definition => ({ kind: "sql", sql }),
  ): Piece[] => rows.filter(({ id }) => graph.isWanted(id)).map((row) => graph.piece(row.id, define(row)));
  const objects = [
    ...made(catalogs.schemas, ({ name }) => ({ kind: "schema", schema: name })),
    ...made(catalogs.foundations),
    ...relations.filter(isSequence).flatMap((row) => sequencePieces(row, graph)),
    ...[...tables.values()].flatMap((table) =>
      graph.isWanted(table.relation.id) ? tablePieces(table, graph, isTaken) : [],
    ),
    ...viewPieces(relations, schema, graph),
    ...made(catalogs.materialized),
    ...relations.flatMap((row) => (row.kind === "m" ? constraintsAndIndexes(row, undefined, graph) : [])),
    ...functionPieces(catalogs, graph),
    ...made(catalogs.attachments),
  ];
  const homes = new Map(objects.map(({ id, partOf }) => [id, partOf ?? id]));
  const settings = catalogs.settings.flatMap(({ id, sql }) => {
    const maker = graph.makerOf(id);
    return homes.has(maker) ? graph.change(sql, [maker], homes.get(maker)) : [];
  });
  const needed = new Set(objects.flatMap(({ needs }) => needs));
  const omissions = catalogs.omissions
    .filter(({ id }) => graph.isWanted(id))
    .map(({ id, phrase }) =>
      needed.has(id) && !homes.has(id) ? `${phrase}, which other objects need: add it before them` : phrase,
    );
  return { pieces: [...objects, ...settings], omissions: [ALWAYS_OMITTED, ...omissions] };
}
