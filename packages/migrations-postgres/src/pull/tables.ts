import { clauses, createTableSql, sqlExpression } from "@fluens/migrations/provider";
import type { ColumnModel, Definition, ObjectName, Piece, PulledColumn, TableModel } from "@fluens/migrations/provider";
import { columnSql } from "../ddl/column-definition";
import { alterColumnSql, columnComment, tableComment } from "../ddl/fragments";
import { identifier, objectName, syntax } from "../quoting";
import type { RelationRow } from "./catalog-sql";
import type { Dependencies } from "./dependencies";
import { plainDefault, withLists } from "./expressions";
import { identityChanges, identityOptions, serialOf, type Sequence } from "./sequences";
import { constraintsAndIndexes } from "./table-parts";

export interface Table {
  readonly relation: RelationRow;
  readonly model: TableModel;
  /** Those that its columns own, by column. */
  readonly sequences: Map<string, Sequence>;
}

/** A column without its default, which is a piece of its own. */
function pulledColumn({ relation, model, sequences }: Table, column: ColumnModel): PulledColumn {
  const sequence = sequences.get(column.name);
  const collation = column.collation && relation.columns?.find(({ name }) => name === column.name)?.collation;
  return {
    ...column,
    default: undefined,
    // A partition shares the identity of its parent.
    identity: sequence && column.identity,
    computed: column.computed && { ...column.computed, expression: withLists(column.computed.expression) },
    ...(sequence &&
      (column.identity ? identityOptions(sequence) : { type: serialOf(sequence, model.table, column) ?? column.type })),
    ...(collation && { type: `${column.type} COLLATE ${collation}`, collation: undefined }),
  };
}

function rawColumn({ name, type, collation, nullable, identity, seed, increment, computed }: PulledColumn): string {
  return columnSql({
    name,
    type: { kind: "custom", sql: clauses(type, collation && `COLLATE ${identifier(collation)}`) },
    nullable: nullable || undefined,
    identity: identity && { seed, increment, always: identity === "always" || undefined },
    computed: computed && { expression: sqlExpression([computed.expression]), stored: computed.stored || undefined },
  });
}

function tableDefinition({ relation, model }: Table, columns: readonly PulledColumn[]): Definition {
  const { name: table, unlogged, partitionKey, bound, parents = [] } = relation;
  const inherits = bound === undefined && parents.length > 0;
  if (!unlogged && !partitionKey && !inherits && columns.length > 0)
    return { kind: "table", table, columns, description: model.description };
  const inherited = new Set(relation.columns?.flatMap(({ name, local }) => (inherits && !local ? name : [])));
  const required = new Set(relation.columns?.flatMap(({ name, inheritsNotNull }) => (inheritsNotNull ? name : [])));
  const create = clauses(
    createTableSql(syntax, table, columns.filter(({ name }) => !inherited.has(name)).map(rawColumn)),
    inherits && `INHERITS (${parents.map(({ sql }) => sql).join(", ")})`,
    partitionKey && `PARTITION BY ${partitionKey}`,
  );
  const statements = [
    unlogged ? create.replace("CREATE", "CREATE UNLOGGED") : create,
    ...columns.flatMap(({ name, nullable }) =>
      inherited.has(name) && !nullable && !required.has(name)
        ? alterColumnSql({ table, column: name }, "SET NOT NULL")
        : [],
    ),
    ...tableComment(table, model.description),
    ...columns.flatMap(({ name, description }) => columnComment({ table, column: name }, description)),
  ];
  return { kind: "sql", sql: statements.join(";\n") };
}

function defaults({ relation, model, sequences }: Table, graph: Dependencies): Piece[] {
  return model.columns.flatMap((column) => {
    const id = relation.columns?.find(({ name }) => name === column.name)?.defaultId;
    const sequence = sequences.get(column.name);
    if (id === undefined || column.default === undefined || (sequence && serialOf(sequence, model.table, column)))
      return [];
    const sql = plainDefault(column.default, column.type);
    return graph.piece(id, { kind: "default", table: model.table, column: column.name, sql }, relation.id);
  });
}

/** A partition is made as a table and then attached, which keeps the names of its keys and the order of its columns. */
export function tablePieces(table: Table, graph: Dependencies, isTaken: (name: ObjectName) => boolean): Piece[] {
  const { relation, model, sequences } = table;
  const { id, name, bound, parents: [parent] = [] } = relation;
  const definition = tableDefinition(
    table,
    model.columns.map((column) => pulledColumn(table, column)),
  );
  const identities = [...sequences].filter(([, { sequence }]) => sequence.owner?.identity);
  const parts = [
    ...defaults(table, graph),
    ...constraintsAndIndexes(relation, model, graph),
    ...identities
      .flatMap(([column, sequence]) => identityChanges(sequence, name, column, isTaken))
      .map((sql) => graph.change(sql, [id], id)),
  ];
  const own = graph.piece(id, definition);
  if (parent === undefined || bound === undefined) return [own, ...parts];
  const attach = `ALTER TABLE ${parent.sql} ATTACH PARTITION ${objectName(name)} ${bound}`;
  return [own, ...parts, graph.change(attach, [parent.id, id, ...parts.map((part) => part.id)], id)];
}
