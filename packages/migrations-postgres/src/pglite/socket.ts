import { Duplex } from "node:stream";
import type { PGliteDatabase } from "./database";

/** AuthenticationOk, then ReadyForQuery with no transaction open. */
const GREETING = Buffer.from("R\0\0\0\x08\0\0\0\0Z\0\0\0\x05I", "latin1");

type Callback = (error?: Error | null) => void;

/** Stands in for the socket of a pg.Client, so that PGlite has the same driver, errors and Knex as a server. */
export class PGliteSocket extends Duplex {
  readonly #database: Pick<PGliteDatabase, "execProtocolRaw">;
  #greeted = false;

  constructor(database: PGliteDatabase) {
    super();
    this.#database = database;
  }

  connect(): void {
    process.nextTick(() => this.emit("connect"));
  }

  setNoDelay(): void {}

  override _read(): void {}

  /** The messages of one query arrive together, and PGlite must get them together to recover from an error. */
  override _writev(chunks: { chunk: Buffer }[], done: Callback): void {
    // PGlite's session is already open, so it is not sent the start-up message.
    const answer = this.#greeted
      ? this.#database.execProtocolRaw(Buffer.concat(chunks.map(({ chunk }) => chunk)))
      : Promise.resolve(GREETING);
    this.#greeted = true;
    answer.then((bytes) => {
      this.push(bytes);
      done();
    }, done);
  }

  override _final(done: Callback): void {
    this.push(null);
    done();
  }
}
