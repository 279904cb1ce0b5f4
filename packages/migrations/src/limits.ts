/** The most that an integer column, a timer or a server's timeout setting holds. */
export const MAX_INT32 = 2 ** 31 - 1;

/** A wait as timers and servers take it: whole, and not so long that it overflows. */
export function wholeMs(ms: number): number {
  return Math.min(Math.ceil(ms), MAX_INT32);
}
