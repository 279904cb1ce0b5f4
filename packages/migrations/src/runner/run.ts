import type { Direction } from "../dsl/migration";
import type { MigrationSource } from "./discovery";
import type { MigrationInfo } from "./migrator";

/** Migrations that are planned and checked, for Umzug to go through one by one. */
export interface Run {
  readonly direction: Direction;
  readonly sources: readonly MigrationSource[];
  /** Sends the first migrations on their way, if they can travel together. */
  headStart?(): void;
  /** Resolves once the migration at `index` has committed. `alone` forbids running later ones with it. */
  perform(index: number, alone: boolean): Promise<void>;
  /** Those that this run carried out. Within a group, they cannot be told from those of a killed runner's last message. */
  readonly performed: MigrationInfo[];
}
