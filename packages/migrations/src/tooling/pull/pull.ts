import { FluensError } from "../../errors";
import type { Dialect } from "../../provider/dialect";
import type { Definition, Inventory } from "../../provider/inventory";
import type { Provider, Session } from "../../provider/provider";
import { withSession } from "../../provider/with-session";
import { Ordering, type Group } from "./order";
import { statementSource } from "./statements";
import { TableChain } from "./table";

/** A database's schema as the body of a migration. */
export interface PulledSchema {
  /** The statements of `up()`, indented as a method's. */
  readonly body: string;
  /** Whether the body needs the `sql` tag. */
  readonly usesSql: boolean;
  /** What the body does not make, a phrase each. */
  readonly omissions: readonly string[];
}

const CYCLE = "a working order for objects that need each other: make one of them in two steps";

function groupSource(dialect: Dialect, group: Group): string[] {
  const [first, ...parts] = group;
  const alone = (definitions: readonly Definition[]): string[] =>
    definitions.flatMap((definition) => (definition.kind === "table" ? [] : statementSource(dialect, definition)));
  if (first.kind !== "table") return alone(group);
  const table = new TableChain(dialect, first);
  const rest = parts.filter((part) => !table.take(part));
  return [table.source(), ...alone(rest)];
}

async function readInventory({ catalog }: Session): Promise<Inventory> {
  if (catalog.inventory) return await catalog.inventory();
  throw new FluensError(
    "unsupported",
    "This provider cannot list its database's objects. Write the first migration by hand.",
  );
}

/** Reads the schema, which needs read access only. */
export async function pullSchema(provider: Provider): Promise<PulledSchema> {
  const { pieces, omissions } = await withSession(provider, readInventory);
  const { groups, hasCycle } = new Ordering(pieces);
  const blocks = groups.map((group) => `    ${groupSource(provider.dialect, group).join("\n    ")}`);
  const isLong = (block: string | undefined): boolean => block?.includes("\n") === true;
  const spaced = blocks.map((block, place) =>
    place > 0 && (isLong(block) || isLong(blocks[place - 1])) ? `\n${block}` : block,
  );
  const body = spaced.join("\n");
  return { body, usesSql: body.includes("(sql`"), omissions: hasCycle ? [...omissions, CYCLE] : omissions };
}
