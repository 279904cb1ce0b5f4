import { FluensError } from "./errors";

/** Every key of `Options`, so that a new one cannot be forgotten here. */
export type Keys<Options> = Record<keyof Options, true>;

export function refuseOption(message: string): never {
  throw new FluensError("invalid-options", message);
}

export function checkAmount(option: string, value: unknown, least: number): void {
  if (value === undefined || (typeof value === "number" && value >= least)) return;
  refuseOption(`"${option}" must be a number of at least ${least}, not ${JSON.stringify(value)}.`);
}

export function checkKeys(caller: string, options: unknown, known: object): void {
  const names = Object.keys(known).join(", ");
  if (typeof options !== "object" || options === null)
    refuseOption(`${caller}() takes an object. Its options are: ${names}.`);
  const unknown = Object.keys(options).find((key) => !Object.hasOwn(known, key));
  if (unknown !== undefined) refuseOption(`"${unknown}" is not an option of ${caller}(). They are: ${names}.`);
}

export function checkWhole(option: string, value: unknown, least: number, most: number): number {
  if (Number.isInteger(value) && Number(value) >= least && Number(value) <= most) return Number(value);
  return refuseOption(`"${option}" must be a whole number from ${least} to ${most}, not ${String(value)}.`);
}
