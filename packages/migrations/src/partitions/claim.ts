import { hostname } from "node:os";
import { FluensError } from "../errors";
import type { Row } from "../operations/values";
import { BlockedError } from "../provider/blocked-error";
import type { TextRow } from "../provider/provider";
import { waitingAtMost } from "../provider/waiting";
import type { Lender, Link } from "./link";
import { raw } from "./own-table";
import { NEXT_EPOCH, PartitionRows } from "./tables";
import type { ClaimOptions, AttemptOutcome } from "./types";

export const LEASE_MS = 10_000;
/** A row that is locked has a live owner, or one that the server is about to end. */
const CLAIM_WAIT_MS = 100;

/** Where a namespace's partitions are. */
export interface PartitionScope {
  readonly lend: Lender;
  readonly schema: string | undefined;
  readonly namespace: string;
}

export interface Advance {
  readonly frontier: string;
  readonly finished?: boolean;
}

export interface AttemptLimits {
  readonly lockWaitMs?: number | undefined;
  readonly statementMs?: number | undefined;
}

class FencedError extends FluensError {
  override name: string = "FencedError";

  constructor(id: string) {
    super(
      "fenced",
      `Partition ${id} has moved on, under another owner or by an attempt that was not settled. Claim it again.`,
    );
  }
}

export function processName(): string {
  return `${hostname()}:${process.pid}`;
}

/** How long a transaction may be silent. Under half a second, the pauses of a healthy process would end it. */
function idleLimit(leaseMs: number): number {
  return Math.max(leaseMs, 500);
}

function leaseFrom({ access }: Link, leaseMs: number): Row {
  return { lease_until: raw(`${access.nowMs} + ${Math.ceil(leaseMs)}`) };
}

/** The ownership of one partition for one epoch. Its row's lock orders every claim and every attempt. */
export class Claim {
  readonly id: string;
  readonly epoch: bigint;
  frontier: string | undefined;
  /** Counts the partition's commits, which tells them apart even where two leave the same frontier. */
  commits: bigint;
  readonly #owner: string | null;
  #last: AttemptOutcome = { status: "committed" };
  /** The frontier that an attempt of unknown outcome tried to commit. */
  #unsettled: string | undefined;

  private constructor(
    private readonly scope: PartitionScope,
    private readonly leaseMs: number,
    row: TextRow,
  ) {
    this.id = row.partition_id ?? "";
    this.epoch = BigInt(row.epoch ?? 0);
    this.frontier = row.frontier ?? undefined;
    this.commits = BigInt(row.commits ?? 0);
    this.#owner = row.owner_name ?? null;
  }

  /** Claims a partition that exists and has not finished. */
  static take(scope: PartitionScope, id: string, options: ClaimOptions): Promise<Claim | undefined> {
    const { owner = processName(), leaseMs = LEASE_MS, force = false, signal } = options;
    return scope.lend(async (link) => {
      const { partitions } = new PartitionRows(link, scope.schema, scope.namespace);
      const key = { namespace: scope.namespace, partition_id: id, finished: false };
      const free = force ? "1 = 1" : `(owner_name IS NULL OR lease_until < ${link.access.nowMs})`;
      const install = async (): Promise<Claim | undefined> => {
        if (!(await partitions.update([key, free], { ...NEXT_EPOCH, owner_name: owner, ...leaseFrom(link, leaseMs) })))
          return undefined;
        const [row] = await partitions.select(key);
        signal?.throwIfAborted();
        return row && new Claim(scope, leaseMs, row);
      };
      try {
        return await waitingAtMost(link, CLAIM_WAIT_MS, () =>
          link.access.transaction({ idleMs: idleLimit(leaseMs) }, install),
        );
      } catch (error) {
        if (!(error instanceof BlockedError)) throw error;
        await link.access.evictIdle?.(partitions.table, idleLimit(leaseMs));
        return undefined;
      }
    });
  }

  #rows(link: Link): PartitionRows {
    return new PartitionRows(link, this.scope.schema, this.scope.namespace);
  }

  get #key(): Row {
    return { namespace: this.scope.namespace, partition_id: this.id };
  }

  /** Matches the row only while this claim is its latest, and knows its latest commit. */
  get #fence(): Row {
    const position = { frontier: this.frontier ?? null, commits: this.commits };
    return { ...this.#key, epoch: this.epoch, owner_name: this.#owner, ...position };
  }

  async attempt(
    work: (link: Link, rows: PartitionRows) => Promise<Advance>,
    limits: AttemptLimits = {},
  ): Promise<AttemptOutcome> {
    // Set once all that is left is the COMMIT.
    let committing: string | undefined;
    try {
      await this.scope.lend((link) => {
        const rows = this.#rows(link);
        const fenced = async (): Promise<void> => {
          if (!(await rows.partitions.update(this.#fence, leaseFrom(link, this.leaseMs))))
            throw new FencedError(this.id);
          const { frontier, finished = false } = await work(link, rows);
          await rows.partitions.update(this.#key, {
            frontier,
            finished,
            commits: this.commits + 1n,
            ...leaseFrom(link, this.leaseMs),
          });
          committing = frontier;
        };
        const run = (): Promise<void> =>
          link.access.transaction({ idleMs: idleLimit(this.leaseMs), statementMs: limits.statementMs }, fenced);
        return limits.lockWaitMs === undefined ? run() : waitingAtMost(link, limits.lockWaitMs, run);
      });
      return this.#committed(committing);
    } catch (error) {
      if (committing === undefined) {
        const aborted: AttemptOutcome = { status: "aborted", fenced: error instanceof FencedError, error };
        // An earlier attempt that is still unsettled stays the one to ask about.
        return this.#unsettled === undefined ? (this.#last = aborted) : aborted;
      }
      this.#unsettled = committing;
      this.#last = { status: "unknown", fenced: false, error };
      return await this.settle();
    }
  }

  #committed(frontier: string | undefined): AttemptOutcome {
    this.frontier = frontier;
    this.commits += 1n;
    this.#unsettled = undefined;
    return (this.#last = { status: "committed" });
  }

  /** The row is read under its lock, so a COMMIT that is still on its way is waited for. */
  #reread(): Promise<readonly TextRow[]> {
    return this.scope.lend((link) => {
      const read = (): Promise<readonly TextRow[]> => this.#rows(link).partitions.select(this.#key, { lock: "update" });
      return waitingAtMost(link, 2 * idleLimit(this.leaseMs), () =>
        link.access.transaction({ idleMs: idleLimit(this.leaseMs) }, read),
      );
    });
  }

  async settle(): Promise<AttemptOutcome> {
    const last = this.#last;
    if (last.status !== "unknown" || last.fenced) return last;
    const rows = await this.#reread().catch(() => undefined);
    if (rows === undefined) return last;
    const [row] = rows;
    const claimsSince = BigInt(row?.epoch ?? -1) - this.epoch;
    // The next owner notes the count that it found. Behind two of them, or a removed row, the answer is gone.
    if (claimsSince !== 0n && claimsSince !== 1n) return (this.#last = { ...last, fenced: true });
    const commits = BigInt((claimsSince === 0n ? row?.commits : row?.commits_at_claim) ?? 0);
    if (commits > this.commits) return this.#committed(this.#unsettled);
    this.#unsettled = undefined;
    return (this.#last = { status: "aborted", fenced: claimsSince === 1n, error: last.error });
  }

  #whileOwned(set: (link: Link) => Row): Promise<boolean> {
    const owned = { ...this.#key, epoch: this.epoch, owner_name: this.#owner };
    return this.scope.lend((link) => {
      const update = (): Promise<boolean> => this.#rows(link).partitions.update(owned, set(link));
      return waitingAtMost(link, this.leaseMs, () =>
        link.access.transaction({ idleMs: idleLimit(this.leaseMs) }, update),
      );
    });
  }

  renew(): Promise<boolean> {
    return this.#whileOwned((link) => leaseFrom(link, this.leaseMs));
  }

  async release(): Promise<void> {
    await this.#whileOwned((link) => ({ owner_name: null, ...leaseFrom(link, 0) }));
  }
}
