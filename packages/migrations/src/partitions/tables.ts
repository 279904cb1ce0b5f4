import { v7 as uuidV7 } from "uuid";
import { messageOf } from "../errors";
import type { Row } from "../operations/values";
import type { TextRow } from "../provider/provider";
import { hidePasswords } from "../provider/statement-error";
import type { Link } from "./link";
import { NOW, OwnTable, raw, type TableSet } from "./own-table";
import { PARTITIONS_TABLE, QUARANTINE_TABLE } from "./table-names";
import type { PartitionState, Quarantine, QuarantinedItem } from "./types";

/** Two of these fit SQL Server's limit for a key. */
export const MAX_NAME_LENGTH = 200;
const MAX_ERROR_LENGTH = 2000;

// prettier-ignore
export const PARTITION_TABLES: TableSet = {
  [PARTITIONS_TABLE]: (table) => table
    .withColumn("namespace").asString(MAX_NAME_LENGTH).primaryKey()
    .withColumn("partition_id").asString(MAX_NAME_LENGTH).primaryKey()
    .withColumn("epoch").asInt64().withDefaultValue(0)
    .withColumn("frontier").asString().nullable()
    .withColumn("owner_name").asString().nullable()
    .withColumn("lease_until").asInt64().withDefaultValue(0)
    .withColumn("commits").asInt64().withDefaultValue(0)
    .withColumn("commits_at_claim").asInt64().withDefaultValue(0)
    .withColumn("finished").asBoolean().withDefaultValue(false),
  [QUARANTINE_TABLE]: (table) => table
    .withColumn("namespace").asString(MAX_NAME_LENGTH).primaryKey()
    .withColumn("id").asAnsiString(36).primaryKey()
    .withColumn("partition_id").asString(MAX_NAME_LENGTH)
    .withColumn("item").asString()
    .withColumn("payload").asString().nullable()
    .withColumn("error").asString()
    .withColumn("released").asBoolean().withDefaultValue(false)
    .withColumn("quarantined_at").asDateTimeOffset(),
};

/** An error as text that every database can store. */
export function errorText(error: unknown): string {
  return Buffer.from(hidePasswords(messageOf(error)).slice(0, MAX_ERROR_LENGTH))
    .toString()
    .replaceAll("\0", " ");
}

/** Fences whoever owns the partition. The count of commits is kept, so that they can still settle their last attempt. */
export const NEXT_EPOCH: Row = { epoch: raw("epoch + 1"), commits_at_claim: raw("commits") };

/** The rows of one namespace, on one session. */
export class PartitionRows {
  readonly partitions: OwnTable;
  readonly quarantine: OwnTable;

  constructor(
    private readonly link: Link,
    schema: string | undefined,
    readonly namespace: string,
  ) {
    this.partitions = new OwnTable(link, { schema, name: PARTITIONS_TABLE });
    this.quarantine = new OwnTable(link, { schema, name: QUARANTINE_TABLE });
  }

  async add(frontiers: readonly (readonly [id: string, frontier: string | undefined])[]): Promise<void> {
    const { namespace } = this;
    await this.partitions.insert(
      frontiers.map(([id, frontier]) => ({ namespace, partition_id: id, frontier: frontier ?? null })),
    );
  }

  /** Those that have waited longest for an owner come first. */
  async list(): Promise<PartitionState[]> {
    const columns = `*, ${this.link.access.nowMs} AS now_ms`;
    const rows = await this.partitions.select(
      { namespace: this.namespace },
      { columns, orderBy: "lease_until, partition_id", lock: "peek" },
    );
    return rows.map((row) => ({
      id: row.partition_id ?? "",
      epoch: BigInt(row.epoch ?? 0),
      frontier: row.frontier ?? undefined,
      owner: row.owner_name ?? undefined,
      leased: row.owner_name !== null && Number(row.lease_until) >= Number(row.now_ms),
      finished: row.finished === "1",
    }));
  }

  async isolate(partition: string, { item, payload, error }: Quarantine): Promise<void> {
    const stored = payload === undefined ? null : Buffer.from(payload).toString("base64");
    const row = { namespace: this.namespace, id: uuidV7(), partition_id: partition, item, payload: stored };
    await this.quarantine.insert([{ ...row, error: errorText(error), quarantined_at: NOW }]);
  }

  async isolated(filter: Row, limit: number): Promise<QuarantinedItem[]> {
    const options = { orderBy: "quarantined_at, id", limit, lock: "peek" } as const;
    return (await this.quarantine.select({ namespace: this.namespace, ...filter }, options)).map(quarantinedItem);
  }

  /** Waits for attempts that are under way, and fences their owners. */
  async remove(): Promise<void> {
    await this.partitions.delete({ namespace: this.namespace });
    await this.quarantine.delete({ namespace: this.namespace });
  }
}

function quarantinedItem(row: TextRow): QuarantinedItem {
  return {
    id: row.id ?? "",
    partition: row.partition_id ?? "",
    item: row.item ?? "",
    payload: typeof row.payload === "string" ? Buffer.from(row.payload, "base64") : undefined,
    error: row.error ?? "",
    quarantinedAt: new Date(row.quarantined_at ?? 0),
  };
}
