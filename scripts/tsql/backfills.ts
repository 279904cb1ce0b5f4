import { sqlExpression, type ColumnModel, type TextRow } from "@fluens/migrations/provider";
import { claimWork, type WorkContext } from "../../packages/migrations/src/background/context";
import {
  abortJob,
  pauseJob,
  resumeJob,
  retryJob,
  tuneJob,
  withJob,
} from "../../packages/migrations/src/background/control";
import { enqueue } from "../../packages/migrations/src/background/enqueue";
import { Jobs } from "../../packages/migrations/src/background/jobs";
import { onceMethod } from "../../packages/migrations/src/background/method";
import { detailsOf } from "../../packages/migrations/src/background/status";
import { Tuner } from "../../packages/migrations/src/background/tuner";
import type { Backfill, RowChange } from "../../packages/migrations/src/operations/long-work";
import { linkOf, sharing, type Link } from "../../packages/migrations/src/partitions/link";
import { lockPolicy } from "../../packages/migrations/src/runner/lock-waits";
import { recordingProvider } from "./stand-in";

const table = { schema: "it's", name: "a]b?" };
const TYPES = "bigint uniqueidentifier datetime2(3) datetime varbinary(4) timestamp money float varchar(9) [dbo].[own]";
const key: ColumnModel[] = TYPES.split(" ").map((type, index) => ({
  name: `k'${index}`,
  type,
  nullable: false,
  ...(type === "varchar(9)" && { collation: "Latin1_General_CS_AS" }),
}));
const plain: ColumnModel[] = ["int", "varbinary(max)"].map((type) => ({ name: type, type, nullable: true }));
const names = key.map(({ name }) => name);
const values = key.map(({ type }) => (/binary|timestamp/.test(type) ? "0x01" : "it's\n"));

const CHANGES: readonly RowChange[] = [
  { kind: "set", set: { int: 1 } },
  { kind: "transform", transform: () => undefined },
  { kind: "batches", run: () => undefined },
];

function backfillOf(change: RowChange): Backfill {
  return {
    kind: "backfill",
    name: "job",
    table,
    visits: "once",
    change,
    where: sqlExpression(["1 = 1 -- all"]),
    options: {},
  };
}

/** A session that answers as a database with one job would, once that is enqueued. */
async function standIn(sent: string[], state: { enqueued: boolean }): Promise<Link> {
  const provider = recordingProvider(sent);
  const session = await provider.connect();
  const query = session.query.bind(session);
  const job = {
    name: "job",
    state: "running",
    table_schema: table.schema,
    table_name: table.name,
    key_columns: JSON.stringify(names),
  };
  const frontier = JSON.stringify({ after: values, upTo: values, rows: 0, changed: 0, parts: 2 });
  const answers: [RegExp, () => TextRow[]][] = [
    [/AS locked$/, () => [{ total: "0" }]],
    [/AS total/, () => [{ total: "200000" }]],
    [/AS found$/, () => [Object.fromEntries(values.map((value, index) => [`fluens_key_${index}`, value]))]],
    [/AS sampled/, () => [Object.fromEntries(values.map((_value, index) => [`key_${index}`, `0x0${index}`]))]],
    [/\[fluens_background\]/, () => (state.enqueued ? [job] : [])],
    [/\[fluens_partitions\]/, () => [{ partition_id: "0", frontier, owner_name: null, commits: "99" }]],
  ];
  const execute = session.execute.bind(session);
  session.execute = (sql) => {
    state.enqueued ||= sql.startsWith("INSERT INTO [dbo].[fluens_background]");
    return execute(sql);
  };
  session.query = (sql) => query(sql).then((rows) => answers.find(([pattern]) => pattern.test(sql))?.[1]() ?? rows);
  const constraints = [{ kind: "primaryKey", name: "pk", columns: names, valid: true } as const];
  session.catalog.tables = () => Promise.resolve([{ table, columns: [...key, ...plain], constraints, indexes: [] }]);
  session.catalog.locate = (name) => Promise.resolve({ table: { schema: "dbo", name }, exists: state.enqueued });
  return linkOf(session, provider.dialect);
}

/** What the engine sends over the life of a backfill, on a key of every kind of type. */
export async function backfillBatches(): Promise<string[]> {
  const sent: string[] = [];
  const state = { enqueued: false };
  const link = await standIn(sent, state);
  const context: WorkContext = {
    lend: sharing(link),
    maxSessions: 1,
    reconnects: false,
    history: "",
    largeTableBytes: 0,
    locks: lockPolicy({ lockRetryMs: 0 }),
    patienceMs: 0,
    codeOf: () => Promise.resolve(undefined),
  };
  const jobs = new Jobs(link, "dbo");
  for (const backfill of CHANGES.map(backfillOf)) {
    state.enqueued = false;
    await enqueue(link, backfill, { history: "", version: 1n, largeTableBytes: 0 });
    const [job] = await jobs.all();
    const work = job && (await claimWork(context, "dbo", job, onceMethod(backfill), {}));
    if (job === undefined || typeof work !== "object") throw new Error("The stand-in gave no partition to work on.");
    await work.prepare(job);
    await work.batch(job, new Tuner(), { attempts: 2, error: new Error("It's bad.") });
    await work.quarantine(values, new Error("It's bad."));
    await work.rerun({
      id: "1",
      partition: "0",
      item: JSON.stringify(values),
      payload: undefined,
      error: "",
      quarantinedAt: new Date(),
    });
    await work.claim.release();
    await jobs.settle(job);
    await jobs.clear(job);
  }
  await withJob(context, "job", detailsOf);
  for (const operate of [pauseJob, resumeJob, retryJob, abortJob]) await operate(context, "job");
  await tuneJob(context, "job", { batchSize: "auto", intervalMs: 5 });
  const rows = [
    [null, null],
    [1, Buffer.of(1)],
  ].map((cells) => ({ key: values, values: cells }));
  await link.access.writeBack({ table, key, columns: plain, rows, within: "1 = 1" });
  await link.access.evictIdle?.(table, 10_000);
  return sent;
}
