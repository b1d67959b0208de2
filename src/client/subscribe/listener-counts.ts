import { documentFor } from "../fields.js";
import { dataOf, type Session } from "../session.js";
import { ChangeSignal, onAbort, stoppable } from "../waiting.js";

export const LISTENERS_ARGUMENTS = { topic: "String!", exact: "Boolean" };
const LISTENERS = documentFor("subscription", "listeners", LISTENERS_ARGUMENTS);

/** The count now, and whenever it changes. A slow loop gets only the latest. */
export function listenerCounts(
  session: Session,
  variables: { topic: string; exact?: boolean },
  signal: AbortSignal | undefined,
): AsyncIterableIterator<number> {
  const stopping = new AbortController();
  const changes = new ChangeSignal();
  const stop = (): void => {
    stopping.abort();
    changes.notify();
  };
  async function* counts(): AsyncGenerator<number, void> {
    const stops = [signal, session.closed].map((each) => onAbort(each, stop));
    let latest: number | undefined;
    let given: number | undefined;
    let failure: unknown;
    session
      .retrying(stopping.signal, (madeProgress) =>
        session.stream({ query: LISTENERS, variables }, stopping.signal, (result) => {
          latest = dataOf(result).listeners as number;
          madeProgress();
          changes.notify();
        }),
      )
      .catch((error: unknown) => {
        if (!stopping.signal.aborted) failure = error;
      })
      .finally(stop);
    try {
      while (!stopping.signal.aborted) {
        if (latest === undefined || latest === given) await changes.next();
        else {
          given = latest;
          yield given;
        }
      }
      if (failure !== undefined) throw failure;
    } finally {
      stop();
      for (const each of stops) each();
    }
  }
  return stoppable(counts(), stop);
}
