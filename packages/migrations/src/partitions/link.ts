import { FluensError, messageOf } from "../errors";
import type { BatchAccess, Fault } from "../provider/batch-access";
import { BlockedError } from "../provider/blocked-error";
import type { Dialect } from "../provider/dialect";
import type { Provider, Session } from "../provider/provider";
import { withSession } from "../provider/with-session";

/** A session, with what is needed to write its SQL. */
export interface Link {
  readonly session: Session;
  readonly access: BatchAccess;
  readonly dialect: Dialect;
}

/** Lends a session for one piece of work. */
export type Lender = <Result>(work: (link: Link) => Promise<Result>) => Promise<Result>;

const faults = new WeakMap<object, Fault>();

export function blame<Thrown extends object>(fault: Fault, error: Thrown): Thrown {
  faults.set(error, fault);
  return error;
}

/** Who is to blame for an error that a lender let through. */
export function faultOf(error: unknown): Fault {
  if (error instanceof BlockedError) return "conflict";
  if (error instanceof FluensError && error.code === "connection-failed") return "connection";
  return faults.get(error as object) ?? "row";
}

export function linkOf(session: Session, dialect: Dialect): Link {
  return { session, dialect, access: session.batchAccess() };
}

/** Lends the one session that is open already. */
export function sharing(link: Link): Lender {
  return async (work) => {
    try {
      return await work(link);
    } catch (thrown) {
      const error = typeof thrown === "object" && thrown !== null ? (thrown as Error) : new Error(messageOf(thrown));
      // Only the session can tell whether its connection died, and only now.
      throw faults.has(error) ? error : blame(link.access.faultOf(error), error);
    }
  };
}

/** Connects for each piece of work, so that a lost connection is replaced and an embedded database is shared. */
export function connecting(provider: Provider): Lender {
  return (work) => withSession(provider, (session) => sharing(linkOf(session, provider.dialect))(work));
}
