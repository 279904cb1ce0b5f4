import type { Knex } from "knex";

export interface PartitionState {
  readonly id: string;
  /** Rises with every claim. */
  readonly epoch: bigint;
  /** How far the work has come, in the owner's own notation. */
  readonly frontier: string | undefined;
  readonly owner: string | undefined;
  /** Whether the owner has shown life within its lease, by the database's clock. */
  readonly leased: boolean;
  readonly finished: boolean;
}

/** Input that could not be processed. */
export interface Quarantine {
  /** What tells it from other input, such as an offset or a key. */
  readonly item: string;
  readonly payload?: Uint8Array | string | undefined;
  readonly error: unknown;
}

export interface QuarantinedItem {
  readonly id: string;
  readonly partition: string;
  readonly item: string;
  readonly payload: Buffer | undefined;
  readonly error: string;
  readonly quarantinedAt: Date;
}

/** A row for a module's `outbox`. */
export interface OutboxMessage {
  readonly messageType: string;
  readonly envelope: Uint8Array;
  readonly partitionKey?: string | undefined;
  readonly priority?: number | undefined;
  readonly availableAt?: Date | undefined;
  /** By default it never expires. */
  readonly expiresAt?: Date | undefined;
}

/** One transaction on a partition. All that is done through it commits together with the new frontier, or none of it. */
export interface PartitionTransaction {
  readonly knex: Knex;
  /** The frontier before this attempt. */
  readonly frontier: string | undefined;
  readonly quarantine: (input: Quarantine) => Promise<void>;
  /** Writes to the `outbox` of a schema, and resolves to the message's UUIDv7. */
  readonly publish: (schema: string, message: OutboxMessage) => Promise<string>;
}

/** With `fenced`, someone else owns the partition now, and this claim is of no more use. */
export type AttemptOutcome =
  | { readonly status: "committed" }
  | { readonly status: "aborted"; readonly fenced: boolean; readonly error: unknown }
  /** The reply to COMMIT was lost, and the database could not be asked. Call `settle()`. */
  | { readonly status: "unknown"; readonly fenced: boolean; readonly error: unknown };

/** The ownership of a partition, for one epoch. */
export interface PartitionClaim {
  readonly id: string;
  readonly epoch: bigint;
  /** As of the last commit that is known. */
  readonly frontier: string | undefined;
  /** Runs `work` if the epoch and the frontier are still this claim's, and commits it with the frontier that it returns. */
  attempt(work: (transaction: PartitionTransaction) => string | Promise<string>): Promise<AttemptOutcome>;
  /** Finds out what became of the last attempt, by rereading the partition. */
  settle(): Promise<AttemptOutcome>;
  /** Extends the lease, as each attempt does. Resolves to false if the claim is fenced. */
  renew(): Promise<boolean>;
  /** Lets another owner claim the partition at once. */
  release(): Promise<void>;
}

export interface ClaimOptions {
  /** Shown to operators. The host's name and the process's id by default. */
  readonly owner?: string | undefined;
  /** How long a silent owner keeps the partition, and a frozen one its transaction. 10 seconds by default. */
  readonly leaseMs?: number | undefined;
  /** Takes the partition from a live owner too, for when something else, such as a consumer group, assigns it. */
  readonly force?: boolean | undefined;
  /** The frontier of a partition that is claimed for the first time. */
  readonly initialFrontier?: string | undefined;
  /** If it is aborted before the new epoch commits, none is installed and the claim rejects. */
  readonly signal?: AbortSignal | undefined;
}

/** Partitions of serial work, each a row with an ownership epoch and a frontier. */
export interface PartitionStore {
  /** Raises the epoch, which fences the last owner. Resolves to `undefined` while another owner's lease runs. */
  claim(id: string, options?: ClaimOptions): Promise<PartitionClaim | undefined>;
  list(): Promise<PartitionState[]>;
  /** The oldest first; 1,000 by default. */
  quarantined(limit?: number): Promise<QuarantinedItem[]>;
}
