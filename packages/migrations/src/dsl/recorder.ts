import type { ExistenceTarget } from "../operations/definitions";
import type { Operation } from "../operations/operation";
import type { ObjectName } from "../operations/values";
import { Checks, show, stated } from "./checks";

type Finish = () => readonly Operation[];

/** The chains of `up()` or of one callback, in the order in which they were started. */
type Scope = Chain[];

function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as Partial<PromiseLike<unknown>> | undefined)?.then === "function";
}

/** One statement of a migration. It stays a draft until recording has ended. */
export class Chain extends Checks {
  readonly #isCurrent: () => boolean;
  readonly #draft: { schema?: string; name?: string; guard?: () => { target: ExistenceTarget; exists: boolean } } = {};
  #finish: Finish = () => this.fail("the chain is not finished.");

  constructor(subject: string, isCurrent: () => boolean) {
    super(subject);
    this.#isCurrent = isCurrent;
  }

  /** The table, view or sequence that the chain is about. */
  get object(): ObjectName {
    const { schema, name = this.fail("the chain names no table.") } = this.#draft;
    return schema === undefined ? { name } : { schema, name };
  }

  /** Refuses a change that would be lost, or would escape the condition that it was written in. */
  assertCurrent(): void {
    if (this.#isCurrent()) return;
    this.fail(
      "the chain was continued outside the up(), down() or callback that started it. " +
        "Write the whole chain in one place, and check for a missing await.",
    );
  }

  override once<Draft, Key extends keyof Draft>(draft: Draft, key: Key, value: Draft[Key], what: string): void {
    this.assertCurrent();
    super.once(draft, key, value, what);
  }

  about(name: unknown, what: string): this {
    if (this.#draft.name !== undefined) this.fail(`${what} is stated twice. Start a new chain.`);
    this.once(this.#draft, "name", this.name(name, `${what}'s name`), what);
    return this;
  }

  inSchema(schema: unknown): void {
    this.once(this.#draft, "schema", this.name(schema, "the schema's name"), "the schema");
  }

  /** Puts all that the chain yields under a condition on what `target` names in the chain's schema. */
  guard(exists: boolean, target: (name: string) => ExistenceTarget): void {
    this.assertCurrent();
    this.#draft.guard = () => ({ target: stated({ schema: this.object.schema, ...target(this.object.name) }), exists });
  }

  unfinished(next: string): never {
    return this.fail(`the chain is not finished. Add ${next}.`);
  }

  /** Says what must come next, for a chain that ends here. */
  expects(next: string): void {
    this.yields(() => this.unfinished(next));
  }

  yields(finish: Finish): void {
    this.assertCurrent();
    this.#finish = finish;
  }

  finish(): readonly Operation[] {
    const operations = this.#finish();
    const guard = this.#draft.guard?.();
    return guard === undefined ? operations : [{ kind: "condition", ...guard, operations }];
  }
}

/** Collects the chains of one `up()` or `down()`. */
export class Recorder {
  #scope: Scope | undefined;

  /** `provider` is the running provider's name, where there is one. */
  constructor(readonly provider?: string) {}

  /** Starts a chain. `name` is the call's first argument, which messages show. */
  start(call: string, name?: unknown): Chain {
    const scope = this.#scope;
    const chain: Chain = new Chain(`${call}(${name === undefined ? "" : show(name)})`, () => this.#scope === scope);
    if (scope === undefined) {
      chain.fail("it was called while neither up() nor down() was running. Check for a missing await.");
    }
    scope.push(chain);
    return chain;
  }

  /** Records a synchronous callback apart from what surrounds it. */
  nested(checks: Checks, body: () => unknown): Finish {
    if (typeof body !== "function") checks.fail(`it needs a callback, not ${show(body)}.`);
    const outer = this.#scope;
    const scope: Scope = (this.#scope = []);
    try {
      const result = body();
      if (isThenable(result)) {
        // The refusal below is the error to report; what the callback does later adds nothing.
        result.then(undefined, () => {});
        checks.fail("the callback must not be async. Await what it needs before this call.");
      }
    } finally {
      this.#scope = outer;
    }
    return () => scope.flatMap((chain) => chain.finish());
  }

  /** Records `up()` or `down()`, which may be async. */
  async record(body: () => unknown): Promise<readonly Operation[]> {
    const scope: Scope = (this.#scope = []);
    try {
      const result = body();
      // Awaiting a synchronous body would let the first calls of a forgotten promise slip in.
      if (isThenable(result)) await result;
    } finally {
      this.#scope = undefined;
    }
    return scope.flatMap((chain) => chain.finish());
  }
}
