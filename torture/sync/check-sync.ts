import type { SystemCall } from "./system-calls.js";

/** One write that a client asked for. Each text is in no other step. */
export interface Step {
  /** In the request, and in the answer. */
  label: string;
  /** In what is written to the database's log. Without it, the first write after the request is taken. */
  stored?: string;
  /** In the delivery to a subscriber, if there is one. */
  delivered?: string;
}

export interface Finding {
  /** Such as "the answer to publish_1". */
  what: string;
  verdict: "after its sync" | "before its sync" | "not in the trace";
}

/** SQLite's write-ahead log, or a segment of Postgres's. */
const WAL = /-wal$|\/pg_wal\/[0-9A-F]{24}$/;

/** Each step must go: request read, log written, that file synced, and only then the answer and the delivery. */
export function checkSyncs(calls: readonly SystemCall[], steps: readonly Step[]): Finding[] {
  const first = (name: RegExp, target: RegExp, text: string, after = 0): SystemCall | undefined =>
    calls.find((it) => it.start > after && name.test(it.name) && target.test(it.target) && it.text.includes(text));

  return steps.flatMap(({ label, stored = "", delivered }) => {
    const request = first(/^(read|recv)/, /^socket:/, label);
    const write = request && first(/write/, WAL, stored, request.end);
    const sync = calls.find(
      (it) => it.target === write?.target && it.start > write.end && /sync$/.test(it.name) && it.hasSucceeded,
    );
    const judge = (what: string, text: string): Finding => {
      const sent = first(/^(write|send)/, /^socket:/, text);
      if (request === undefined || sent === undefined) return { what, verdict: "not in the trace" };
      return { what, verdict: sync !== undefined && sync.end < sent.start ? "after its sync" : "before its sync" };
    };
    const answer = judge(`the answer to ${label}`, label);
    return delivered === undefined ? [answer] : [answer, judge(`the first delivery of ${label}`, delivered)];
  });
}
