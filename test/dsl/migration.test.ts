import { FluensMigration } from "../../packages/migrations/src";
import { isMigrationClass } from "../../packages/migrations/src/dsl/migration";
import { record, recordOperations } from "../../packages/migrations/src/dsl/record";
import { FluensError } from "../../packages/migrations/src/errors";
import { conventions, expectRefusal, recorded, type Up, wrong } from "./recording";

const schema = (name: string) => ({ kind: "createSchema", schema: name });

test("each recording has a fresh instance, whose own fields clash with nothing", async () => {
  class Counting extends FluensMigration {
    recorder = 0;
    operations = "mine";
    helper = "mine";
    up() {
      this.create.schema(`up${++this.recorder}`);
    }
    async down() {
      await Promise.resolve();
      this.create.schema(`down${++this.recorder}`);
    }
  }
  expect(await record(Counting, conventions, "up")).toEqual([schema("up1")]);
  expect(await record(Counting, conventions, "down")).toEqual([schema("down1")]);
});

test("a missing down() differs from an empty one", async () => {
  class Without extends FluensMigration {
    up() {}
  }
  class Empty extends Without {
    down() {}
  }
  expect(await record(Without, conventions, "down")).toBeUndefined();
  expect(await record(Empty, conventions, "down")).toEqual([]);
});

test("operations come in the order in which their chains were started", async () => {
  expect(
    await recorded((m) => {
      const table = m.create.table("t");
      m.create.schema("s");
      table.withColumn("a").asGuid();
    }),
  ).toMatchObject([{ kind: "createTable" }, schema("s")]);
  expect(recordOperations((dsl) => dsl.create.schema("s"))).toEqual([schema("s")]);
});

test("groups nest, and every provider's branch is recorded", async () => {
  expect(
    await recorded((m) => {
      m.ifDatabase(["sqlite", "sqlserver"], () => {
        m.ifMissing({ table: "t", column: "c" }, () => m.allowBlocking("tiny", () => m.create.schema("a")));
      });
      m.create.schema("b");
    }),
  ).toEqual([
    {
      kind: "ifDatabase",
      providers: ["sqlite", "sqlserver"],
      operations: [
        {
          kind: "condition",
          exists: false,
          target: { table: "t", column: "c" },
          operations: [{ kind: "allowBlocking", reason: "tiny", operations: [schema("a")] }],
        },
      ],
    },
    schema("b"),
  ]);
});

test("ifDatabase knows the running provider's own name", async () => {
  const up: Up = (m) => m.ifDatabase(wrong("duckdb"), () => {});
  expect(await recorded(up, { ...conventions, provider: "duckdb" })).toMatchObject([{ providers: ["duckdb"] }]);
});

const later = wrong(() => Promise.reject(new Error("later")));

test.each<Up>([
  (m) => m.ifExists({ table: "t" }, later),
  (m) => m.ifMissing({ table: "t" }, later),
  (m) => m.ifDatabase("postgres", later),
  (m) => m.allowBlocking("why", later),
])("an async callback is refused (%#)", (up) => expectRefusal(up, "must not be async"));

test("a chain cannot be continued inside a condition that would not apply to it", () =>
  expectRefusal((m) => {
    const table = m.create.table("t").withColumn("a").asGuid();
    m.ifDatabase("sqlite", () => table.withColumn("b").asGuid());
  }, "continued outside"));

test("calls after a forgotten await throw, on new chains and on old ones", async () => {
  let late: Promise<PromiseSettledResult<unknown>[]> | undefined;
  class Forgetful extends FluensMigration {
    up() {
      const column = this.create.table("t").withColumn("a").asGuid();
      const calls = [() => this.create.schema("s"), () => column.nullable(), () => this.createInboxTable("s")];
      late = Promise.allSettled(calls.map((call) => Promise.resolve().then<unknown>(call)));
    }
  }
  expect(await record(Forgetful, conventions, "up")).toHaveLength(1);
  const refused = { reason: { message: expect.stringContaining("missing await") } };
  expect(await late).toMatchObject([refused, refused, refused]);
});

test("a class that records in its constructor, hides the conventions or has no up() is refused", async () => {
  class Early extends FluensMigration {
    table = this.create.table("t");
    up() {}
  }
  class Hiding extends Early {
    constructor() {
      super(wrong(undefined));
    }
  }
  abstract class Base extends FluensMigration {}
  await expect(record(Early, conventions, "up")).rejects.toThrow("neither up() nor down()");
  await expect(record(Hiding, conventions, "up")).rejects.toThrow("super(conventions)");
  await expect(record(wrong(Base), conventions, "up")).rejects.toThrow("up(): the class has no such method");
});

test("a method that does not exist is a wrong chain, and the migration's own error stays its own", async () => {
  await expectRefusal((m) => (m.create as unknown as { tabel(): void }).tabel(), "tabel is not a function. Check");
  const own = new RangeError("mine");
  await expect(recorded(() => Promise.reject(own))).rejects.toBe(own);
});

test("a class of another copy of the package is recognised and recorded", async () => {
  let Other = FluensMigration;
  jest.isolateModules(() => {
    Other = require("../../packages/migrations/src").FluensMigration;
  });
  class Foreign extends Other {
    up() {
      this.create.schema("s");
    }
    down() {
      this.create.table("t");
    }
  }
  expect(Other).not.toBe(FluensMigration);
  expect([Foreign, Other, FluensMigration, Map, null].filter(isMigrationClass)).toEqual([Foreign]);
  expect(await record(Foreign, conventions, "up")).toEqual([schema("s")]);
  await expect(record(Foreign, conventions, "down")).rejects.toBeInstanceOf(FluensError);
});
