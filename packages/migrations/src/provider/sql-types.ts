/** An SQL type taken apart: `numeric(19,5)` is `numeric` with size 19 and scale 5. */
export interface SizedType {
  readonly base: string;
  /** `Infinity` where the type states no limit. */
  readonly size: number;
  readonly scale: number;
}

const MODIFIERS = /\s*\(\s*(\d+|max)\s*(?:,\s*(-?\d+)\s*)?\)/i;

/** `families` restates a base as a size of another, such as `smallint` as an `integer` of size 2. */
export function sizedType(type: string, families?: ReadonlyMap<string, Partial<SizedType>>): SizedType {
  const [, size = "max", scale = "0"] = MODIFIERS.exec(type) ?? [];
  const base = type.replace(MODIFIERS, "").trim().toLowerCase();
  return {
    base,
    size: size.toLowerCase() === "max" ? Infinity : Number(size),
    scale: Number(scale),
    ...families?.get(base),
  };
}

/** Whether `to` is the same type with at least the same size, and the same scale. */
export function isLongerForm(from: SizedType, to: SizedType): boolean {
  return from.base === to.base && from.size <= to.size && (from.scale === to.scale || to.size === Infinity);
}
