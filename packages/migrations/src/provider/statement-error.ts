import { FluensError } from "../errors";

const MAX_SHOWN_LENGTH = 2000;
const PASSWORD_LITERAL = /(\bpassword\s*=?\s*[NE]?)('(?:[^']|'')*'|\$(\w*)\$[^]*?\$\3\$)/gi;
const PASSWORD_SETTING = /(\b(?:password|pwd)=)[^\s;'*]+/gi;
const URL_PASSWORD = /(:\/\/[^\s:/@]*:)[^\s']*@/g;

/** Hides the passwords that SQL can hold, as in `CREATE ROLE` or a link to another server. */
export function hidePasswords(text: string): string {
  return text.replace(PASSWORD_LITERAL, "$1'***'").replace(PASSWORD_SETTING, "$1***").replace(URL_PASSWORD, "$1***@");
}

/** The database refused a statement. `cause` is the driver's error. */
export class StatementError extends FluensError {
  override name: string = "StatementError";
  /** Without passwords, and cut short if it is very long. */
  readonly statement: string;

  /** `reason` is the database's message, with its detail and hint. */
  constructor(reason: string, statement: string, cause: unknown) {
    const safe = hidePasswords(statement.trim());
    const shown = safe.length > MAX_SHOWN_LENGTH ? `${safe.slice(0, MAX_SHOWN_LENGTH)} …` : safe;
    super("migration-failed", `${hidePasswords(reason)}\nStatement: ${shown}`, { cause });
    this.statement = shown;
  }
}

/** The driver's own error, whether it came through a session or through knex. */
export function driverError(error: unknown): unknown {
  return error instanceof StatementError ? error.cause : error;
}
