import { displayName, mentionFinder, nameKey, partsOfTable } from "@fluens/migrations/provider";
import type { Definition, IndexModel, Inventory, Piece, TableModel } from "@fluens/migrations/provider";
import type { Query } from "../introspection/query";
import { readSchema } from "../introspection/models";
import { OMISSIONS } from "./omissions-sql";

const ALWAYS_OMITTED = [
  "rows, users, owners, grants and the database's settings",
  "filegroups, partitioning, compression, the names of defaults, and the options, column lists and indexes of views",
];

function fitsDsl({ method, valid }: IndexModel): boolean {
  return method === undefined && valid;
}

function tablePieces(model: TableModel): Piece[] {
  const { table, columns, description, indexes } = model;
  const own: Piece = { id: nameKey(table), definition: { kind: "table", table, columns, description }, needs: [] };
  return [own, ...partsOfTable({ ...model, indexes: indexes.filter(fitsDsl) }, nameKey)];
}

function tableOmissions({ table, indexes, constraints }: TableModel): string[] {
  const on = `on ${displayName(table)}`;
  return [
    ...indexes
      .filter((index) => !fitsDsl(index))
      .map(({ name, method = "disabled" }) => `the ${method} index ${name} ${on}`),
    ...constraints.filter(({ valid }) => !valid).map(({ name }) => `that ${name} ${on} is disabled or untrusted`),
  ];
}

export async function readInventory(query: Query): Promise<Inventory> {
  const { sequences, views, ...model } = await readSchema(query);
  const tables = model.tables.filter(({ table }) => !table.name.startsWith("fluens_"));
  const names = [
    ...tables.map(({ table }) => table),
    ...sequences.map(({ sequence }) => sequence),
    ...views.map(({ view }) => view),
  ];
  const first: Definition[] = [
    ...Array.from(new Set(names.flatMap(({ schema }) => schema ?? [])), (schema): Definition => ({
      kind: "schema",
      schema,
    })),
    ...sequences.map((sequence): Definition => ({ kind: "sequence", ...sequence })),
  ];
  const mentioned = mentionFinder(views.map(({ view }) => ({ id: nameKey(view), name: view.name })));
  const viewPieces = views.map((view): Piece => ({
    id: nameKey(view.view),
    definition: { kind: "view", ...view },
    needs: [],
    wants: mentioned(view.query),
  }));
  const omissions = [...ALWAYS_OMITTED, ...tables.flatMap(tableOmissions)];
  for (const sql of OMISSIONS) omissions.push(...(await query(sql)).map(({ what, name }) => `${what} ${name}`));
  const start = first.map((definition, place) => ({ id: String(place), definition, needs: [] }));
  return { pieces: [...start, ...tables.flatMap(tablePieces), ...viewPieces], omissions };
}
