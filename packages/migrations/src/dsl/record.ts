import { FluensError } from "../errors";
import type { ProviderConventions } from "../operations/conventions";
import type { Operation } from "../operations/operation";
import { Checks } from "./checks";
import { Dsl } from "./dsl";
import { type Direction, type FluensMigration, type MigrationClass, RECORD, type RecordInstance } from "./migration";
import { Recorder } from "./recorder";

/** A wrong chain as this copy's FluensError. The migration's own errors stay as they are. */
function explained(error: unknown, migration: object | undefined, direction: Direction): unknown {
  if (error instanceof FluensError) return error;
  const { name, code, message = "" } = (error ?? {}) as Partial<FluensError>;
  if (name === "FluensError" && code !== undefined) return new FluensError(code, message, { cause: error });
  if (name !== "TypeError" || migration === undefined) return error;
  const mistake = (require("./mistakes") as typeof import("./mistakes")).explainMistake(message, migration, direction);
  return mistake === undefined ? error : new FluensError("invalid-migration", mistake, { cause: error });
}

/** What a fresh instance of the migration records. Undefined for `down` where the class has none. */
export async function record(
  Migration: MigrationClass,
  conventions: ProviderConventions,
  direction: Direction,
): Promise<readonly Operation[] | undefined> {
  let migration: FluensMigration | undefined;
  try {
    const recordInstance = Reflect.get(Migration, RECORD) as RecordInstance;
    migration = new Migration(conventions);
    return await recordInstance(migration, direction);
  } catch (error) {
    throw explained(error, migration, direction);
  }
}

/** What a synchronous callback records, for tables that are defined outside a migration. */
export function recordOperations(body: (dsl: Dsl) => unknown): readonly Operation[] {
  const recorder = new Recorder();
  return recorder.nested(new Checks("recordOperations"), () => body(new Dsl(recorder)))();
}
