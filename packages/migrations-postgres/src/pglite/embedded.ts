import { connectionFailed, FluensError } from "@fluens/migrations/provider";
import { Client } from "pg";
import type { Lease } from "../connection/connection";
import type { PGliteDatabase } from "./database";
import { lockDirectory } from "./directory-lock";
import { PGliteSocket } from "./socket";

/** An open database, whose one connection is lent to one user at a time. */
export interface Embedded {
  lease(): Promise<Lease>;
  close(): Promise<void>;
}

type Close = () => Promise<void>;

/** The extensions that schemas commonly create. For any other, an app passes a PGlite of its own. */
const EXTENSIONS = ["citext", "pg_trgm", "btree_gin", "btree_gist", "hstore", "ltree", "unaccent", "uuid_ossp"];

function loadPackage(): typeof import("@electric-sql/pglite") {
  try {
    return require("@electric-sql/pglite") as typeof import("@electric-sql/pglite");
  } catch (cause) {
    if ((cause as { code?: unknown }).code !== "MODULE_NOT_FOUND") throw cause;
    throw new FluensError("invalid-options", "PGlite is not installed. Run: npm install @electric-sql/pglite", {
      cause,
    });
  }
}

async function start(dataDir: string | undefined): Promise<[PGliteDatabase, Close]> {
  const { PGlite } = loadPackage();
  const extensions = Object.assign({}, ...EXTENSIONS.map((name) => require(`@electric-sql/pglite/contrib/${name}`)));
  const directory = dataDir === undefined || dataDir.startsWith("memory://") ? undefined : lockDirectory(dataDir);
  try {
    const database = await PGlite.create({ dataDir: directory?.path, extensions });
    return [database, () => database.close().finally(() => directory?.unlock())];
  } catch (error) {
    directory?.unlock();
    throw error;
  }
}

/** Takes the turn from PGlite's own queue, so that an app's direct queries stay out of a migration's transaction too. */
function leaseOf(database: PGliteDatabase, client: Client): Promise<Lease> {
  return new Promise((lend) => {
    void database._runExclusiveTransaction(
      () => new Promise<void>((giveBack) => lend({ client, end: async () => giveBack() })),
    );
  });
}

export async function openEmbedded(target: string | PGliteDatabase | undefined): Promise<Embedded> {
  try {
    const [database, closeDatabase] = typeof target === "object" ? [target] : await start(target);
    await database.waitReady;
    const client = new Client({ stream: () => new PGliteSocket(database), ssl: false, user: "postgres" });
    // The query that was running reports the error.
    await client.on("error", () => {}).connect();
    return {
      lease: () => leaseOf(database, client),
      async close(): Promise<void> {
        await database._runExclusiveTransaction(() => client.end());
        await closeDatabase?.();
      },
    };
  } catch (error) {
    if (error instanceof FluensError) throw error;
    throw connectionFailed(
      "PGlite",
      error,
      "Check that its data directory is writable and was made by this version of PGlite.",
    );
  }
}
