import type { ExistenceTarget } from "../operations/definitions";
import type { Condition, Operation } from "../operations/operation";
import type { ObjectName } from "../operations/values";
import type { Doubts } from "./doubts";
import type { ExpectedSequence, ExpectedTable, ExpectedView } from "./expected";

/** What a fold knows at this moment. The maps go by `key`. */
export interface FoldState {
  readonly key: (name: ObjectName) => string;
  readonly schemas: ReadonlySet<string>;
  readonly tables: ReadonlyMap<string, ExpectedTable>;
  readonly sequences: ReadonlyMap<string, ExpectedSequence>;
  readonly views: ReadonlyMap<string, ExpectedView>;
  readonly doubts: Doubts;
}

/** `undefined` where the history has not made the object in question. */
function existence(
  state: FoldState,
  { schema, table: name, column, index, constraint, sequence }: ExistenceTarget,
): boolean | undefined {
  if (sequence !== undefined && !state.sequences.has(state.key({ schema, name: sequence }))) return undefined;
  if (name === undefined)
    return sequence !== undefined || schema === undefined || state.schemas.has(schema) || undefined;
  const key = state.key({ schema, name });
  const table = state.tables.get(key);
  if (table === undefined) return ((column ?? index ?? constraint) === undefined && state.views.has(key)) || undefined;
  const has = (parts: ReadonlyMap<string, unknown>, part: string | undefined): boolean =>
    part === undefined || parts.has(part);
  const hasIndex = has(table.indexes, index) || has(table.constraints, index);
  if (has(table.columns, column) && hasIndex && has(table.constraints, constraint)) return true;
  return table.made ? false : undefined;
}

/** What cannot be known is decided as on a database that only this history has touched, and is added to `unsure`. */
export function holds(state: FoldState, { target, exists, operations }: Condition, unsure: Operation[]): boolean {
  const { schema, table, column, index, constraint, sequence } = target;
  const found = existence(state, target);
  const isMet = (found === true) === exists;
  const since = table === undefined ? 0 : state.tables.get(state.key({ schema, name: table }))?.since;
  const doubts = state.doubts.about(column ?? index ?? constraint ?? table ?? sequence ?? schema ?? "", since);
  const isDoubted = doubts.some(({ reach }) => found !== true || reach !== "adds");
  if (found !== undefined && !isDoubted) return isMet;
  // What is made because it is missing is there either way.
  const isTarget = (operation: Operation): boolean => {
    if ("table" in operation) return operation.table.name === table;
    if ("sequence" in operation) return operation.sequence.name === sequence;
    return "view" in operation && operation.view.name === table;
  };
  for (const operation of operations) {
    // A drop of what may be there leaves nothing either way.
    const isSettled = isMet ? !isDoubted : operation.kind.startsWith("drop") && found === undefined;
    if (!isSettled || !isTarget(operation)) unsure.push(operation);
  }
  return isMet;
}
