import type { Provider, Session } from "./provider";

/** Connects for one piece of work. */
export async function withSession<Result>(
  provider: Provider,
  work: (session: Session) => Promise<Result>,
): Promise<Result> {
  const session = await provider.connect();
  try {
    return await work(session);
  } finally {
    await session.release();
  }
}
