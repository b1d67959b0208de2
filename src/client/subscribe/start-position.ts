import type { Session } from "../session.js";

interface Start {
  lastMessageId?: unknown;
  since?: unknown;
  latestPerKey?: unknown;
}

/** Whether a subscription starts "from now", which would mean something later each time that it was sent. */
export function startsFromNow({ lastMessageId, since, latestPerKey }: Start): boolean {
  return lastMessageId == null && since == null && !latestPerKey;
}

export function readHead(session: Session, signal: AbortSignal | undefined): Promise<string> {
  return session.repeatable("{ head }", {}, signal);
}
