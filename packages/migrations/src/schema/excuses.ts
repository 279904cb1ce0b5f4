import type { Difference } from "./difference";
import { mentions, type Doubt, type Doubts } from "./doubts";

function reaches(doubt: Doubt, { kind, part }: Difference): boolean {
  if (doubt.reach === "replaces") return true;
  if (doubt.reach === "adds" && kind !== "extra") return false;
  if (part === undefined) return kind === "extra";
  if (mentions(doubt, part.name)) return true;
  // The server names what the SQL leaves unnamed, and a dropped or renamed column takes its keys along.
  if (kind === "extra") return part.uses().length > 0 && part.uses().every((name) => mentions(doubt, name));
  const moves = ["drop", "rename", "type", "dropcolumn", "renamecolumn"].some((word) => doubt.words.has(word));
  return moves && part.uses().some((name) => mentions(doubt, name));
}

/** Finds what, of all that the fold could not follow, may account for a difference. */
export function doubtFinder(doubts: Doubts): (difference: Difference) => Doubt | undefined {
  const opaque = doubts.all.findLastIndex((doubt) => doubt.opaque);
  return (difference) => {
    const { kind, object, since, part, restsOn = [] } = difference;
    const about = (name: string): Doubt[] => doubts.about(name, since);
    // Where there are no schemas, SQL names a table or an index with a prefix.
    const aboutOwn = (name: string): Doubt[] =>
      [name, ...(object.schema ? [`${object.schema}_${name}`] : [])].flatMap(about);
    const alters = ({ reach }: Doubt): boolean => reach !== "adds";
    const carriesAlong = ({ words }: Doubt): boolean => words.has("cascade") || words.has("rename");
    const movesSchema = ({ reach, words }: Doubt): boolean => reach === "replaces" && words.has("schema");
    return (
      aboutOwn(object.name).find((doubt) => reaches(doubt, difference)) ??
      // An index is dropped and renamed without naming its table.
      (part?.kind === "index"
        ? aboutOwn(part.name).find((doubt) => alters(doubt) && doubt.words.has("index"))
        : undefined) ??
      restsOn.flatMap(about).find((doubt) => alters(doubt) && carriesAlong(doubt)) ??
      (part || !object.schema ? undefined : about(object.schema).find(movesSchema)) ??
      (kind === "extra" && opaque >= since ? doubts.all[opaque] : undefined)
    );
  };
}
