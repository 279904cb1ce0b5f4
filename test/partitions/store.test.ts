import { createMigrator, mintSeq, type PartitionTransaction, type Provider } from "@fluens/migrations";
import { expectRefusal } from "../runner/fixtures";
import { onCleanup } from "../support/cleanup";
import { startProcess, waitFor } from "../support/processes";
import { createProject } from "../support/project";
import { describeEachProvider, type TargetDatabase } from "../support/targets";
import { mustClaim, openStore, tracesOf, writeAll } from "./fixtures";

describeEachProvider((target) => {
  let db: TargetDatabase;
  let provider: Provider;
  beforeAll(async () => {
    db = await target.createDatabase();
  });
  beforeEach(async () => {
    provider = db.provider();
    await db.empty();
    onCleanup(() => provider.close());
  });

  test("each claim raises the epoch, and a partition is free only once it is released", async () => {
    const { migrator, store } = await openStore(provider);
    expect(await store.list()).toEqual([]);
    const first = await mustClaim(store, "0", { owner: "a", initialFrontier: "start" });
    expect(await store.claim("0", { owner: "b" })).toBeUndefined();
    expect(await store.list()).toEqual([
      { id: "0", epoch: 1n, frontier: "start", owner: "a", leased: true, finished: false },
    ]);
    expect((await migrator.partitions("other").claim("0"))?.epoch).toBe(1n);

    await first.attempt(({ frontier }) => `${frontier}, it's ?`);
    await first.release();
    expect(await first.attempt(() => "late")).toMatchObject({ status: "aborted", fenced: true });
    expect(await store.claim("0", { initialFrontier: "ignored" })).toMatchObject({
      epoch: 2n,
      frontier: "start, it's ?",
    });
  });

  test("a forced claim fences the last owner, even one of the same name at the same frontier", async () => {
    const { store, traces } = await openStore(provider);
    const stale = await mustClaim(store, "0");
    const next = await mustClaim(store, "0", { force: true });

    expect(await stale.attempt(writeAll("stale"))).toMatchObject({ status: "aborted", fenced: true });
    expect(await stale.renew()).toBe(false);
    await stale.release();
    expect(await traces()).toEqual(tracesOf(0));
    expect(await next.renew()).toBe(true);
    expect(await next.attempt(writeAll("next"))).toEqual({ status: "committed" });
  });

  test("two attempts at once never take the same step twice", async () => {
    const { store, traces } = await openStore(provider);
    const claim = await mustClaim(store, "0");
    const step = (transaction: PartitionTransaction) => writeAll(`${transaction.frontier ?? ""}+`)(transaction);

    const outcomes = await Promise.all([claim.attempt(step), claim.attempt(step)]);

    // Where sessions take turns, the second starts from the frontier of the first.
    const commits = outcomes.filter(({ status }) => status === "committed").length;
    expect(commits).toBeGreaterThan(0);
    expect(await traces()).toEqual(tracesOf(commits, "+".repeat(commits)));
  });

  test("a silent owner is replaced when its lease has run out", async () => {
    const { store } = await openStore(provider);
    const silent = await mustClaim(store, "0", { leaseMs: 50 });

    expect((await waitFor(() => store.claim("0"))).epoch).toBe(2n);
    expect(await silent.attempt(() => "1")).toMatchObject({ status: "aborted", fenced: true });
  });

  test("a claim that is aborted before it commits installs no epoch", async () => {
    const { store } = await openStore(provider);
    const owner = await mustClaim(store, "0");
    const controller = new AbortController();
    const connect = provider.connect.bind(provider);
    let connections = 0;
    // The first finds the row, and the second raises the epoch.
    provider.connect = () => {
      if (++connections === 2) controller.abort(new Error("revoked"));
      return connect();
    };

    await expect(store.claim("0", { force: true, signal: controller.signal })).rejects.toThrow("revoked");
    await expect(store.claim("1", { signal: controller.signal })).rejects.toThrow("revoked");
    expect(await store.list()).toMatchObject([{ id: "0", epoch: 1n }]);
    expect(await owner.attempt(() => "1")).toEqual({ status: "committed" });
  });

  test("work, quarantine, outbox and frontier commit together or not at all", async () => {
    const { store, traces } = await openStore(provider);
    const claim = await mustClaim(store, "0");
    const error = new Error("the last step failed");

    const aborted = await claim.attempt((transaction) => writeAll("1")(transaction).then(() => Promise.reject(error)));
    expect(aborted).toEqual({ status: "aborted", fenced: false, error });
    expect(await claim.settle()).toEqual(aborted);
    expect(await traces()).toEqual(tracesOf(0));

    expect(await claim.attempt(writeAll("2"))).toEqual({ status: "committed" });
    expect([claim.frontier, await traces()]).toEqual(["2", tracesOf(1, "2")]);
    expect(await store.quarantined()).toMatchObject([
      { partition: "0", item: "2", payload: Buffer.from([0, 255]), error: "unreadable" },
    ]);
    const [message] = await provider.knex()(provider.tableName("outbox", "shop"));
    expect([message.message_type, String(message.envelope), Number(message.mint_seq)]).toEqual([
      "Placed",
      "{}",
      mintSeq(message.id),
    ]);
  });

  test("quarantined input is listed in the order that it came", async () => {
    const { store } = await openStore(provider);
    const items = Array.from({ length: 10 }, (_, index) => String(index));
    await (
      await mustClaim(store, "0")
    ).attempt(async ({ quarantine }) => {
      for (const item of items) await quarantine({ item, error: "with \0 and \ud800" });
      return "10";
    });

    expect((await store.quarantined(8)).map(({ item }) => item)).toEqual(items.slice(0, 8));
  });

  test("an attempt that returns no frontier is rolled back, and nothing can be written after one", async () => {
    const { store, traces } = await openStore(provider);
    const claim = await mustClaim(store, "0");
    let kept!: PartitionTransaction;

    const outcome = await claim.attempt((transaction) => writeAll("1")((kept = transaction)).then(() => 1 as never));

    expect(outcome).toMatchObject({ status: "aborted", error: { message: expect.stringMatching(/new frontier/) } });
    await expect(async () => kept.quarantine({ item: "late", error: "" })).rejects.toThrow(/has ended/);
    await expect(kept.knex("effects").insert({ n: 2 })).rejects.toThrow(/after/);
    expect(await traces()).toEqual(tracesOf(0));
  });

  test("bad names and numbers are refused", async () => {
    const migrator = createMigrator({ provider, migrations: [] });
    const store = migrator.partitions("orders");

    expect(() => migrator.partitions("fluens:x")).toThrow(/Fluens's own/);
    await expectRefusal(store.claim(0 as never), "invalid-options", /must be a string/);
    await expectRefusal(store.claim("0", { leaseMs: Infinity }), "invalid-options", /leaseMs/);
    await expectRefusal(
      store.claim("0", { lease: 5 } as never),
      "invalid-options",
      /"lease" is not an option of claim/,
    );
    await expectRefusal(store.quarantined("1; --" as never), "invalid-options", /limit/);
    expect(await db.tableNames()).toEqual([]);
  });

  test("processes that first use the store at the same moment get an epoch each", async () => {
    const { dir } = createProject({
      "host.js": `const provider = ${db.providerSource};
        const migrator = require("@fluens/migrations").createMigrator({ provider, migrations: [] });
        const store = migrator.partitions("orders");
        store.list().then(() => console.error("ready"));
        process.stdin.resume().on("end", async () => {
          console.log(String((await store.claim("0", { force: true })).epoch));
          await migrator.close();
        });`,
    });
    const hosts = Array.from({ length: 3 }, () => startProcess(process.execPath, ["host.js"], { cwd: dir }));
    await waitFor(() => hosts.every(({ output }) => output.stderr !== ""));
    for (const { child } of hosts) child.stdin.end();

    const results = await Promise.all(hosts.map(({ done }) => done));
    expect(results.map(({ stderr }) => stderr)).toEqual(Array(3).fill("ready\n"));
    expect(results.map(({ stdout }) => stdout.trim()).sort()).toEqual(["1", "2", "3"]);
  });
});
