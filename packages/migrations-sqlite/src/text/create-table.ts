import type { Constraint } from "@fluens/migrations/provider";
import { identifier } from "../quoting";
import { isGroup, terms, textOf, unquote, word, type Token } from "./tokens";

// A CREATE TABLE statement, taken apart just far enough to be edited. What is not edited keeps its text and comments.

/** What Fluens knows and SQLite has no place for. It is kept in a comment, so it goes wherever the table goes. */
interface Notes {
  description?: string | undefined;
  /** The type that was asked for, where SQLite needs another to be declared. */
  type?: string | undefined;
  /** The column is the primary key only because an identity has to be. */
  keyless?: true | undefined;
}

export interface Clause {
  readonly kind: Constraint["kind"] | "notNull" | "null" | "default" | "collate" | "generated" | "other";
  readonly lead: string;
  name?: string | undefined;
  /** What follows the constraint's name. */
  sql: string;
}

export interface ColumnText {
  readonly lead: string;
  readonly name: string;
  readonly notes: Notes;
  /** The comments between the name and the type. */
  readonly gap: string;
  type: string;
  clauses: Clause[];
}

export interface TableText {
  readonly notes: Notes;
  /** The comments between the name and the parenthesis. */
  readonly gap: string;
  readonly columns: ColumnText[];
  constraints: Clause[];
  /** The space and comments before the closing parenthesis. */
  readonly trail: string;
  /** WITHOUT ROWID and STRICT. */
  readonly options: string;
}

export const NEW_LINE = "\n  ";
const NOTES = / ?\/\* fluens (\{.*?\}) \*\//;
const TABLE_CONSTRAINT = /^(CONSTRAINT|PRIMARY|UNIQUE|CHECK|FOREIGN)$/;
const KINDS = new Map<string, Clause["kind"]>([
  ["PRIMARY", "primaryKey"],
  ["UNIQUE", "unique"],
  ["CHECK", "check"],
  ["FOREIGN", "foreignKey"],
  ["REFERENCES", "foreignKey"],
  ["NOT", "notNull"],
  ["NULL", "null"],
  ["DEFAULT", "default"],
  ["COLLATE", "collate"],
  ["GENERATED", "generated"],
  ["AS", "generated"],
]);

function readNotes(lead: string): { notes: Notes; gap: string } {
  return { notes: JSON.parse(NOTES.exec(lead)?.[1] ?? "{}") as Notes, gap: lead.replace(NOTES, "") };
}

function notesSql(notes: Notes): string {
  const json = JSON.stringify(notes).replaceAll("*", "\\u002a").replaceAll("\u2028", "\\u2028");
  return json === "{}" ? "" : ` /* fluens ${json.replaceAll("\u2029", "\\u2029")} */`;
}

function startsColumnClause(tokens: readonly Token[], position: number): boolean {
  const [before, own, after] = [word(tokens[position - 1]), word(tokens[position]), word(tokens[position + 1])];
  if (own === "NOT") return after === "NULL";
  if (own === "GENERATED") return after === "ALWAYS";
  if (own === "AS") return before !== "ALWAYS";
  if (own === "NULL" || own === "DEFAULT") return !["NOT", "SET", "DEFAULT"].includes(before);
  return own === "CONSTRAINT" || KINDS.has(own);
}

function toClause(tokens: readonly Token[]): Clause {
  const named = word(tokens[0]) === "CONSTRAINT";
  const body = named ? tokens.slice(2) : tokens;
  const comments = named
    ? `${tokens[1]?.lead.trim() ? tokens[1].lead : ""}${body[0]?.lead.trim() ? body[0].lead : ""}`
    : "";
  return {
    kind: KINDS.get(word(body[0])) ?? "other",
    lead: (tokens[0]?.lead ?? "") + comments,
    name: named ? unquote(tokens[1]?.text ?? "") : undefined,
    sql: textOf(body),
  };
}

/** The tokens before the first clause, and the clauses. */
function splitClauses(tokens: readonly Token[], starts: (position: number) => boolean): [Token[], Clause[]] {
  const parts: Token[][] = [[]];
  tokens.forEach((token, position) => {
    const current = parts.at(-1) ?? [];
    const awaitsBody = word(current[0]) === "CONSTRAINT" && current.length <= 2;
    if (starts(position) && !awaitsBody) parts.push([token]);
    else current.push(token);
  });
  return [parts[0] ?? [], parts.slice(1).map(toClause)];
}

function toColumn(name: Token, rest: readonly Token[]): ColumnText {
  const { notes, gap } = readNotes(rest[0]?.lead ?? "");
  const tokens = rest.map((token, position) => (position === 0 ? { ...token, lead: " " } : token));
  const [type, clauses] = splitClauses(tokens, (position) => startsColumnClause(tokens, position));
  return { lead: name.lead, name: unquote(name.text), notes, gap, type: textOf(type), clauses };
}

/** The items between the parentheses. A comment before a comma moves behind it. */
function elementsOf(body: string): { elements: Token[][]; trail: string } {
  const tokens = terms(body.slice(1));
  const elements: Token[][] = [[]];
  let carried = "";
  for (const token of tokens.slice(0, -1)) {
    if (token.text === ",") elements.push([]);
    else elements.at(-1)?.push({ ...token, lead: carried + token.lead });
    carried = token.text === "," && token.lead.trim() !== "" ? token.lead : "";
  }
  return { elements, trail: tokens.at(-1)?.lead ?? "" };
}

/** Reads a statement that SQLite has accepted. */
export function parseTable(sql: string): TableText {
  const tokens = terms(sql);
  const position = tokens.findIndex(isGroup);
  const { lead = "", text = "()" } = tokens[position] ?? {};
  const { elements, trail } = elementsOf(text);
  const options = textOf(tokens.slice(position + 1));
  const table: TableText = { ...readNotes(lead), columns: [], constraints: [], trail, options };
  for (const element of elements) {
    const starts = (at: number): boolean => TABLE_CONSTRAINT.test(word(element[at]));
    if (starts(0)) table.constraints.push(...splitClauses(element, starts)[1]);
    else if (element[0]) table.columns.push(toColumn(element[0], element.slice(1)));
  }
  return table;
}

function clauseSql({ lead, name, sql }: Clause): string {
  return `${lead || " "}${name === undefined ? "" : `CONSTRAINT ${identifier(name)} `}${sql}`;
}

export function columnSql({ name, notes, gap, type, clauses }: ColumnText): string {
  const comments = notesSql(notes) + (gap.trim() === "" ? "" : gap);
  return `${identifier(name)}${comments}${type && ` ${type}`}${clauses.map(clauseSql).join("")}`;
}

export function tableSql(name: string, { notes, gap, columns, constraints, trail, options }: TableText): string {
  const elements = [...columns.map((column) => column.lead + columnSql(column)), ...constraints.map(clauseSql)];
  return `CREATE TABLE ${identifier(name)}${notesSql(notes)}${gap}(${elements.join(",")}${trail})${options && ` ${options}`}`;
}
