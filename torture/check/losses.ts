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
      .map((entry) => without(isLost, entry)),
  );
  yield* checkPublishes(survivors);
  yield* checkReaders(survivors);
  yield* checkAcked(survivors);
  yield* checkTold(facts, facts.messages.filter(isLost));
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

/** Whoever was owed a lost message hears of a gap that reaches beyond it, whether or not it had got that message. */
function* checkTold(facts: Facts, lost: readonly Message[]): Generator<Violation> {
  if (lost.length === 0) yield { rule: "enough happened", text: "No message was lost at a promotion." };
  const promotions = facts.all("promoted");
  const gapsOf = groupBy([...facts.all("gap"), ...facts.all("consumer gap")], (it) =>
    "reader" in it ? it.reader : it.consumer,
  );
  const got = new Set(facts.all("received").map(({ reader, id }) => `${reader} ${id}`));
  const owed = [
    ...facts.all("reader").map(({ reader, topics, owner }) => ({ name: reader, topics, owner })),
    ...facts.all("consumer").map(({ consumer, topics }) => ({ name: consumer, topics, owner: undefined })),
  ];
  for (const message of lost) {
    const { line } = promotions.find((it) => isLostAt(it, message.id)) as Numbered<"promoted">;
    for (const { name, topics, owner } of owed) {
      if (!topics.includes(message.topic) || (owner !== undefined && owner !== message.publisher)) continue;
      const hadIt = got.has(`${name} ${message.id}`);
      const covers = (gap: { line: number; afterId: number; throughId: number }): boolean =>
        gap.line > line && gap.throughId >= message.id && (hadIt || gap.afterId < message.id);
      if (!gapsOf.get(name)?.some(covers))
        yield { rule, text: `${name} was not told that ${named(message)} was lost.` };
    }
  }
}
