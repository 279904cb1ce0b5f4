import { displayName } from "../operations/values";
import type { KeyUsage, Provider } from "../provider/provider";
import { withSession } from "../provider/with-session";
import { printable } from "./printable";

/** The integer keys that are past half their range, where the provider can tell. */
export async function crowdedKeys(provider: Provider): Promise<readonly KeyUsage[]> {
  const keys = await withSession(provider, async ({ catalog }) => (await catalog.keyUsage?.()) ?? []);
  return keys.filter(({ used }) => used > 0.5);
}

export function keyWarnings(keys: readonly KeyUsage[]): string[] {
  return keys.flatMap(({ table, column, used }, index) => {
    const call = `this.convertToBigint(${JSON.stringify(table.name)}, ${JSON.stringify(column)})`;
    const schema = table.schema === undefined ? "" : `.inSchema(${JSON.stringify(table.schema)})`;
    const warning = `warning: ${displayName(table)}.${column} has used ${Math.floor(used * 100)}% of its range.`;
    return [...(index === 0 ? [""] : []), printable(`${warning} Widen it with ${call}${schema}.`)];
  });
}
