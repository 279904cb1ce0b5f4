import type { Keys } from "../../option-checks";
import { discover } from "../../runner/discovery";
import { checkOfflineOptions } from "../../runner/option-checks";
import { prepare } from "../../runner/preparation";
import { infoOf, toBoundary } from "../../runner/versions";
import { SchemaFold } from "../../schema/fold";
import { MigrationLint, type LintedHistory } from "./migration";
import type { LintOptions, LintReport } from "./report";
import { FoldedSchema } from "./schema";

const OPTIONS: Keys<LintOptions> = { dialect: true, migrations: true, from: true };

export async function lintMigrations(options: LintOptions): Promise<LintReport> {
  checkOfflineOptions("lintMigrations", options, OPTIONS);
  const { dialect, migrations, from } = options;
  const sources = discover(migrations);
  const exempt = toBoundary(from, "from", sources) ?? 0n;
  const checked = new Set(sources.filter(({ version }) => exempt === 0n || version > exempt));
  const schema = new FoldedSchema(new SchemaFold(dialect));
  const reader = await dialect.sqlReader?.(schema);
  const history: LintedHistory = { dialect, schema, reader, columns: new SchemaFold(dialect) };
  const results: MigrationLint[] = [];
  for (const source of sources) {
    const prepared = await prepare({ ...infoOf(source), source, state: "pending", row: undefined }, dialect);
    const result = new MigrationLint(history, prepared);
    if (checked.has(source)) results.push(result);
  }
  return {
    checked: [...checked].map(infoOf),
    findings: results.flatMap(({ findings }) => findings),
    notes: results.flatMap(({ notes }) => notes),
  };
}
