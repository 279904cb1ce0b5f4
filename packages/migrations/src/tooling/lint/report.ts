import type { Dialect } from "../../provider/dialect";
import type { LintFault } from "../../provider/sql-reader";
import type { MigrationInfo } from "../../runner/migrator";
import type { MigrationsOption } from "../../runner/options";

export interface LintOptions {
  readonly dialect: Dialect;
  readonly migrations?: MigrationsOption | undefined;
  /** Exempts this version and all before it. */
  readonly from?: number | bigint | undefined;
}

/** Where in the history something is. */
export interface LintPlace {
  readonly migration: MigrationInfo;
  /** Absent for a class that is listed, not found in a folder. */
  readonly file: string | undefined;
  /** The operation in a few words, or the line of SQL. */
  readonly subject: string;
}

/** Something that would block the application, break running code, or fail. */
export interface LintFinding extends LintPlace, LintFault {
  /** How to accept it. What fails cannot be accepted. */
  readonly waiver: string | undefined;
}

/** Something that the linter cannot judge. */
export interface LintNote extends LintPlace {
  readonly message: string;
}

export interface LintReport {
  /** The migrations that were not exempt. */
  readonly checked: readonly MigrationInfo[];
  readonly findings: readonly LintFinding[];
  readonly notes: readonly LintNote[];
}
