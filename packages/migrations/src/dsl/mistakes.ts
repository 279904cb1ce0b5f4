import type { Direction } from "./migration";

// Without a type checker, a wrong call surfaces as a TypeError. This says what to write in its place.

const CONDITIONS =
  "up() only records, and cannot ask the database. Use this.ifExists({ table, column }, () => {…}) or this.ifMissing(…)";
const RAW_SQL = "Use this.execute.sql(…).";
const CODE_STEP = "Use this.execute.withConnection(async (knex) => {…}).";

/** By the names that FluentMigrator, knex and SQL have taught. */
const REMEDIES: readonly (readonly [names: RegExp, remedy: string])[] = [
  [/^(schema|has(Table|Column)|(table|column)Exists)$/i, `${CONDITIONS}. To make a table, use this.create.table(…).`],
  [/^(knex|db|connection|queryRunner|queryInterface)$/, CODE_STEP],
  [/^(execute|sql|raw|query)$/, RAW_SQL],
  [/^createTable$/, "Use this.create.table(…)."],
  [/^(alterTable|addColumn)$/, "Use this.alter.table(…).addColumn(…)."],
  [/^(drop|dropTable)$/, "Use this.delete, as in this.delete.table(…)."],
  [/^(drop|remove|delete)Column$/, "Use this.delete.column(…).fromTable(…)."],
  [/^renameColumn$/, "Use this.rename.column(…).onTable(…).to(…)."],
  [/^withSchema$/, "Use inSchema(…)."],
  [/^embeddedScript$/, "Use execute.script(…), or execute.sql(…) with imported text."],
  [/^(addIdentity|setIdentity|increments|autoIncrement)$/, "Use identity(…)."],
  [/^withOverridingSystemValue$/, "Use withIdentityInsert()."],
  [/^(notNull|required)$/, "Use notNullable(), which is also the default for a new column."],
  [/^(default|defaultTo)$/, "Use withDefaultValue(…)."],
  [/^primary$/, "Use primaryKey()."],
  [/^references$/, "Use foreignKey(table, column)."],
  [/^as(Int|Integer|BigInt|Long|Serial)$/i, "Use asInt32() or asInt64()."],
  [/^as(Text|Varchar)$/i, "Use asString(), with a length if it has a limit."],
  [/^asUuid$/i, "Use asGuid()."],
  [/^asBool$/i, "Use asBoolean()."],
  [/^asJsonb$/i, "Use asJson()."],
  [/^asNumeric$/i, "Use asDecimal(precision, scale)."],
  [/^asTimestamp$/i, "Use asDateTimeOffset() for an instant, or asDateTime() for a time with no zone."],
];

function knownRemedy(name: string): string | undefined {
  const remedy = REMEDIES.find(([names]) => names.test(name))?.[1];
  if (remedy !== undefined || !/^[A-Z]/.test(name)) return remedy;
  return `Names start in lower case: ${name.charAt(0).toLowerCase()}${name.slice(1)}.`;
}

function remedyForCall(callee: string): string {
  if (/backfill\(.*\.(set|transform|inBatches)$/.test(callee) && !/\.(once|trackChanges)\(/.test(callee)) {
    return "Say first which rows it means: .once() for those that are there now, or .trackChanges() for later writes too.";
  }
  const name = /\w*$/.exec(callee)?.[0] ?? "";
  const types = /^as[A-Z]/.test(name)
    ? ` A provider's column types need its package imported, and asCustom("…") takes any type as SQL.`
    : "";
  return knownRemedy(name) ?? `Check the method's spelling and its place in the chain.${types}`;
}

/** The engine names only the property that was read, so the class's text must tell what it was read from. */
function missingMember(migration: object, property: string): string | undefined {
  const uses = [...String(migration.constructor).matchAll(/\bthis\s*\.(\w+)\s*\.(\w+)/g)];
  return uses.find(([, member = "", read]) => read === property && !(member in migration))?.[1];
}

/** A TypeError's message with its remedy, or `undefined` where it is not about the DSL. */
export function explainMistake(message: string, migration: object, direction: Direction): string | undefined {
  const callee = /^([^]*) is not a function$/.exec(message)?.[1];
  if (callee !== undefined) return `${message}. ${remedyForCall(callee)}`;
  const property = /^Cannot read properties of undefined \(reading '(\w+)'\)$/.exec(message)?.[1];
  const member = property && missingMember(migration, property);
  if (member) {
    const verbs = "Start from this.create, alter, delete, rename, insert, update or execute.";
    return `there is no this.${member}. ${knownRemedy(member) ?? verbs}`;
  }
  const method = Reflect.get(migration, direction) as (() => unknown) | undefined;
  return method?.length ? `${message}. The ${direction}() of a class is given no argument. ${CODE_STEP}` : undefined;
}
