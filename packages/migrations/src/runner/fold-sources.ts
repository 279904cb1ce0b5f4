import { plan, type Step } from "../planning/plan";
import type { Dialect } from "../provider/dialect";
import type { ExpectedSchema } from "../schema/expected";
import { SchemaFold, type FoldOptions } from "../schema/fold";
import type { MigrationSource } from "./discovery";
import { namingMigration } from "./errors";
import { recordUp } from "./recording";

export async function stepsOf(source: MigrationSource, dialect: Dialect): Promise<Step[]> {
  const { operations } = await recordUp(source, dialect.conventions);
  return await namingMigration(source.name, () => plan(operations, dialect));
}

export async function foldSources(
  sources: readonly MigrationSource[],
  dialect: Dialect,
  options: FoldOptions,
): Promise<ExpectedSchema> {
  const fold = new SchemaFold(dialect, options);
  for (const source of sources) fold.migrate(source.name, await stepsOf(source, dialect));
  return fold.result();
}
