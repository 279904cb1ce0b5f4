/* oxlint-disable jest/no-standalone-expect -- tdsTest declares the tests */
import { startProcess, waitFor } from "../support/processes";
import { describeEachProvider, type TargetDatabase } from "../support/targets";
import { tdsTest } from "../support/tds-gaps";
import { expectCrowdToMigrateOnce, fifthRun, mixedHistory } from "./crowd";
import {
  createMigrationsFolder,
  creating,
  gate,
  historyOf,
  migration,
  migratorOn,
  numbers,
  recordingLogger,
  statesOf,
  userTables,
  versionsOf,
} from "./fixtures";

/** A host that counts its writes and commits, and kills itself just after it has sent the one that it is given. */
const dyingHost = (providerSource: string) => `
  const provider = ${providerSource};
  let left = Number(process.argv[2]);
  const dieIfDue = () => left <= 0 && process.kill(process.pid, "SIGKILL");
  const count = () => --left === 0 && process.nextTick(dieIfDue);
  const connect = provider.connect.bind(provider);
  provider.connect = async () => {
    const session = await connect();
    return new Proxy(session, {
      get(_, key) {
        if (typeof session[key] !== "function") return session[key];
        if (key === "batchAccess") return () => session.batchAccess();
        if (key === "transaction") return (work) => session.transaction(() => work().finally(count)).finally(dieIfDue);
        return (...args) => {
          if (key === "execute" || key === "commitEach") count();
          // A synchronous driver never lets the next tick come.
          return session[key](...args).finally(dieIfDue);
        };
      },
    });
  };
  const migrator = require("@fluens/migrations").createMigrator({ provider });
  migrator.up().then(() => migrator.close());`;

describeEachProvider((target) => {
  const declare = target.name === "sqlserver" ? tdsTest : test;

  declare("8 processes that start at once all succeed, and each migration runs once", async () => {
    const db = await target.createDatabase();
    await expectCrowdToMigrateOnce(db, db.url, fifthRun);
  });

  test("after kill -9 at any write or commit, the next run finishes and nothing has run twice", async () => {
    const { project, dir } = createMigrationsFolder(mixedHistory);
    const statesAtKills = new Set<string>();
    let moment = 0;

    async function killUntilOneSurvives(db: TargetDatabase): Promise<void> {
      const at = String(++moment);
      project.write(`host${at}.js`, dyingHost(db.providerSource));
      const host = startProcess(process.execPath, [`host${at}.js`, at], { cwd: project.dir });
      const { code, stderr } = await host.done;
      expect(stderr).toBe("");

      const migrator = migratorOn(db, dir);
      statesAtKills.add((await statesOf(migrator)).join());
      await migrator.up();
      await migrator.verify({ loadAll: true });
      await migrator.close();
      expect([at, await numbers(db, "SELECT n FROM runs ORDER BY n"), await userTables(db)]).toEqual([
        at,
        [1, 2, 3, 4],
        ["runs", "t2", "t3", "t4"],
      ]);
      for (const table of await db.tableNames()) await db.query(`DROP TABLE ${table}`);
      if (code === null) await killUntilOneSurvives(db);
    }
    await Promise.all([1, 2].map(async () => killUntilOneSurvives(await target.createDatabase())));

    expect(moment).toBeGreaterThan(10);
    expect([...statesAtKills]).toEqual(
      expect.arrayContaining([
        "pending,pending,pending,pending",
        "applied,applied,pending,pending",
        "applied,applied,applied,pending",
        "applied,applied,applied,half-applied",
      ]),
    );
  }, 180_000);

  declare("the histories of a database share one lock, which umzug and repair take too", async () => {
    const db = await target.createDatabase();
    const [entered, finish] = [gate(), gate()];
    const slow = migration(1, (m) =>
      m.execute.withConnection(async () => {
        entered.open();
        await finish.opened;
      }),
    );
    const holding = migratorOn(db, [slow]).up();
    await entered.opened;

    const { logger, messages } = recordingLogger();
    const billing = migratorOn(db, [creating(2)], { name: "billing", logger });
    const waiting = Promise.all([billing.up(), billing.umzug.up(), billing.repair()]);
    await waitFor(() => messages.length >= 3);
    expect(messages.map(({ event }) => event)).toEqual(["waiting", "waiting", "waiting"]);
    finish.open();

    expect(versionsOf(await holding)).toEqual([1]);
    expect((await waiting).flat().map(({ name }) => name)).toEqual(["2_M"]);
    expect(await historyOf(db, "fluens_migrations_billing")).toEqual([2]);
  });
});
