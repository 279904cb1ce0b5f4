import { lintMigrations } from "../../tooling/lint/lint";
import type { LintFinding, LintNote, LintPlace } from "../../tooling/lint/report";
import { countMigrations, type Report } from "../command";
import { offlineHistory, type DialectFlags } from "../offline";
import { shortPath } from "../output";

interface LintFlags extends DialectFlags {
  readonly from?: bigint;
}

function withShortPath<Place extends LintPlace>(place: Place): Place {
  return { ...place, file: place.file && shortPath(place.file) };
}

function heading({ file, migration, subject }: LintPlace, label: string): string {
  return `${file ?? migration.name}: ${label}: ${subject}`;
}

function findingText(finding: LintFinding): string {
  const { effect, rule, reason, remedy, waiver } = finding;
  const lines = [heading(finding, `${effect} (${rule})`), `Why:    ${reason}`, `Remedy: ${remedy}`];
  return [...lines, ...(waiver === undefined ? [] : [`Waiver: ${waiver}`])].join("\n  ");
}

function noteText(note: LintNote): string {
  return `${heading(note, "note")}\n  ${note.message}`;
}

export async function run(flags: LintFlags): Promise<Report> {
  const { dialect, migrations } = await offlineHistory(flags);
  const { checked, ...report } = await lintMigrations({ dialect, migrations, from: flags.from });
  const findings = report.findings.map(withShortPath);
  const notes = report.notes.map(withShortPath);
  const count = `${findings.length || "No"} finding${findings.length === 1 ? "" : "s"}`;
  const summary = `${count} in ${countMigrations(checked)}, for ${dialect.conventions.provider}.`;
  return {
    text: [...notes.map(noteText), ...findings.map(findingText), summary].join("\n\n"),
    data: { checked, findings, notes },
    failed: findings.length > 0,
  };
}
