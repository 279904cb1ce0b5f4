import { FluensError, type Catalog } from "@fluens/migrations/provider";
import { identifier, textLiteral } from "../quoting";
import { DEFAULT_IS_USER_SCHEMA } from "./exists";
import type { Query } from "./query";

async function locate(query: Query, name: string): ReturnType<Catalog["locate"]> {
  // Functions alone answer this: planning a join of catalogs would cost a new connection a millisecond more.
  const [row] = await query(`SELECT current_schema() AS home, ${DEFAULT_IS_USER_SCHEMA} AS follows_path,
    (pg_identify_object_as_address('pg_class'::regclass, to_regclass(${textLiteral(identifier(name))}), 0)).object_names[1] AS found`);
  if (!row?.home) {
    throw new FluensError(
      "invalid-options",
      `There is no schema for ${name}: the connection's search_path names none that exists and that this role may use. ` +
        "Create the schema, grant USAGE on it, or change the search_path.",
    );
  }
  const found = row.found === row.home || row.follows_path === "1" ? row.found : undefined;
  return { table: { schema: found ?? row.home, name }, exists: Boolean(found) };
}

function models(): typeof import("./models") {
  return require("./models") as typeof import("./models");
}

function risks(): typeof import("./risks") {
  return require("./risks") as typeof import("./risks");
}

export function catalogOf(query: Query): Catalog {
  return {
    locate: (name) => locate(query, name),
    tables: async (names) => (names.length === 0 ? [] : models().readTables(query, names)),
    schema: () => models().readSchema(query),
    inventory: () => (require("../pull/inventory") as typeof import("../pull/inventory")).readInventory(query),
    sameSql: (pairs) => (require("./same-sql") as typeof import("./same-sql")).sameSql(query, pairs),
    sizes: (names) => risks().readSizes(query, names),
    keyUsage: () => (require("./key-usage") as typeof import("./key-usage")).readKeyUsage(query),
    hazard: (operation, now) => risks().liveHazard(query, operation, now),
  };
}
