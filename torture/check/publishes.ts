import { NEVER_REMOVED } from "../topics.js";
import { type Facts, groupBy, named, type Violation } from "./facts.js";

export function* checkPublishes(facts: Facts): Generator<Violation> {
  yield* checkIdentity(facts);
  yield* checkKept(facts);
  yield* checkOrder(facts);
}

/** One id for each message, and one message for each id. */
function* checkIdentity(facts: Facts): Generator<Violation> {
  for (const [id, sightings] of groupBy(facts.sightings, ({ id }) => id)) {
    const tags = [...new Set(sightings.map(({ tag }) => tag))];
    if (tags.length > 1) yield { rule: "no confirmed publish lost", text: `${id} was given to ${tags.join(" and ")}.` };
  }
  for (const [tag, sightings] of groupBy(facts.sightings, ({ tag }) => tag)) {
    const ids = [...new Set(sightings.map(({ id }) => id))];
    if (ids.length > 1) yield { rule: "no duplicate", text: `${tag} was stored as ${ids.join(" and ")}.` };
    if (facts.sent(tag) === undefined) yield { rule: "nothing else broke", text: `Nobody sent ${tag}.` };
  }
}

/** What was confirmed or shown is still there at the end. On other topics, the readers' rules notice a loss. */
function* checkKept(facts: Facts): Generator<Violation> {
  if (facts.end === undefined) return;
  const stored = new Set(facts.end.log.map(({ id }) => id));
  for (const message of facts.messagesOn(NEVER_REMOVED)) {
    if (message.id <= facts.end.throughId && !stored.has(message.id))
      yield { rule: "no confirmed publish lost", text: `${named(message)} is not in the log at the end.` };
  }
}

/** A message comes after all that anyone had seen when it was sent, and after its publisher's earlier calls. */
function* checkOrder(facts: Facts): Generator<Violation> {
  const idOf = new Map(facts.messages.map(({ tag, id }) => [tag, id]));
  const sightingsAt = groupBy(facts.sightings, ({ line }) => line);
  const lastIdOf = new Map(facts.all("publisher").flatMap((it) => (it.keepsCallOrder ? [[it.publisher, 0]] : [])));
  let highestSeen = 0;
  for (const entry of facts.entries) {
    for (const { id } of sightingsAt.get(entry.line) ?? []) highestSeen = Math.max(highestSeen, id);
    if (entry.type !== "sent") continue;
    for (const { tag } of entry.messages) {
      const id = idOf.get(tag);
      if (id === undefined) continue;
      const earlier = Math.max(highestSeen, lastIdOf.get(entry.publisher) ?? 0);
      if (id <= earlier)
        yield { rule: "order kept", text: `${named({ id, tag })} was sent after ${earlier}, at line ${entry.line}.` };
      if (lastIdOf.has(entry.publisher)) lastIdOf.set(entry.publisher, id);
    }
  }
}
