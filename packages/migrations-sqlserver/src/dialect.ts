import type { Dialect } from "@fluens/migrations/provider";
import { conventions } from "./conventions";
import { batches } from "./go-lines";
import { existsSql } from "./introspection/exists";
import { objectName, syntax } from "./quoting";
import { script } from "./script";
import { columnType, isLengthening } from "./types";
import { readPastWriters } from "./unblocked-reads";

/** Writes T-SQL, with no connection. */
export const sqlserverDialect: Dialect = {
  conventions,
  syntax,
  script,
  columnType,
  isLengthening,
  lacksRestrict: true,
  filtersNullKeys: true,
  sortsNullsLow: true,
  // A start-up with nothing to apply generates no DDL, and so does not load it.
  statements: (operation) => (require("./ddl/statements") as typeof import("./ddl/statements")).statements(operation),
  review: (operations) => (require("./ddl/key-types") as typeof import("./ddl/key-types")).checkKeyTypes(operations),
  onlinePhases: (operation) => (require("./ddl/online") as typeof import("./ddl/online")).onlinePhases(operation),
  lockTable: (table) => `SELECT TOP (1) 1 AS locked FROM ${objectName(table)} WITH (TABLOCKX, HOLDLOCK)`,
  readPastWriters,
  batches,
  exists: existsSql,
  rowTypes: () => (require("./row-types") as typeof import("./row-types")).rowTypes,
};
