// The rules of a run with an asynchronous standby. Its promotion takes back confirmed writes of every kind, so the
// promises about leases, schedules and the like do not hold across it. What holds is that no loss is silent.
import type { Entry } from "../history.js";
import { Facts, groupBy, type Message, type Numbered, named, type Violation } from "./facts.js";
import { checkPublishes } from "./publishes.js";
import { checkReaders } from "./readers.js";

const rule = "each loss told";

export function* checkLosses(facts: Facts): Generator<Violation> {
  const promotions = facts.all("promoted");
  const isLost = ({ id }: { id: number }): boolean => promotions.some((it) => isLostAt(it, id));
  const firstLine = promotions[0]?.line ?? Number.POSITIVE_INFINITY;
  const survivors = new Facts(
    facts.entries
      .map((entry) => (entry.line > firstLine ? withoutReason(entry) : entry))
      .map((entry) => without(isLost, entry))
      .map(withoutRepeats(facts)),
  );
  yield* checkPublishes(survivors);
  yield* checkReaders(survivors);
  yield* checkAcked(survivors);
  yield* checkTold(facts, facts.messages.filter(isLost));
  yield* checkToldOnce(facts);
}

function isLostAt({ headId, lostBefore }: Numbered<"promoted">, id: number): boolean {
  return headId < id && id < lostBefore;
}

/** A gap of a lost part may be joined to one of retention, and so stand for both. */
function withoutReason(entry: Entry): Entry {
  return entry.type === "gap" ? { ...entry, reason: "RETENTION" } : entry;
}

function without(isLost: (message: { id: number }) => boolean, entry: Entry): Entry {
  if (entry.type === "confirmed") return { ...entry, messages: entry.messages.filter((message) => !isLost(message)) };
  return (entry.type === "received" || entry.type === "leased") && isLost(entry) ? { type: "lost" } : entry;
}

/** A reader that the broker resumes goes back with the log, and may then get a message whose removal was lost. */
function withoutRepeats(facts: Facts): (entry: Entry) => Entry {
  const highest = new Map(facts.all("reader").flatMap(({ reader, mayRepeat }) => (mayRepeat ? [[reader, 0]] : [])));
  return (entry) => {
    if (entry.type !== "received" || !highest.has(entry.reader)) return entry;
    if (entry.id <= (highest.get(entry.reader) as number)) return { type: "lost" };
    highest.set(entry.reader, entry.id);
    return entry;
  };
}

function* checkAcked(facts: Facts): Generator<Violation> {
  const receipts = new Set(facts.all("settling").flatMap(({ receipt, verdict }) => (verdict === "ack" ? receipt : [])));
  const ackedBy = groupBy(
    facts.all("leased").filter(({ receipt }) => receipts.has(receipt)),
    ({ consumer }) => consumer,
  );
  for (const { consumer, topics } of facts.all("consumer")) {
    const acked = new Set(ackedBy.get(consumer)?.map(({ id }) => id));
    for (const message of facts.messagesOn(topics)) {
      if (message.id <= (facts.end?.throughId ?? 0) && !acked.has(message.id))
        yield { rule: "no silent gap", text: `${consumer} went past ${named(message)} without its ack.` };
    }
  }
}

/** Whoever was owed a lost message hears of a gap that reaches beyond it, and has had it or a gap that covers it. */
function* checkTold(facts: Facts, lost: readonly Message[]): Generator<Violation> {
  if (lost.length === 0) yield { rule: "enough happened", text: "No message was lost at a promotion." };
  const gapsOf = groupBy([...facts.all("gap"), ...facts.all("consumer gap")], (it) =>
    "reader" in it ? it.reader : it.consumer,
  );
  const got = new Set(facts.all("received").map(({ reader, id }) => `${reader} ${id}`));
  const owed = [
    ...facts.all("reader").map(({ reader, topics, owner }) => ({ name: reader, topics, owner })),
    ...facts.all("consumer").map(({ consumer, topics }) => ({ name: consumer, topics, owner: undefined })),
  ];
  for (const promotion of facts.all("promoted")) {
    const lostHere = lost.filter(({ id }) => isLostAt(promotion, id));
    for (const { name, topics, owner } of owed) {
      const gaps = (gapsOf.get(name) ?? []).filter(
        (it) => it.throughId > promotion.headId && it.afterId < promotion.lostBefore,
      );
      for (const message of lostHere) {
        if (!topics.includes(message.topic) || (owner !== undefined && owner !== message.publisher)) continue;
        const beyond = gaps.filter(({ throughId }) => throughId >= message.id);
        const isAccountedFor = got.has(`${name} ${message.id}`) || beyond.some(({ afterId }) => afterId < message.id);
        if (!isAccountedFor || !beyond.some(({ line }) => line > promotion.line))
          yield { rule, text: `${name} was not told that ${named(message)} was lost.` };
      }
    }
  }
}

/** For the readers that carry their own position. */
function* checkToldOnce(facts: Facts): Generator<Violation> {
  const exact = new Set(facts.all("reader").flatMap(({ reader, mayRepeat }) => (mayRepeat ? [] : reader)));
  const losses = facts.all("gap").filter(({ reader, reason }) => exact.has(reader) && reason === "LOG_REPLACED");
  for (const [, again] of groupBy(losses, ({ reader, throughId }) => `${reader} ${throughId}`).values())
    if (again !== undefined) yield { rule, text: `${again.reader} was told of a loss again, at line ${again.line}.` };
}
