import type { Knex } from "knex";
import { FluensMigration, isMigrationClass, type Direction, type MigrationClass } from "../dsl/migration";
import { FluensError, messageOf } from "../errors";
import { toVersion } from "./versions";

/** A migration as knex and Umzug have it. */
interface MigrationFunctions {
  up(knex: Knex): unknown;
  down?(knex: Knex): unknown;
  readonly config?: { readonly transaction?: unknown };
}

/** Where a migration comes from. Umzug hands these to its functions. */
interface Origin {
  readonly version: bigint;
  readonly name: string;
  readonly path: string;
}

function refuse(message: string, cause?: unknown): never {
  throw new FluensError("invalid-migration", message, { cause });
}

function hasUp(value: unknown): value is MigrationFunctions {
  return typeof (value as Partial<MigrationFunctions> | undefined)?.up === "function";
}

/** One argument serves `up(knex)` and `up({ context })`, since a function's text cannot tell which it expects. */
function argumentFor(knex: Knex, { name, path }: Origin): Knex {
  const umzugParams = new Map<string | symbol, unknown>(Object.entries({ context: knex, name, path }));
  return new Proxy(knex, { get: (target, key): unknown => umzugParams.get(key) ?? Reflect.get(target, key) });
}

function fromFunctions(functions: MigrationFunctions, origin: Origin): MigrationClass {
  function step(direction: Direction): (knex: Knex) => Promise<void> {
    async function run(knex: Knex): Promise<void> {
      try {
        await functions[direction]?.(argumentFor(knex, origin));
      } catch (error) {
        if ((error as Error | undefined)?.name !== "TypeError") throw error;
        refuse(`${messageOf(error)}. Note that ${direction}() is given a Knex, which is also its "context".`, error);
      }
    }
    // A check for drift reads a step's text for what it may have changed, so that must hold the user's function.
    return Object.assign(run, { toString: () => `(knex) => run(knex, ${functions[direction]?.toString()})` });
  }
  class Irreversible extends FluensMigration {
    static transaction = functions.config?.transaction !== false;

    up(): void {
      this.execute.withConnection(step("up"), "up(knex)");
    }
  }
  if (typeof functions.down !== "function") return Irreversible;
  return class extends Irreversible {
    down(): void {
      this.execute.withConnection(step("down"), "down(knex)");
    }
  };
}

/** The migration that a module exports: a class, or `up` and `down` functions, each of which becomes one code step. */
export function exportedMigration(exports: unknown, origin: Origin): MigrationClass {
  const named = Object(exports) as Record<string, unknown>;
  const candidates = [exports, named.default].find(isMigrationClass) ?? Object.values(named).filter(isMigrationClass);
  const [Migration, ...others] = new Set([candidates].flat());
  if (Migration === undefined) {
    const functions = [exports, named.default].find(hasUp);
    if (functions !== undefined) return fromFunctions(functions, origin);
    refuse("it exports no class that extends FluensMigration, and no up(knex) function. Export one of them.");
  }
  if (others.length > 0) refuse("it exports several migrations. Make one the default export.");
  const { version } = origin;
  if (Object.hasOwn(Migration, "version") && toVersion(Migration.version, "its static version") !== version) {
    refuse(
      `its static version is ${Migration.version}, but its file is numbered ${version}. Remove the static version.`,
    );
  }
  return Migration;
}
