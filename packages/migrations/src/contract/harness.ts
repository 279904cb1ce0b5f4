import type { FluensMigration } from "../dsl/migration";
import type { ObjectName } from "../operations/values";
import type { Provider } from "../provider/provider";
import type { MigratorOptions } from "../runner/options";

/** What a provider may lack. Everything else in the contract is required. */
export const FEATURES = [
  "descriptions",
  "xml",
  "currentUser",
  "sequentialIds",
  "virtualColumns",
  "identitySteps",
  "identityAlways",
  "identityOutsideKey",
  "identityChanges",
  "clustering",
  "includedColumns",
  "expressionIndexes",
  "nullOrdering",
  "nullsNotDistinct",
  "indexMethods",
  "fillFactor",
  "onlineIndexes",
] as const;

export type Feature = (typeof FEATURES)[number];

/** What the contract needs to know of a provider. */
export interface Harness {
  /** A provider on an empty database. Each behaviour asks once. It may be the same one each time, and is yours to close. */
  emptyProvider(): Provider | Promise<Provider>;
  /** The provider must refuse each of these as `unsupported`, before anything runs. */
  readonly lacks: readonly Feature[];
  /** What only a later version of the server has. The dialect's `requirements` must refuse it before anything runs. */
  readonly serverLacks?: readonly Feature[];
  /** For a database that takes text of any length in any column. It must then store that text whole. */
  readonly ignoresLengths?: boolean;
  /** A collation other than the default one. */
  readonly collation: { readonly name: string; readonly ignoresCase: boolean };
  /** Draws from a sequence as an application would. */
  nextValue(provider: Provider, sequence: ObjectName): Promise<bigint>;
  /** Given to every migrator. */
  readonly migratorOptions?: Partial<Omit<MigratorOptions, "provider" | "migrations" | "name">>;
  /** Records each `up()` and `down()`, by calling `body`. */
  wrap?(migration: FluensMigration, body: () => void): void;
}

/** One promise of the contract. `run` rejects if the provider breaks it. */
export interface Behaviour {
  readonly title: string;
  run(harness: Harness): Promise<void>;
}
