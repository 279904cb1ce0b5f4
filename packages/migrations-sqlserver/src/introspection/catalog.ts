import { FluensError, type Catalog } from "@fluens/migrations/provider";
import { ownObjectId } from "./exists";
import type { Query } from "./query";

async function locate(query: Query, name: string): ReturnType<Catalog["locate"]> {
  const [row] = await query(`SELECT SCHEMA_NAME() AS home, ${ownObjectId(undefined, name, "U")} AS id`);
  if (!row?.home) {
    throw new FluensError(
      "invalid-options",
      `There is no schema for ${name}: the user's default schema does not exist. Create it, or change it with ALTER USER.`,
    );
  }
  return { table: { schema: row.home, name }, exists: row.id !== null };
}

function models(): typeof import("./models") {
  return require("./models") as typeof import("./models");
}

export function catalogOf(query: Query): Catalog {
  return {
    locate: (name) => locate(query, name),
    tables: async (names) => (names.length === 0 ? [] : models().readTables(query, names)),
    schema: () => models().readSchema(query),
    inventory: () => (require("../pull/inventory") as typeof import("../pull/inventory")).readInventory(query),
    sameSql: async (pairs) => pairs.map((require("./same-sql") as typeof import("./same-sql")).sameSql),
    async sizes(names): Promise<number[]> {
      const { sizesSql } = require("./sizes") as typeof import("./sizes");
      const rows = names.length === 0 ? [] : await query(sizesSql(names));
      const bytes = new Map(rows.map((row) => [Number(row.place), Number(row.bytes)]));
      return names.map((_, position) => bytes.get(position) ?? 0);
    },
  };
}
