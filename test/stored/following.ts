import { sql } from "@fluens/migrations";
import { migration } from "../runner/fixtures";

// The dumps named `*-following.sql` were made by these migrations, so they never change.

export const ids = Array.from({ length: 6 }, (_, index) => index + 1);
export const OPTIONS = { name: "shop", largeTableBytes: 0 };

/** `stored.test.ts` says how far each had come. */
export const started = [
  migration(1, (m) => {
    const keyed = (name: string) => m.create.table(name).withColumn("id").asInt32().primaryKey();
    keyed("prices").withColumn("total").asInt32().withColumn("cents").asInt32().nullable();
    keyed("users");
    keyed("orders").withColumn("buyer").asInt32().foreignKey("users", "id");
    keyed("tags").withColumn("label").asString().nullable();
    m.insert.intoTable("prices").rows(ids.map((id) => ({ id, total: id })));
    m.insert.intoTable("users").rows(ids.map((id) => ({ id })));
    m.insert.intoTable("orders").rows(ids.map((id) => ({ id, buyer: id })));
    m.insert.intoTable("tags").row({ id: 1 });
  }),
  migration(2, (m) => {
    const options = { batchSize: 4, partitions: 1 };
    m.backfill("cents")
      .onTable("prices")
      .trackChanges()
      .set({ cents: sql`total * 100` })
      .withOptions(options);
    m.convertToBigint("users", "id").withOptions(options);
  }),
  migration(3, (m) => m.alter.column("label").onTable("tags").asString().notNullable()),
];

export const finishing = migration(4, (m) => {
  m.ensureFinished("cents");
  m.ensureFinished("bigint-users-id");
});
