import type { Constraint } from "../operations/definitions";
import type { ObjectName } from "../operations/values";
import type { SqlPair } from "../provider/provider";

export interface TablePart {
  readonly kind: "column" | "index" | Constraint["kind"];
  readonly name: string;
  /** The names that it uses. */
  readonly uses: () => readonly string[];
}

/** One way in which the database may differ from the history. */
export interface Difference {
  readonly kind: "missing" | "changed" | "extra";
  /** A sentence on one line. */
  readonly message: string;
  readonly object: ObjectName;
  /** The object's `Origin.since`; 0 for one that the history did not make. */
  readonly since: number;
  readonly part?: TablePart | undefined;
  /** For one that has changed: the noun of the property that differs. */
  readonly property?: string | undefined;
  /** The other objects that it rests on, and goes with. */
  readonly restsOn?: readonly string[] | undefined;
  /** It is no difference if these two mean the same. */
  readonly unless?: SqlPair | undefined;
  /** Why it may be none all the same. */
  readonly excuse?: string | undefined;
}

/** A property as a noun, what the database has, what the migrations say, and what else is known of that difference. */
export type Property = readonly [
  noun: string,
  actual: string | undefined,
  expected: string | undefined,
  more?: Pick<Difference, "unless" | "excuse">,
];

/** Something that either side has. */
export interface Subject extends Pick<Difference, "object" | "since" | "part" | "restsOn"> {
  /** Such as "Column orders.total". */
  readonly title: string;
}

const LONGEST_TEXT = 160;

function shown(text: string | undefined): string {
  const line = text?.replaceAll(/\s+/g, " ").trim() || "none";
  return line.length > LONGEST_TEXT ? `${line.slice(0, LONGEST_TEXT)}…` : line;
}

export function missing({ title, ...subject }: Subject): Difference {
  return { ...subject, kind: "missing", message: `${title} is missing.` };
}

export function extra({ title, ...subject }: Subject): Difference {
  return { ...subject, kind: "extra", message: `${title} is not in the migrations.` };
}

export function changed(
  { title, object, since, part, restsOn }: Subject,
  properties: readonly Property[],
): Difference[] {
  return properties
    .filter(([, actual, expected]) => actual !== expected)
    .map(([noun, actual, expected, more]) => ({
      object,
      since,
      part,
      restsOn,
      unless: more?.unless,
      excuse: more?.excuse,
      kind: "changed",
      property: noun,
      message: `${title} differs in its ${noun}: the database has ${shown(actual)}; the migrations say ${shown(expected)}.`,
    }));
}
