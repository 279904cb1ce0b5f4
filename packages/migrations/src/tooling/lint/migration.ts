import { BIGINT_ADVICE } from "../../operations/bigint";
import { describeOperation } from "../../operations/describe";
import { isLongWork, type LongWork } from "../../operations/long-work";
import type { GeneratedOperation } from "../../operations/operation";
import { breakages } from "../../planning/breaking";
import type { ActionStep, BranchStep } from "../../planning/plan";
import type { Dialect } from "../../provider/dialect";
import type { LintFault, SqlReader } from "../../provider/sql-reader";
import type { Prepared } from "../../runner/preparation";
import { infoOf } from "../../runner/versions";
import type { SchemaFold } from "../../schema/fold";
import type { LintFinding, LintNote, LintPlace } from "./report";
import { breakageFault, WAIVERS } from "./rules";
import type { FoldedSchema } from "./schema";

/** What lasts from one migration to the next. */
export interface LintedHistory {
  readonly dialect: Dialect;
  readonly schema: FoldedSchema;
  /** `breakages` moves these a whole migration at a time, so they cannot be those of `schema`. */
  readonly columns: SchemaFold;
  readonly reader: SqlReader | undefined;
}

interface Site {
  readonly subject: string;
  readonly blockingAllowed: boolean;
  /** Set inside a condition that cannot hold on a database that this history made. */
  readonly onlyIf: string | undefined;
}

/** The findings and notes of one migration. Making it moves the history past the migration. */
export class MigrationLint {
  readonly findings: LintFinding[] = [];
  readonly notes: LintNote[] = [];
  /** The DSL's steps and the equivalents of raw SQL, in order. One that cannot break anything has no site. */
  readonly #changes = new Map<ActionStep, Site | undefined>();

  constructor(
    private readonly history: LintedHistory,
    private readonly prepared: Pick<Prepared, "recording" | "steps">,
  ) {
    history.schema.startMigration();
    history.reader?.startMigration(prepared.recording.transactional);
    this.#walk();
    for (const breakage of breakages([...this.#changes.keys()], history.columns, history.dialect)) {
      const site = this.#changes.get(breakage.step);
      if (site !== undefined) this.#report(site, breakageFault(breakage));
    }
  }

  #walk(): void {
    let dormant: { readonly onlyIf: string; readonly last: number } | undefined;
    for (const [index, step] of this.prepared.steps.entries()) {
      if (dormant !== undefined && index > dormant.last) dormant = undefined;
      if (step.kind === "branch") {
        const onlyIf = this.#unlikelyCondition(step);
        if (onlyIf !== undefined) dormant ??= { onlyIf, last: index + step.length };
        continue;
      }
      const { operation, blockingAllowed } = step;
      const site = { subject: describeOperation(operation), blockingAllowed, onlyIf: dormant?.onlyIf };
      this.#cutOver(step, site);
      if (operation.kind === "code") this.#note(site, "Its code is not read.");
      else if (operation.kind === "sql") this.#readSql(step, site);
      else if (isLongWork(operation)) this.#declare(operation, site);
      else this.#judge(step, operation, site);
    }
  }

  #declare(operation: LongWork, site: Site): void {
    if (operation.kind === "convertToBigint") this.#note(site, BIGINT_ADVICE);
    this.history.schema.fold.declare(operation);
  }

  /** A rebuild changes its columns at the step that finishes it, and is judged there. */
  #cutOver(step: ActionStep, site: Site): void {
    const { schema } = this.history;
    const due = schema.fold.takeDue(step.operation);
    const conversions = new Set(due.filter(({ isConversion }) => isConversion).map(({ name }) => name));
    for (const name of conversions) this.#note(site, `It cuts over "${name}". ${BIGINT_ADVICE}`);
    for (const { reshape, isConversion } of due) {
      for (const operation of reshape) {
        const subject = `${site.subject}, which cuts over: ${describeOperation(operation)}`;
        this.#changes.set(schema.follow({ ...step, operation }), isConversion ? undefined : { ...site, subject });
      }
    }
  }

  #unlikelyCondition({ operation: { exists, target } }: BranchStep): string | undefined {
    const { schema, table, column, index, constraint, sequence } = target;
    if (exists || table === undefined || column === undefined || (index ?? constraint ?? sequence)) return undefined;
    if (this.history.schema.column({ schema, name: table }, column) === undefined) return undefined;
    return `It runs only where ${table} lacks ${column}, which this history has made.`;
  }

  #judge(step: ActionStep, operation: GeneratedOperation, site: Site): void {
    const { dialect, schema, reader } = this.history;
    if ("table" in operation && operation.kind !== "createTable" && !schema.isNew(operation.table)) {
      const old = operation.kind === "alterColumn" ? schema.column(operation.table, operation.column) : undefined;
      const hazard = dialect.hazard?.(operation, old?.type);
      if (hazard !== undefined) this.#report(site, { rule: "no-online-form", effect: "blocks", ...hazard });
    }
    reader?.follow(operation);
    this.#changes.set(schema.follow(step), site);
  }

  #readSql(step: ActionStep, whole: Site): void {
    const { dialect, schema, reader } = this.history;
    if (reader === undefined) return this.#note(whole, `Raw SQL for ${dialect.conventions.provider} is not read.`);
    for (const sql of step.statements.filter((statement) => typeof statement === "string")) {
      for (const { place, observation } of reader.read(sql)) {
        const site = { ...whole, subject: `${whole.subject}, ${place}` };
        if ("note" in observation) this.#note(site, observation.note);
        else if ("rule" in observation) this.#report(site, observation);
        else {
          const { operation, conditional = false, enforced } = observation;
          const change = schema.follow({ ...step, operation, conditional: conditional || step.conditional });
          this.#changes.set(change, enforced ? undefined : site);
        }
      }
    }
  }

  #place({ subject }: Site): LintPlace {
    const { source } = this.prepared.recording;
    return { migration: infoOf(source), file: source.path, subject };
  }

  #note(site: Site, message: string): void {
    this.notes.push({ ...this.#place(site), message });
  }

  #report(site: Site, { rule, effect, reason, remedy }: LintFault): void {
    if (effect === "blocks" && site.blockingAllowed) return;
    if (effect === "breaks" && this.prepared.recording.breaking !== undefined) return;
    if (effect !== "fails" && site.onlyIf !== undefined) return this.#note(site, `${site.onlyIf} ${reason}`);
    this.findings.push({ ...this.#place(site), rule, effect, reason, remedy, waiver: WAIVERS[effect] });
  }
}
