import { blocks, commentExamples, type Example } from "./pages";

export const typescriptExamples = [...blocks.filter(({ language }) => language === "ts"), ...commentExamples()];

/** An example that shows no imports may use these. One that shows any must show all. */
const IMPORTS = `import { createMigrator, FluensMigration, sql, SystemMethods } from "@fluens/migrations";
import { postgres } from "@fluens/migrations-postgres";
import { contract } from "@fluens/migrations/contract";
import { checkReversibility, createTestDatabase } from "@fluens/migrations/testing";
const slugify = (title: string): string => title.toLowerCase();
`;

const isFragment = (code: string): boolean => /^this\./m.test(code);

export function isMigration({ code }: Example): boolean {
  return isFragment(code) || code.includes("extends FluensMigration");
}

/** An example as whole modules: calls on `this` get a migration around them, and each default export is a module. */
export function modulesOf(code: string): string[] {
  if (/^import /m.test(code)) return [code];
  if (isFragment(code)) return [`${IMPORTS}export default class extends FluensMigration { up(): void {\n${code}\n} }`];
  return code.split(/(?<=^export default [^]*)^(?=export default )/m).map((part) => IMPORTS + part);
}

/** The files of a migrations folder that holds this example alone. */
export function migrationFiles({ code }: Example): Record<string, string> {
  const files = modulesOf(code).map((source, index) => [`migrations/${index + 10}_example.ts`, source]);
  return { ...Object.fromEntries(files), "migrations/sql/functions.sql": "SELECT 1;" };
}
