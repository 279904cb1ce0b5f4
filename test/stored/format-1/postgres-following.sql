SELECT pg_catalog.set_config('search_path', '', false);

CREATE FUNCTION public.fluens_474e61d77819_capture() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    AS $$BEGIN IF false OR NEW."id" IS NULL OR NOT OLD."id" OPERATOR(pg_catalog.=) NEW."id" OR NOT pg_catalog.current_setting('transaction_isolation') OPERATOR(pg_catalog.=) 'read committed' THEN
      IF false THEN RETURN OLD; END IF;
      IF (NEW."id" IS NULL OR NOT OLD."id" OPERATOR(pg_catalog.=) NEW."id") AND NOT TG_OP OPERATOR(pg_catalog.=) 'INSERT' THEN INSERT INTO "public"."fluens_474e61d77819_queue" VALUES (OLD."id", CASE WHEN pg_catalog.current_setting('transaction_isolation') OPERATOR(pg_catalog.=) 'read committed' THEN 0 ELSE pg_catalog.txid_current() END)
      ON CONFLICT ON CONSTRAINT fluens_474e61d77819_keys DO UPDATE SET fluens_writer = 0 WHERE false; END IF;
      IF NOT TG_OP OPERATOR(pg_catalog.=) 'DELETE' THEN INSERT INTO "public"."fluens_474e61d77819_queue" VALUES (NEW."id", CASE WHEN pg_catalog.current_setting('transaction_isolation') OPERATOR(pg_catalog.=) 'read committed' THEN 0 ELSE pg_catalog.txid_current() END)
      ON CONFLICT ON CONSTRAINT fluens_474e61d77819_keys DO UPDATE SET fluens_writer = 0 WHERE false; END IF;
    ELSE
      INSERT INTO "public"."fluens_474e61d77819_queue" VALUES (NEW."id", 0)
      ON CONFLICT ON CONSTRAINT fluens_474e61d77819_keys DO UPDATE SET fluens_writer = 0 WHERE false;
    END IF; RETURN OLD; END$$;

CREATE FUNCTION public.fluens_474e61d77819_refuse(text) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $_$BEGIN RAISE EXCEPTION USING MESSAGE = $1,
    HINT = 'Correct the row, or say how to convert it with .using(sql`…`).'; END$_$;

CREATE FUNCTION public.fluens_474e61d77819_truncate() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    AS $$BEGIN TRUNCATE "public"."fluens_474e61d77819_shadow"; RETURN OLD; END$$;

CREATE FUNCTION public.fluens_cce9b10c274a_capture() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    AS $$BEGIN IF false OR NEW."id" IS NULL OR NOT OLD."id" OPERATOR(pg_catalog.=) NEW."id" OR NOT pg_catalog.current_setting('transaction_isolation') OPERATOR(pg_catalog.=) 'read committed' THEN
      IF false THEN RETURN OLD; END IF;
      IF (NEW."id" IS NULL OR NOT OLD."id" OPERATOR(pg_catalog.=) NEW."id") AND NOT TG_OP OPERATOR(pg_catalog.=) 'INSERT' THEN INSERT INTO "public"."fluens_cce9b10c274a_queue" VALUES (OLD."id", CASE WHEN pg_catalog.current_setting('transaction_isolation') OPERATOR(pg_catalog.=) 'read committed' THEN 0 ELSE pg_catalog.txid_current() END)
      ON CONFLICT ON CONSTRAINT fluens_cce9b10c274a_keys DO UPDATE SET fluens_writer = 0 WHERE false; END IF;
      IF NOT TG_OP OPERATOR(pg_catalog.=) 'DELETE' THEN INSERT INTO "public"."fluens_cce9b10c274a_queue" VALUES (NEW."id", CASE WHEN pg_catalog.current_setting('transaction_isolation') OPERATOR(pg_catalog.=) 'read committed' THEN 0 ELSE pg_catalog.txid_current() END)
      ON CONFLICT ON CONSTRAINT fluens_cce9b10c274a_keys DO UPDATE SET fluens_writer = 0 WHERE false; END IF;
    ELSE
      INSERT INTO "public"."fluens_cce9b10c274a_queue" VALUES (NEW."id", 0)
      ON CONFLICT ON CONSTRAINT fluens_cce9b10c274a_keys DO UPDATE SET fluens_writer = 0 WHERE false;
    END IF; RETURN OLD; END$$;

CREATE FUNCTION public.fluens_cce9b10c274a_refuse(text) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $_$BEGIN RAISE EXCEPTION USING MESSAGE = $1,
    HINT = 'Correct the row, or say how to convert it with .using(sql`…`).'; END$_$;

CREATE FUNCTION public.fluens_cce9b10c274a_truncate() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    AS $$BEGIN TRUNCATE "public"."fluens_cce9b10c274a_shadow"; RETURN OLD; END$$;

CREATE FUNCTION public.fluens_f2506d90dc36_capture() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    AS $$BEGIN IF pg_catalog.current_setting('fluens.muted_f2506d90dc36', true) OPERATOR(pg_catalog.=) 'on' OR NEW."id" IS NULL OR NOT OLD."id" OPERATOR(pg_catalog.=) NEW."id" OR NOT pg_catalog.current_setting('transaction_isolation') OPERATOR(pg_catalog.=) 'read committed' THEN
      IF pg_catalog.current_setting('fluens.muted_f2506d90dc36', true) OPERATOR(pg_catalog.=) 'on' THEN RETURN OLD; END IF;
      IF (NEW."id" IS NULL OR NOT OLD."id" OPERATOR(pg_catalog.=) NEW."id") AND NOT TG_OP OPERATOR(pg_catalog.=) 'INSERT' THEN INSERT INTO "public"."fluens_f2506d90dc36_queue" VALUES (OLD."id", CASE WHEN pg_catalog.current_setting('transaction_isolation') OPERATOR(pg_catalog.=) 'read committed' THEN 0 ELSE pg_catalog.txid_current() END)
      ON CONFLICT ON CONSTRAINT fluens_f2506d90dc36_keys DO UPDATE SET fluens_writer = 0 WHERE false; END IF;
      IF NOT TG_OP OPERATOR(pg_catalog.=) 'DELETE' THEN INSERT INTO "public"."fluens_f2506d90dc36_queue" VALUES (NEW."id", CASE WHEN pg_catalog.current_setting('transaction_isolation') OPERATOR(pg_catalog.=) 'read committed' THEN 0 ELSE pg_catalog.txid_current() END)
      ON CONFLICT ON CONSTRAINT fluens_f2506d90dc36_keys DO UPDATE SET fluens_writer = 0 WHERE false; END IF;
    ELSE
      INSERT INTO "public"."fluens_f2506d90dc36_queue" VALUES (NEW."id", 0)
      ON CONFLICT ON CONSTRAINT fluens_f2506d90dc36_keys DO UPDATE SET fluens_writer = 0 WHERE false;
    END IF; RETURN OLD; END$$;

CREATE TABLE public.fluens_474e61d77819_plan (
    plan text NOT NULL
);

CREATE TABLE public.fluens_474e61d77819_queue (
    id integer NOT NULL,
    fluens_writer bigint NOT NULL
)
WITH (vacuum_truncate='false');

CREATE TABLE public.fluens_474e61d77819_shadow (
    id bigint NOT NULL
);

CREATE TABLE public.fluens_background (
    history character varying(40) NOT NULL,
    name character varying(150) NOT NULL,
    version bigint NOT NULL,
    ordinal bigint NOT NULL,
    kind character varying(20) NOT NULL,
    table_schema text,
    table_name text NOT NULL,
    key_columns text NOT NULL,
    details text NOT NULL,
    state character varying(20) NOT NULL,
    batch_size integer,
    interval_ms integer NOT NULL,
    rows_total bigint,
    error text,
    enqueued_at timestamp with time zone NOT NULL,
    finished_at timestamp with time zone,
    format smallint DEFAULT 1 NOT NULL
);

CREATE TABLE public.fluens_batches (
    namespace character varying(200) NOT NULL,
    partition_id character varying(20) NOT NULL,
    batch_number bigint NOT NULL,
    after_key text,
    last_key text NOT NULL,
    row_count integer NOT NULL,
    attempts integer NOT NULL,
    duration_ms integer NOT NULL,
    error text,
    finished_ms bigint NOT NULL,
    format smallint DEFAULT 1 NOT NULL
);

CREATE TABLE public.fluens_cce9b10c274a_plan (
    plan text NOT NULL
);

CREATE TABLE public.fluens_cce9b10c274a_queue (
    id integer NOT NULL,
    fluens_writer bigint NOT NULL
)
WITH (vacuum_truncate='false');

CREATE TABLE public.fluens_cce9b10c274a_shadow (
    id integer NOT NULL,
    buyer bigint NOT NULL
);

CREATE TABLE public.fluens_f2506d90dc36_queue (
    id integer NOT NULL,
    fluens_writer bigint NOT NULL
)
WITH (vacuum_truncate='false');

CREATE TABLE public.fluens_migrations_shop (
    version bigint NOT NULL,
    name text NOT NULL,
    checksum character varying(64) NOT NULL,
    file_hash character varying(64),
    breaking boolean NOT NULL,
    baselined boolean,
    applied_at timestamp with time zone,
    progress text,
    format smallint NOT NULL
);

CREATE TABLE public.fluens_partitions (
    namespace character varying(200) NOT NULL,
    partition_id character varying(200) NOT NULL,
    epoch bigint DEFAULT 0 NOT NULL,
    frontier text,
    owner_name text,
    lease_until bigint DEFAULT 0 NOT NULL,
    commits bigint DEFAULT 0 NOT NULL,
    commits_at_claim bigint DEFAULT 0 NOT NULL,
    finished boolean DEFAULT false NOT NULL,
    format smallint DEFAULT 1 NOT NULL
);

CREATE TABLE public.fluens_quarantine (
    namespace character varying(200) NOT NULL,
    id character varying(36) NOT NULL,
    partition_id character varying(200) NOT NULL,
    item text NOT NULL,
    payload text,
    error text NOT NULL,
    released boolean DEFAULT false NOT NULL,
    quarantined_at timestamp with time zone NOT NULL,
    format smallint DEFAULT 1 NOT NULL
);

CREATE TABLE public.orders (
    id integer NOT NULL,
    buyer integer NOT NULL
);

CREATE TABLE public.prices (
    id integer NOT NULL,
    total integer NOT NULL,
    cents integer
);

CREATE TABLE public.tags (
    id integer NOT NULL,
    label text
);

CREATE TABLE public.users (
    id integer NOT NULL
);

INSERT INTO public.fluens_474e61d77819_plan VALUES
	('{"indexes":[{"name":"pk_users","unique":true,"tablespace":"","body":"USING btree (id)","columns":["id"],"key":{"kind":"PRIMARY KEY","timing":""},"exclusion":null}],"sequences":[],"checks":[]}');

INSERT INTO public.fluens_background VALUES
	('shop', 'bigint-users-id', 2, 3, 'rebuild', NULL, 'users', '["id"]', '{"reshape":[{"kind":"alterColumn","table":{"name":"users"},"column":"id","change":{"type":{"kind":"int64"}}}],"tracked":true,"blocking":false,"breaking":true,"fingerprint":"43fc28236c5ad53c421ccfc93a0229dda0a36e21c7abbea39848c59ecd122279"}', 'queued', 4, 0, NULL, NULL, '2027-01-02 15:45:48.151147+00', NULL, 1),
	('shop', 'cents', 2, 1, 'backfill', NULL, 'prices', '["id"]', '{"tracked":true,"blocking":false,"breaking":false}', 'running', 4, 0, 6, NULL, '2027-01-02 15:45:48.151147+00', NULL, 1),
	('shop', 'bigint-users-id/1-orders', 2, 2, 'rebuild', NULL, 'orders', '["id"]', '{"reshape":[{"kind":"alterColumn","table":{"name":"orders"},"column":"buyer","change":{"type":{"kind":"int64"}}}],"partOf":"bigint-users-id","tracked":true,"blocking":false,"breaking":true,"fingerprint":"0705f154b9d8b5a574463605fc4911ab664fc0ec43efac051bbf9b36dd3a063c"}', 'running', 4, 0, 6, NULL, '2027-01-02 15:45:48.151147+00', NULL, 1);

INSERT INTO public.fluens_batches VALUES
	('fluens:shop:cents', '0', 1, NULL, '["4"]', 4, 1, 6, NULL, 1798904748550, 1),
	('fluens:shop:bigint-users-id/1-orders', '0', 1, NULL, '["4"]', 4, 1, 18, NULL, 1798904748617, 1);

INSERT INTO public.fluens_cce9b10c274a_plan VALUES
	('{"indexes":[{"name":"pk_orders","unique":true,"tablespace":"","body":"USING btree (id)","columns":["id"],"key":{"kind":"PRIMARY KEY","timing":""},"exclusion":null}],"sequences":[],"checks":[]}');

INSERT INTO public.fluens_cce9b10c274a_queue VALUES
	(1, 0);

INSERT INTO public.fluens_cce9b10c274a_shadow VALUES
	(1, 1),
	(2, 2),
	(3, 3),
	(4, 4);

INSERT INTO public.fluens_f2506d90dc36_queue VALUES
	(2, 0);

INSERT INTO public.fluens_migrations_shop VALUES
	(1, '1_M', '758868f2369793b701e87d6afb2271ca9eac7e0c89fb5508d063084d2008822b', NULL, false, NULL, '2027-01-02 15:45:48.054964+00', NULL, 1),
	(2, '2_M', '8d4c871689833bd9114c229ada7351e3e6f26ba4d2d8611a40bb669542c291e5', NULL, false, NULL, '2027-01-02 15:45:48.151147+00', NULL, 1),
	(3, '3_M', 'c062f825ffffe6ec342636259dd8e9c2390808251184f3a0d1dc7c4cbdd64e9f', NULL, true, NULL, NULL, '{"direction":"up","steps":[],"current":{"checksum":"c062f825ffffe6ec","phasesDone":1,"undo":[{"transactional":true,"statements":["ALTER TABLE \"tags\" DROP CONSTRAINT IF EXISTS \"ck_fluens_label_not_null\""]}]}}', 1);

INSERT INTO public.fluens_partitions VALUES
	('fluens:shop:cents', 'queue', 0, '{"upTo":[],"rows":0,"changed":0,"prepared":false}', NULL, 0, 0, 0, false, 1),
	('fluens:shop:bigint-users-id/1-orders', 'queue', 0, '{"upTo":[],"rows":0,"changed":0,"prepared":false}', NULL, 0, 0, 0, false, 1),
	('fluens:shop:bigint-users-id', '0', 0, '{"upTo":["6"],"rows":0,"changed":0,"parts":1}', NULL, 0, 0, 0, false, 1),
	('fluens:shop:bigint-users-id', 'queue', 0, '{"upTo":[],"rows":0,"changed":0,"prepared":false}', NULL, 0, 0, 0, false, 1),
	('fluens:shop:cents', '0', 1, '{"upTo":["6"],"rows":4,"changed":4,"after":["4"]}', NULL, 1798904748555, 2, 0, false, 1),
	('fluens:shop:bigint-users-id/1-orders', '0', 1, '{"upTo":["6"],"rows":4,"changed":4,"after":["4"]}', NULL, 1798904748620, 2, 0, false, 1),
	('feed', 'a', 1, '7', NULL, 1798904748858, 1, 0, false, 1);

INSERT INTO public.fluens_quarantine VALUES
	('feed', '01a2d714-1b36-70ad-b430-b05681c84a5d', 'a', '6', 'cmF3', 'unreadable', false, '2027-01-02 15:45:48.631392+00', 1);

INSERT INTO public.orders VALUES
	(2, 2),
	(3, 3),
	(4, 4),
	(5, 5),
	(6, 6),
	(1, 6);

INSERT INTO public.prices VALUES
	(5, 5, NULL),
	(6, 6, NULL),
	(1, 1, 100),
	(3, 3, 300),
	(4, 4, 400),
	(2, 50, 200);

INSERT INTO public.tags VALUES
	(1, NULL);

INSERT INTO public.users VALUES
	(1),
	(2),
	(3),
	(4),
	(5),
	(6);

ALTER TABLE public.tags
    ADD CONSTRAINT ck_fluens_label_not_null CHECK ((label IS NOT NULL)) NOT VALID;

ALTER TABLE ONLY public.fluens_474e61d77819_queue
    ADD CONSTRAINT fluens_474e61d77819_keys PRIMARY KEY (id, fluens_writer);

ALTER TABLE ONLY public.fluens_cce9b10c274a_queue
    ADD CONSTRAINT fluens_cce9b10c274a_keys PRIMARY KEY (id, fluens_writer);

ALTER TABLE ONLY public.fluens_f2506d90dc36_queue
    ADD CONSTRAINT fluens_f2506d90dc36_keys PRIMARY KEY (id, fluens_writer);

ALTER TABLE ONLY public.fluens_background
    ADD CONSTRAINT pk_fluens_background PRIMARY KEY (history, name);

ALTER TABLE ONLY public.fluens_batches
    ADD CONSTRAINT pk_fluens_batches PRIMARY KEY (namespace, partition_id, batch_number);

ALTER TABLE ONLY public.fluens_migrations_shop
    ADD CONSTRAINT pk_fluens_migrations_shop PRIMARY KEY (version);

ALTER TABLE ONLY public.fluens_partitions
    ADD CONSTRAINT pk_fluens_partitions PRIMARY KEY (namespace, partition_id);

ALTER TABLE ONLY public.fluens_quarantine
    ADD CONSTRAINT pk_fluens_quarantine PRIMARY KEY (namespace, id);

ALTER TABLE ONLY public.orders
    ADD CONSTRAINT pk_orders PRIMARY KEY (id);

ALTER TABLE ONLY public.prices
    ADD CONSTRAINT pk_prices PRIMARY KEY (id);

ALTER TABLE ONLY public.tags
    ADD CONSTRAINT pk_tags PRIMARY KEY (id);

ALTER TABLE ONLY public.users
    ADD CONSTRAINT pk_users PRIMARY KEY (id);

CREATE TRIGGER fluens_474e61d77819_capture AFTER INSERT OR DELETE OR UPDATE ON public.users FOR EACH ROW EXECUTE FUNCTION public.fluens_474e61d77819_capture();

ALTER TABLE public.users ENABLE ALWAYS TRIGGER fluens_474e61d77819_capture;

CREATE TRIGGER fluens_474e61d77819_truncate AFTER TRUNCATE ON public.users FOR EACH STATEMENT EXECUTE FUNCTION public.fluens_474e61d77819_truncate();

ALTER TABLE public.users ENABLE ALWAYS TRIGGER fluens_474e61d77819_truncate;

CREATE TRIGGER fluens_cce9b10c274a_capture AFTER INSERT OR DELETE OR UPDATE ON public.orders FOR EACH ROW EXECUTE FUNCTION public.fluens_cce9b10c274a_capture();

ALTER TABLE public.orders ENABLE ALWAYS TRIGGER fluens_cce9b10c274a_capture;

CREATE TRIGGER fluens_cce9b10c274a_truncate AFTER TRUNCATE ON public.orders FOR EACH STATEMENT EXECUTE FUNCTION public.fluens_cce9b10c274a_truncate();

ALTER TABLE public.orders ENABLE ALWAYS TRIGGER fluens_cce9b10c274a_truncate;

CREATE TRIGGER fluens_f2506d90dc36_capture AFTER INSERT OR DELETE OR UPDATE ON public.prices FOR EACH ROW EXECUTE FUNCTION public.fluens_f2506d90dc36_capture();

ALTER TABLE public.prices ENABLE ALWAYS TRIGGER fluens_f2506d90dc36_capture;

ALTER TABLE ONLY public.orders
    ADD CONSTRAINT fk_orders_buyer_users_id FOREIGN KEY (buyer) REFERENCES public.users(id);
