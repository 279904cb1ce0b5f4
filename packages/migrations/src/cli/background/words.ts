import type { BackgroundStatus } from "../../background/types";

export function amount(value: number): string {
  return value.toLocaleString("en-US");
}

export function counted(value: number, one: string, many: string = `${one}s`): string {
  return `${amount(value)} ${value === 1 ? one : many}`;
}

function duration(seconds: number): string {
  if (seconds < 120) return `${seconds} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  return seconds < 172_800 ? `${(seconds / 3600).toFixed(1)} h` : `${(seconds / 86_400).toFixed(1)} days`;
}

export function keyText(key: readonly string[]): string {
  return `(${key.join(", ")})`;
}

/** "12%, 120 of about 1,000 rows, 40 rows/s, 22 s left". */
export function progressText(status: BackgroundStatus): string {
  const { state, progress, rowsDone, rowsTotal, rowsPerSecond, secondsLeft, quarantinedRows } = status;
  const isEstimate = rowsTotal !== undefined && state !== "finished";
  const parts = [
    `${Math.floor(progress * 100)}%`,
    isEstimate ? `${amount(rowsDone)} of about ${counted(rowsTotal, "row")}` : counted(rowsDone, "row"),
  ];
  if (rowsPerSecond > 0) parts.push(`${amount(rowsPerSecond)} rows/s`);
  if (secondsLeft !== undefined && progress < 1) parts.push(`${duration(secondsLeft)} left`);
  if (status.queuedKeys > 0) parts.push(`${counted(status.queuedKeys, "key")} queued`);
  if (quarantinedRows > 0) parts.push(`${amount(quarantinedRows)} in quarantine`);
  return parts.join(", ");
}
