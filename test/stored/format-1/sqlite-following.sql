PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE IF NOT EXISTS "fluens_migrations_shop" (
  "version" BIGINT NOT NULL,
  "name" TEXT NOT NULL,
  "checksum" VARCHAR(64) NOT NULL,
  "file_hash" VARCHAR(64),
  "breaking" BOOLEAN NOT NULL,
  "baselined" BOOLEAN,
  "applied_at" DATETIMEOFFSET TEXT,
  "progress" TEXT,
  "format" SMALLINT NOT NULL,
  CONSTRAINT "pk_fluens_migrations_shop" PRIMARY KEY ("version")
);
INSERT INTO fluens_migrations_shop VALUES(1,'1_M','758868f2369793b701e87d6afb2271ca9eac7e0c89fb5508d063084d2008822b',NULL,0,NULL,'2027-01-02T15:45:48.982Z',NULL,1);
INSERT INTO fluens_migrations_shop VALUES(2,'2_M','8d4c871689833bd9114c229ada7351e3e6f26ba4d2d8611a40bb669542c291e5',NULL,0,NULL,'2027-01-02T15:45:49.053Z',NULL,1);
CREATE TABLE IF NOT EXISTS "prices" (
  "id" INT NOT NULL,
  "total" INT NOT NULL,
  "cents" INT,
  CONSTRAINT "pk_prices" PRIMARY KEY ("id")
);
INSERT INTO prices VALUES(1,1,100);
INSERT INTO prices VALUES(2,50,200);
INSERT INTO prices VALUES(3,3,300);
INSERT INTO prices VALUES(4,4,400);
INSERT INTO prices VALUES(5,5,NULL);
INSERT INTO prices VALUES(6,6,NULL);
CREATE TABLE IF NOT EXISTS "users" (
  "id" INT NOT NULL,
  CONSTRAINT "pk_users" PRIMARY KEY ("id")
);
INSERT INTO users VALUES(1);
INSERT INTO users VALUES(2);
INSERT INTO users VALUES(3);
INSERT INTO users VALUES(4);
INSERT INTO users VALUES(5);
INSERT INTO users VALUES(6);
CREATE TABLE IF NOT EXISTS "orders" (
  "id" INT NOT NULL,
  "buyer" INT NOT NULL,
  CONSTRAINT "pk_orders" PRIMARY KEY ("id"),
  CONSTRAINT "fk_orders_buyer_users_id" FOREIGN KEY ("buyer") REFERENCES "users" ("id")
);
INSERT INTO orders VALUES(1,6);
INSERT INTO orders VALUES(2,2);
INSERT INTO orders VALUES(3,3);
INSERT INTO orders VALUES(4,4);
INSERT INTO orders VALUES(5,5);
INSERT INTO orders VALUES(6,6);
CREATE TABLE IF NOT EXISTS "tags" (
  "id" INT NOT NULL,
  "label" TEXT,
  CONSTRAINT "pk_tags" PRIMARY KEY ("id")
);
INSERT INTO tags VALUES(1,NULL);
CREATE TABLE IF NOT EXISTS "fluens_partitions" (
  "namespace" VARCHAR(200) NOT NULL,
  "partition_id" VARCHAR(200) NOT NULL,
  "epoch" BIGINT NOT NULL DEFAULT 0,
  "frontier" TEXT,
  "owner_name" TEXT,
  "lease_until" BIGINT NOT NULL DEFAULT 0,
  "commits" BIGINT NOT NULL DEFAULT 0,
  "commits_at_claim" BIGINT NOT NULL DEFAULT 0,
  "finished" BOOLEAN NOT NULL DEFAULT 0,
  "format" SMALLINT NOT NULL DEFAULT 1,
  CONSTRAINT "pk_fluens_partitions" PRIMARY KEY ("namespace", "partition_id")
);
INSERT INTO fluens_partitions VALUES('fluens:shop:cents','0',1,'{"upTo":["6"],"rows":4,"changed":4,"after":["4"]}',NULL,1798904749099,2,0,0,1);
INSERT INTO fluens_partitions VALUES('fluens:shop:cents','queue',0,'{"upTo":[],"rows":0,"changed":0,"prepared":false}',NULL,0,0,0,0,1);
INSERT INTO fluens_partitions VALUES('feed','a',1,'7',NULL,1798904749151,1,0,0,1);
CREATE TABLE IF NOT EXISTS "fluens_quarantine" (
  "namespace" VARCHAR(200) NOT NULL,
  "id" VARCHAR(36) NOT NULL,
  "partition_id" VARCHAR(200) NOT NULL,
  "item" TEXT NOT NULL,
  "payload" TEXT,
  "error" TEXT NOT NULL,
  "released" BOOLEAN NOT NULL DEFAULT 0,
  "quarantined_at" DATETIMEOFFSET TEXT NOT NULL,
  "format" SMALLINT NOT NULL DEFAULT 1,
  CONSTRAINT "pk_fluens_quarantine" PRIMARY KEY ("namespace", "id")
);
INSERT INTO fluens_quarantine VALUES('feed','01a2d714-1c59-7579-bf6a-56ce05449cec','a','6','cmF3','unreadable',0,'2027-01-02T15:45:49.146Z',1);
CREATE TABLE IF NOT EXISTS "fluens_background" (
  "history" VARCHAR(40) NOT NULL,
  "name" VARCHAR(150) NOT NULL,
  "version" BIGINT NOT NULL,
  "ordinal" BIGINT NOT NULL,
  "kind" VARCHAR(20) NOT NULL,
  "table_schema" TEXT,
  "table_name" TEXT NOT NULL,
  "key_columns" TEXT NOT NULL,
  "details" TEXT NOT NULL,
  "state" VARCHAR(20) NOT NULL,
  "batch_size" INT,
  "interval_ms" INT NOT NULL,
  "rows_total" BIGINT,
  "error" TEXT,
  "enqueued_at" DATETIMEOFFSET TEXT NOT NULL,
  "finished_at" DATETIMEOFFSET TEXT,
  "format" SMALLINT NOT NULL DEFAULT 1,
  CONSTRAINT "pk_fluens_background" PRIMARY KEY ("history", "name")
);
INSERT INTO fluens_background VALUES('shop','cents',2,1,'backfill',NULL,'prices','["id"]','{"tracked":true,"blocking":false,"breaking":false}','running',4,0,6,NULL,'2027-01-02T15:45:48.997Z',NULL,1);
INSERT INTO fluens_background VALUES('shop','bigint-users-id/1-orders',2,2,'rebuild',NULL,'orders','[]','{"reshape":[{"kind":"alterColumn","table":{"name":"orders"},"column":"buyer","change":{"type":{"kind":"int64"}}}],"partOf":"bigint-users-id","tracked":true,"deferred":true,"blocking":true,"breaking":false}','ready',4,0,NULL,NULL,'2027-01-02T15:45:49.043Z',NULL,1);
INSERT INTO fluens_background VALUES('shop','bigint-users-id',2,3,'rebuild',NULL,'users','[]','{"reshape":[{"kind":"alterColumn","table":{"name":"users"},"column":"id","change":{"type":{"kind":"int64"}}}],"tracked":true,"deferred":true,"blocking":true,"breaking":false}','ready',4,0,NULL,NULL,'2027-01-02T15:45:49.052Z',NULL,1);
CREATE TABLE IF NOT EXISTS "fluens_batches" (
  "namespace" VARCHAR(200) NOT NULL,
  "partition_id" VARCHAR(20) NOT NULL,
  "batch_number" BIGINT NOT NULL,
  "after_key" TEXT,
  "last_key" TEXT NOT NULL,
  "row_count" INT NOT NULL,
  "attempts" INT NOT NULL,
  "duration_ms" INT NOT NULL,
  "error" TEXT,
  "finished_ms" BIGINT NOT NULL,
  "format" SMALLINT NOT NULL DEFAULT 1,
  CONSTRAINT "pk_fluens_batches" PRIMARY KEY ("namespace", "partition_id", "batch_number")
);
INSERT INTO fluens_batches VALUES('fluens:shop:cents','0',1,NULL,'["4"]',4,1,0,NULL,1798904749098,1);
CREATE TABLE IF NOT EXISTS "fluens_f2506d90dc36_queue" (key_0 INTEGER COLLATE "BINARY", PRIMARY KEY (key_0)) WITHOUT ROWID;
INSERT INTO fluens_f2506d90dc36_queue VALUES(2);
CREATE TABLE IF NOT EXISTS "fluens_f2506d90dc36_muted" (muted);
CREATE TRIGGER "fluens_f2506d90dc36_before_insert" BEFORE INSERT ON "prices"
  WHEN NOT EXISTS (SELECT 1 FROM "fluens_f2506d90dc36_muted")
  BEGIN INSERT INTO "fluens_f2506d90dc36_queue" SELECT "id" FROM "prices"
    WHERE rowid = NEW.rowid AND "id" IS NOT NULL ON CONFLICT DO NOTHING;
  INSERT INTO "fluens_f2506d90dc36_queue" SELECT "id" FROM "prices"
    WHERE "id" = NEW."id" COLLATE "BINARY" AND "id" IS NOT NULL ON CONFLICT DO NOTHING; END;
CREATE TRIGGER "fluens_f2506d90dc36_after_insert" AFTER INSERT ON "prices"
  WHEN NOT EXISTS (SELECT 1 FROM "fluens_f2506d90dc36_muted")
  BEGIN INSERT INTO "fluens_f2506d90dc36_queue" SELECT NEW."id" 
    WHERE 1 = 1 AND NEW."id" IS NOT NULL ON CONFLICT DO NOTHING; END;
CREATE TRIGGER "fluens_f2506d90dc36_before_update" BEFORE UPDATE ON "prices"
  WHEN NOT EXISTS (SELECT 1 FROM "fluens_f2506d90dc36_muted")
  BEGIN INSERT INTO "fluens_f2506d90dc36_queue" SELECT OLD."id" 
    WHERE 1 = 1 AND OLD."id" IS NOT NULL ON CONFLICT DO NOTHING;
  INSERT INTO "fluens_f2506d90dc36_queue" SELECT "id" FROM "prices"
    WHERE rowid = NEW.rowid AND "id" IS NOT NULL ON CONFLICT DO NOTHING;
  INSERT INTO "fluens_f2506d90dc36_queue" SELECT "id" FROM "prices"
    WHERE "id" = NEW."id" COLLATE "BINARY" AND "id" IS NOT NULL ON CONFLICT DO NOTHING; END;
CREATE TRIGGER "fluens_f2506d90dc36_after_update" AFTER UPDATE ON "prices"
  WHEN NOT EXISTS (SELECT 1 FROM "fluens_f2506d90dc36_muted")
  BEGIN INSERT INTO "fluens_f2506d90dc36_queue" SELECT NEW."id" 
    WHERE 1 = 1 AND NEW."id" IS NOT NULL ON CONFLICT DO NOTHING; END;
CREATE TRIGGER "fluens_f2506d90dc36_before_delete" BEFORE DELETE ON "prices"
  WHEN NOT EXISTS (SELECT 1 FROM "fluens_f2506d90dc36_muted")
  BEGIN INSERT INTO "fluens_f2506d90dc36_queue" SELECT OLD."id" 
    WHERE 1 = 1 AND OLD."id" IS NOT NULL ON CONFLICT DO NOTHING; END;
COMMIT;
