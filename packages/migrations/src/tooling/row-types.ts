import { unsupported } from "../provider/provider-errors";
import type { RowTypes, ValueType } from "../provider/dialect";
import type { ExpectedColumn, ExpectedTable } from "../schema/expected";
import { GENERATED, knownTables, type Generated, type GeneratorOptions } from "./known-tables";
import { oneLine, stringSource } from "./source-text";

const PREAMBLE = `import type { Knex } from "knex";

type OrRaw<Values> = { [Column in keyof Values]: Values[Column] | Knex.Raw };`;

function property(name: string): string {
  return /^[A-Za-z_$][\w$]*$/.test(name) ? name : stringSource(name);
}

function docComment(text: string | undefined, indent: string): string {
  return text ? `${indent}/** ${oneLine(text.replace(/\s+/g, " ")).replaceAll("*/", "*\\/")} */\n` : "";
}

/** A name in PascalCase that is not yet `taken`. */
function typeStem({ table }: ExpectedTable, taken: Set<string>): string {
  const words = `${table.schema ?? ""} ${table.name}`.split(/[_\P{ID_Continue}]+/u);
  const joined = words.map((word) => word.replace(/^[a-z]/, (first) => first.toUpperCase())).join("");
  const wanted = /^\p{ID_Start}/u.test(joined) ? joined : `Table${joined}`;
  let stem = wanted;
  for (let count = 2; taken.has(stem); count++) stem = `${wanted}${count}`;
  taken.add(stem);
  return stem;
}

function valueType({ declared, type }: ExpectedColumn, rowTypes: RowTypes): ValueType | undefined {
  return declared.kind === "enum" ? { read: declared.values.map(stringSource).join(" | ") } : rowTypes.valueType(type);
}

function orNull(type: string, { nullable }: ExpectedColumn): string {
  return nullable && type !== "unknown" ? `${type} | null` : type;
}

function declarations(table: ExpectedTable, stem: string, rowTypes: RowTypes): string {
  const [read, written] = [[] as string[], [] as string[]];
  for (const column of table.columns.values()) {
    const type = valueType(column, rowTypes) ?? { read: "unknown" };
    const name = property(column.name);
    read.push(`${docComment(column.description, "  ")}  ${name}: ${orNull(type.read, column)};\n`);
    if (column.computed || column.identity?.always) continue;
    written.push(
      `  ${name}${column.nullable || column.filled ? "?" : ""}: ${orNull(type.write ?? type.read, column)};\n`,
    );
  }
  return `${docComment(table.description, "")}export interface ${stem}Row {\n${read.join("")}}

export type ${stem}Insert = OrRaw<{\n${written.join("")}}>;

export type ${stem}Update = Partial<${stem}Insert>;`;
}

/** TypeScript that gives knex the rows of every table, as the provider's driver returns and takes them. */
export async function generateTypes(options: GeneratorOptions): Promise<Generated> {
  const { dialect } = options;
  const { tables, rawSql, notes: hidden } = await knownTables(options);
  const rowTypes = dialect.rowTypes?.(rawSql);
  if (!rowTypes) throw unsupported(dialect.conventions.provider, "row types", "Write them by hand.");
  const taken = new Set<string>();
  const stems = tables.map((table) => [table, typeStem(table, taken)] as const);
  const entries = stems.map(([{ table }, stem]) => {
    const name = property(rowTypes.tableName(table.name, table.schema));
    return `    ${name}: Knex.CompositeTableType<${stem}Row, ${stem}Insert, ${stem}Update>;\n`;
  });
  const columns = tables.flatMap((table) => [...table.columns.values()]);
  const strange = [...new Set(columns.flatMap((column) => (valueType(column, rowTypes) ? [] : column.type)))];
  const notes = strange.length === 0 ? hidden : [...hidden, `Typed as unknown: ${strange.join(", ")}.`];
  const header = [`${GENERATED} types\` for ${dialect.conventions.provider}. Do not edit.`, ...notes];
  const parts = [
    header.map((line) => `// ${oneLine(line)}`).join("\n"),
    PREAMBLE,
    ...stems.map(([table, stem]) => declarations(table, stem, rowTypes)),
    `declare module "knex/types/tables" {\n  interface Tables {\n${entries.join("")}  }\n}\n`,
  ];
  return { text: parts.join("\n\n"), notes };
}
