import { NEVER_REMOVED } from "../topics.js";
import { type Facts, type Message, type Numbered, named, type Violation } from "./facts.js";

export function* checkReaders(facts: Facts): Generator<Violation> {
  for (const reader of facts.all("reader")) yield* checkReader(facts, reader);
}

function* checkReader(facts: Facts, { reader, topics, mayRepeat, owner }: Numbered<"reader">): Generator<Violation> {
  const owed = facts.messagesOn(topics).filter(({ publisher }) => owner === undefined || publisher === owner);
  const stored = new Set(facts.end?.log.map(({ id }) => id));
  const logReadAt = facts.all("reading log")[0]?.line ?? Number.POSITIVE_INFINITY;
  const endId = facts.end?.throughId ?? 0;
  const received = new Set<number>();
  let gaps: Numbered<"gap">[] = [];
  let position = 0;
  let next = 0;

  /** Moves on to `id`, past messages that it must have been told are gone, and that must really be gone. */
  function* passTo(id: number, line: number): Generator<Violation> {
    for (; (owed[next]?.id ?? id) < id; next++) {
      const message = owed[next] as Message;
      if (position === 0 || message.id <= position) continue;
      const wasTold = gaps.some(({ afterId, throughId }) => afterId < message.id && message.id <= throughId);
      // What a reader passes after the log's read has begun may have been removed since that read.
      const wasStored = stored.has(message.id) && (line < logReadAt || message.id <= endId);
      if (!wasTold || NEVER_REMOVED.includes(message.topic) || wasStored)
        yield { rule: "no silent gap", text: `${reader} missed ${named(message)}, by line ${line}.` };
    }
    position = id;
    gaps = gaps.filter(({ throughId }) => throughId > id);
  }

  for (const entry of facts.entries) {
    if ((entry.type !== "gap" && entry.type !== "received") || entry.reader !== reader) continue;
    if (entry.type === "gap") {
      gaps.push(entry);
      if (entry.reason !== "RETENTION" || topics.every((topic) => NEVER_REMOVED.includes(topic)))
        yield { rule: "nothing else broke", text: `${reader} was told of a gap with no cause, at line ${entry.line}.` };
      continue;
    }
    const text = `${reader} got ${named(entry)} after ${position}, at line ${entry.line}.`;
    if (!topics.includes(facts.sent(entry.tag)?.topic ?? "")) yield { rule: "nothing else broke", text };
    if (owner !== undefined && facts.sent(entry.tag)?.publisher !== owner)
      yield { rule: "grants kept", text: `${reader} got ${named(entry)}, which is not its user's.` };
    if (entry.id > position) yield* passTo(entry.id, entry.line);
    else if (!received.has(entry.id)) yield { rule: "order kept", text };
    else if (!mayRepeat) yield { rule: "no duplicate", text };
    received.add(entry.id);
  }
  if (facts.end !== undefined) yield* passTo(facts.end.throughId + 1, facts.end.line);
}
