import fs from "node:fs";
import path from "node:path";

/** One tool's spelling of the three kinds of migration. */
export interface Spelling {
  readonly extension: string;
  /** Eight columns, a primary key, a foreign key to `parent`, and an index on `name`. */
  createTable(table: string, parent: string): string;
  /** A nullable `note` and a nullable `rank`. */
  addColumns(table: string): string;
  /** An index on `created_at`. */
  addIndex(table: string): string;
  /** Makes a file of one of the above. */
  file(body: string): string;
}

const tableName = (index: number): string => `bench_${index}`;

/** 500 migrations at a scale of 1, in whole groups of five. */
export function usualCount(scale: number): number {
  return Math.ceil(100 * scale) * 5;
}

/** Of each five migrations two create a table, two add columns and one adds an index. */
export function migrationBodies(spelling: Spelling, count: number): string[] {
  return Array.from({ length: Math.ceil(count / 5) }, (_, group) => {
    const [previous, first, second] = [Math.max(2 * group - 1, 0), 2 * group, 2 * group + 1];
    return [
      spelling.createTable(tableName(first), tableName(previous)),
      spelling.createTable(tableName(second), tableName(first)),
      spelling.addColumns(tableName(first)),
      spelling.addColumns(tableName(second)),
      spelling.addIndex(tableName(first)),
    ];
  })
    .flat()
    .slice(0, count);
}

export function writeMigrations(dir: string, spelling: Spelling, count: number): void {
  for (const [index, body] of migrationBodies(spelling, count).entries()) {
    // A timestamp is the one form of version that every tool accepts.
    const version = new Date(Date.UTC(2024, 0, 1, 0, 0, index)).toISOString().replace(/\D/g, "");
    fs.writeFileSync(path.join(dir, `${version}_step.${spelling.extension}`), spelling.file(body));
  }
}
