import { v7 as uuidV7 } from "uuid";
import { MAX_INT32 } from "../limits";
import { checkKeys, checkWhole, refuseOption, type Keys } from "../option-checks";
import type { Provider } from "../provider/provider";
import { pause } from "../retry";
import { mintSeq } from "../tables/mint-seq";
import { Claim, LEASE_MS, type Advance, type PartitionScope } from "./claim";
import { checkingFirst, refuseNewerWork } from "./formats";
import { connecting, type Link } from "./link";
import { ensureTables, locateTables, NOW, OwnTable } from "./own-table";
import { MAX_NAME_LENGTH, PARTITION_TABLES, PartitionRows } from "./tables";
import type { ClaimOptions, OutboxMessage, PartitionClaim, PartitionStore, PartitionTransaction } from "./types";

/** The namespaces of background migrations begin with this. */
export const RESERVED_PREFIX = "fluens:";

const NEVER = new Date("9999-12-31T00:00:00Z");
const CLAIM_OPTIONS: Keys<ClaimOptions> = {
  owner: true,
  leaseMs: true,
  force: true,
  initialFrontier: true,
  signal: true,
};
const FORCED_CLAIM_POLL_MS = 20;

function checkName(name: unknown, what: string): void {
  if (typeof name === "string" && name !== "" && name.length <= MAX_NAME_LENGTH) return;
  refuseOption(`${what} must be a string of 1 to ${MAX_NAME_LENGTH} characters, not ${String(name)}.`);
}

async function publish(link: Link, schema: string, message: OutboxMessage): Promise<string> {
  const id = uuidV7();
  await new OwnTable(link, { schema, name: "outbox" }).insert([
    {
      id,
      message_type: message.messageType,
      envelope: message.envelope,
      partition_key: message.partitionKey ?? null,
      priority: message.priority ?? 0,
      mint_seq: mintSeq(id),
      created_at: NOW,
      available_at: message.availableAt ?? null,
      expires_at: message.expiresAt ?? NEVER,
    },
  ]);
  return id;
}

async function runWork(
  claim: Claim,
  link: Link,
  rows: PartitionRows,
  work: (transaction: PartitionTransaction) => unknown,
): Promise<Advance> {
  let frontier: unknown;
  let open = true;
  // After the attempt, the session belongs to someone else.
  const whileOpen = <Result>(write: () => Promise<Result>): Promise<Result> =>
    open ? write() : refuseOption("The attempt has ended. Await quarantine() and publish() inside it.");
  await link.session.guardTransaction(() =>
    link.session.withKnex(async (knex) => {
      try {
        frontier = await work({
          knex,
          frontier: claim.frontier,
          quarantine: (input) => whileOpen(() => rows.isolate(claim.id, input)),
          publish: (schema, message) => whileOpen(() => publish(link, schema, message)),
        });
      } finally {
        open = false;
      }
    }),
  );
  return typeof frontier === "string"
    ? { frontier }
    : refuseOption("An attempt must return the new frontier, as a string.");
}

function publicClaim(claim: Claim): PartitionClaim {
  return {
    id: claim.id,
    epoch: claim.epoch,
    get frontier() {
      return claim.frontier;
    },
    attempt: (work) => claim.attempt((link, rows) => runWork(claim, link, rows, work)),
    settle: () => claim.settle(),
    renew: () => claim.renew(),
    release: () => claim.release(),
  };
}

/** Makes something that a rival may be making too, and accepts the rival's. */
async function makeOnce(link: Link, exists: () => Promise<boolean>, make: () => Promise<unknown>): Promise<void> {
  if (await exists()) return;
  try {
    await link.session.transaction(make);
  } catch (error) {
    if (!(await exists())) throw error;
  }
}

export function createPartitionStore(provider: Provider, namespace: string): PartitionStore {
  checkName(namespace, "A namespace");
  if (namespace.startsWith(RESERVED_PREFIX))
    refuseOption(`Namespaces that begin with "${RESERVED_PREFIX}" are Fluens's own.`);
  const lend = checkingFirst(connecting(provider), refuseNewerWork);

  function read<Item>(select: (rows: PartitionRows) => Promise<Item[]>): Promise<Item[]> {
    return lend(async (link) => {
      const { schema, exists } = await locateTables(link, PARTITION_TABLES);
      return exists ? await select(new PartitionRows(link, schema, namespace)) : [];
    });
  }

  function ensurePartition(id: string, frontier: string | undefined): Promise<PartitionScope> {
    return lend(async (link) => {
      const hasTables = async (): Promise<boolean> => (await locateTables(link, PARTITION_TABLES)).exists;
      await makeOnce(link, hasTables, () => ensureTables(link, PARTITION_TABLES));
      const { schema } = await locateTables(link, PARTITION_TABLES);
      const rows = new PartitionRows(link, schema, namespace);
      const hasRow = async (): Promise<boolean> => (await rows.partitions.count({ namespace, partition_id: id })) > 0;
      await makeOnce(link, hasRow, () => rows.add([[id, frontier]]));
      return { lend, schema, namespace };
    });
  }

  return {
    async claim(id: string, options: ClaimOptions = {}): Promise<PartitionClaim | undefined> {
      checkName(id, "A partition's id");
      checkKeys("claim", options, CLAIM_OPTIONS);
      checkWhole("leaseMs", options.leaseMs ?? LEASE_MS, 1, MAX_INT32);
      options.signal?.throwIfAborted();
      const scope = await ensurePartition(id, options.initialFrontier);
      for (;;) {
        options.signal?.throwIfAborted();
        const claim = await Claim.take(scope, id, options);
        // A forced claim fails only while the last owner's attempt holds the row.
        if (claim !== undefined || options.force !== true) return claim && publicClaim(claim);
        await pause(FORCED_CLAIM_POLL_MS, options.signal);
      }
    },
    list: async () =>
      (await read((rows) => rows.list())).sort((a, b) => a.id.localeCompare(b.id, "en", { numeric: true })),
    async quarantined(limit = 1000) {
      checkWhole("limit", limit, 1, MAX_INT32);
      return await read((rows) => rows.isolated({}, limit));
    },
  };
}
