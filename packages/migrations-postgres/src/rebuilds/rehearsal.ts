import { displayName, type TableOperation } from "@fluens/migrations/provider";
import type { Connection } from "../connection/connection";
import { doBlock } from "../plpgsql";
import { identifier, textLiteral } from "../quoting";
import { CREATE_POLICY, isUsersTrigger } from "./attachments";
import type { Located } from "./names";
import { IS_REPLACED, related } from "./related";
import { PORTABLE, read, under } from "./statements";

const UNDO = "SQLSTATE 'FL000'";

/** What has a qualified name would be made on the real relation, and so is left to the swap. */
function dependents(job: Located): string {
  const isTried = (relation: string): string => `${relation} ${IS_REPLACED} AND pg_table_is_visible(${relation})`;
  const on = (catalog: string): string => `pg_describe_object('${catalog}'::regclass, oid, 0)`;
  return `SELECT depth, 'view ' || id::regclass, format('CREATE TEMPORARY VIEW %s AS %s', id::regclass, pg_get_viewdef(id))
      FROM replaced WHERE depth > 0 AND pg_table_is_visible(id)
    UNION ALL SELECT NULL, ${on("pg_policy")}, ${CREATE_POLICY} FROM pg_policy WHERE ${isTried("polrelid")}
    UNION ALL SELECT NULL, ${on("pg_rewrite")}, pg_get_ruledef(oid, true) FROM pg_rewrite WHERE ${isTried("ev_class")} AND ev_type <> '1'
    UNION ALL SELECT NULL, ${on("pg_trigger")}, pg_get_triggerdef(oid, true) FROM pg_trigger
      WHERE ${isTried("tgrelid")} AND tgqual IS NOT NULL AND ${isUsersTrigger(job)}`;
}

/**
 * Statements that make the table's views, policies, rules and triggers on its temporary model, and undo that. Their
 * definitions are read with the table on the search path, and run with the model ahead of it.
 */
export async function rehearsal(
  connection: Connection,
  job: Located,
  reshape: readonly TableOperation[],
): Promise<string[]> {
  if (!reshape.some((step) => step.kind === "alterColumn" && step.change.type)) return [];
  const others = await read<string[]>(
    connection,
    `ARRAY(${related(job, reshape)} SELECT DISTINCT relnamespace::regnamespace::text FROM pg_class WHERE oid ${IS_REPLACED})`,
  );
  const path = ["pg_catalog", identifier(job.table.schema ?? job.home), ...others].join(", ");
  const found = await read<[string, string][]>(
    connection,
    `ARRAY(${related(job, reshape)} SELECT json_build_array(label, statement)
      FROM (${dependents(job)}) AS found (depth, label, statement) ORDER BY depth)`,
    { ...PORTABLE, search_path: textLiteral(`${path}, pg_temp`) },
  );
  if (found.length === 0) return [];
  const steps = found.map(([label, sql]) => `fluens_label := ${textLiteral(label)}; EXECUTE ${textLiteral(sql)};`);
  const shape = textLiteral(displayName(job.table));
  const block = `BEGIN ${steps.join("\n")} RAISE ${UNDO};
    EXCEPTION WHEN ${UNDO} THEN NULL;
    WHEN syntax_error_or_access_rule_violation OR data_exception THEN RAISE USING ERRCODE = SQLSTATE,
      MESSAGE = format('The %s does not accept the new shape of %s: %s. Change or drop it first.', fluens_label, ${shape}, SQLERRM);
    END`;
  return under({ search_path: textLiteral(`pg_temp, ${path}`) }, [doBlock(block, ["fluens_label text"])]);
}
