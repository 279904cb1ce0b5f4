/** What Fluens uses of a `PGlite`, so that these types compile where that package is not installed. */
export interface PGliteDatabase {
  readonly waitReady: Promise<void>;
  execProtocolRaw(message: Uint8Array): Promise<Uint8Array>;
  _runExclusiveTransaction<Result>(work: () => Promise<Result>): Promise<Result>;
}
