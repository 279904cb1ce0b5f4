import { terminateSql } from "@fluens/migrations/provider";
import { textLiteral } from "./quoting";

function dollarQuoted(stem: string, text: string): string {
  let tag = `$${stem}$`;
  for (let attempt = 1; text.includes(tag); attempt++) tag = `$${stem}${attempt}$`;
  return `${tag}\n${text}\n${tag}`;
}

/** Only first lines are indented: a later line may be inside a literal or a name. */
function lines(statements: readonly string[]): string {
  return statements.map((statement) => `  ${terminateSql(statement)}\n`).join("");
}

/** SQL in which the catalog decides what happens, so that it can be scripted. */
export function doBlock(body: string | readonly string[], variables: readonly string[] = []): string {
  const declarations = variables.length === 0 ? "" : `DECLARE\n${lines(variables)}`;
  // A column that shares a variable's name must still mean the column.
  const directive = variables.length === 0 ? "" : "#variable_conflict use_column\n";
  return `DO ${dollarQuoted("fluens", `${directive}${declarations}BEGIN\n${lines([body].flat())}END`)}`;
}

export function ifSql(test: string, then: readonly string[], otherwise: readonly string[] = []): string {
  const alternative = otherwise.length === 0 ? "" : `  ELSE\n${lines(otherwise)}`;
  // The parentheses keep the THEN of a CASE from ending the test.
  return `IF (${test}) THEN\n${lines(then)}${alternative}  END IF`;
}

/** Runs any SQL from a block, and parses it only when it is reached. */
export function executeSql(statement: string): string {
  return `EXECUTE ${dollarQuoted("sql", statement)}`;
}

/** Runs the statements that a query yields. */
export function executeEach(query: string): string {
  return doBlock(`FOR fluens_statement IN ${query} LOOP EXECUTE fluens_statement; END LOOP`, ["fluens_statement text"]);
}

export function raiseSql(message: string, hint: string): string {
  return `RAISE EXCEPTION USING MESSAGE = ${textLiteral(message)}, HINT = ${textLiteral(hint)}`;
}
