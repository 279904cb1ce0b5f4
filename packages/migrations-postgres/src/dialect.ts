import type { Dialect } from "@fluens/migrations/provider";
import { conventions } from "./conventions";
import { existsSql } from "./introspection/exists";
import { psql } from "./psql";
import { syntax } from "./quoting";
import { columnType, isLengthening } from "./types";

/** Writes PostgreSQL's SQL, with no connection. */
export const postgresDialect: Dialect = {
  conventions,
  syntax,
  script: psql,
  columnType,
  isLengthening,
  // A start-up with nothing to apply generates no DDL, and so does not load it.
  statements: (operation) => (require("./ddl/statements") as typeof import("./ddl/statements")).statements(operation),
  requirements: (operation) =>
    (require("./ddl/requirements") as typeof import("./ddl/requirements")).requirements(operation),
  defaultSql: (value, type) => (require("./ddl/values") as typeof import("./ddl/values")).defaultSql(value, type),
  onlinePhases: (operation) => (require("./online/phases") as typeof import("./online/phases")).onlinePhases(operation),
  hazard: (operation, oldType) =>
    (require("./online/hazards") as typeof import("./online/hazards")).hazardOf(operation, { oldType }),
  lockOf: (operation) => (require("./online/locks") as typeof import("./online/locks")).plainLock(operation),
  lockTable: (table) => `LOCK TABLE ${syntax.objectName(table)} IN ACCESS EXCLUSIVE MODE`,
  sqlReader: (schema) => (require("./lint/reader") as typeof import("./lint/reader")).sqlReader(schema),
  batches: (sql) => [sql],
  exists: existsSql,
  rowTypes: (rawSql) => (require("./row-types") as typeof import("./row-types")).rowTypes(rawSql),
};
