import { describeOperation } from "./describe";
import { isLongWork, type LongWork } from "./long-work";
import type { Operation } from "./operation";
import { reverse } from "./reverse";
import type { ObjectName } from "./values";

const CONSTRAINT_VERBS = {
  primaryKey: "primaryKey",
  unique: "uniqueConstraint",
  check: "checkConstraint",
  foreignKey: "foreignKey",
};

const LEFT_BEHIND: Record<LongWork["kind"], string> = {
  backfill: "is cancelled. The values that it wrote stay, unless their column is dropped.",
  rebuild: "is cancelled, but a cutover is not undone.",
  convertToBigint: "is cancelled, but after its cutover the key stays wide.",
  ensureFinished: "is not undone: the work stays finished.",
};

function call(method: string, name: string): string {
  return `.${method}(${JSON.stringify(name)})`;
}

function on(method: string, { schema, name }: ObjectName): string {
  return call(method, name) + (schema === undefined ? "" : call("inSchema", schema));
}

/** The chain that records an operation of a reversal, for the common ones. */
function chainOf(undo: Operation): string | undefined {
  switch (undo.kind) {
    case "dropTable":
      return `delete${on("table", undo.table)}`;
    case "dropView":
      return `delete${on("view", undo.view)}`;
    case "dropSequence":
      return `delete${on("sequence", undo.sequence)}`;
    case "dropColumn":
      return `delete${call("column", undo.column)}${on("fromTable", undo.table)}`;
    case "dropIndex":
      return `delete${call("index", undo.name)}${on("onTable", undo.table)}`;
    case "dropConstraint": {
      const table = on(undo.constraintKind === "foreignKey" ? "onTable" : "fromTable", undo.table);
      return `delete${call(CONSTRAINT_VERBS[undo.constraintKind], undo.name)}${table}`;
    }
    case "renameTable":
      return `rename${on("table", undo.table)}${call("to", undo.to)}`;
    case "renameColumn":
      return `rename${call("column", undo.column)}${on("onTable", undo.table)}${call("to", undo.to)}`;
    default:
      return undefined;
  }
}

function unwrapped(operations: readonly Operation[]): Operation[] {
  return operations.flatMap((each) => (each.kind === "allowBlocking" ? unwrapped(each.operations) : [each]));
}

/** The source of a `down()` for a migration of which only the long work has no reversal. Otherwise `undefined`. */
export function draftDown(recorded: readonly Operation[], provider: string): string | undefined {
  const operations = unwrapped(recorded);
  // A reversal is for one provider, and the method would serve all.
  if (operations.some(({ kind }) => kind === "ifDatabase")) return undefined;
  const rest = operations.filter((operation) => !isLongWork(operation));
  let chains: (string | undefined)[];
  try {
    chains = reverse(rest, provider).map(chainOf);
  } catch {
    return undefined;
  }
  if (chains.includes(undefined)) return undefined;
  const notes = operations.filter(isLongWork).map((work) => `// ${describeOperation(work)} ${LEFT_BEHIND[work.kind]}`);
  const body = [...notes, ...chains.map((chain) => `this.${chain};`)];
  return ["  down() {", ...body.map((line) => `    ${line}`), "  }"].join("\n");
}
