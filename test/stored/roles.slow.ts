import { postgres } from "@fluens/migrations-postgres";
import { addItems, counting, hostOf, LARGE } from "../background/fixtures";
import type { Body } from "../runner/fixtures";
import { createPostgresDatabase, createRole } from "../support/targets";

/** A database with items, and a second role that may create tables there but has no rights on those of others. */
async function withSecondRole(steps: Body[]) {
  const db = await createPostgresDatabase();
  const owner = hostOf(db, [(m) => addItems(m, 1), ...steps]);
  const role = `${db.name}_app`;
  const url = await createRole(db, role);
  await db.query(`GRANT CREATE ON SCHEMA public TO ${role}`);
  const asRole = (name: string | undefined, own: Body[]) =>
    hostOf(db, own, { ...LARGE, name, provider: postgres(url) }).migrator;
  return { db, owner: owner.migrator, role, asRole };
}

test("the partition store needs rights on its own two tables only", async () => {
  const { db, owner, role, asRole } = await withSecondRole([counting]);
  await owner.up();
  await db.query(`GRANT SELECT, INSERT, UPDATE ON fluens_partitions, fluens_quarantine TO ${role}`);
  const claim = await asRole(undefined, []).partitions("feed").claim("a");
  expect(await claim?.attempt(() => "1")).toEqual({ status: "committed" });
});

test("a role can migrate beside a partition store that it may not read", async () => {
  const { db, owner, asRole } = await withSecondRole([]);
  await owner.partitions("feed").claim("a");
  await asRole("billing", [(m) => addItems(m, 0, "bills")]).up();
  expect(await db.tableNames()).toContain("bills");
});

test("a role that may read the jobs can migrate beside background work", async () => {
  const { db, owner, role, asRole } = await withSecondRole([counting]);
  await owner.up();
  await db.query(`GRANT SELECT ON fluens_background TO ${role}`);
  await asRole("billing", [(m) => addItems(m, 0, "bills")]).up();
  expect(await db.tableNames()).toContain("bills");
});
