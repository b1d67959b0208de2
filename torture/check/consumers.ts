import type { Verdict } from "../history.js";
import { type Facts, groupBy, type Message, type Numbered, named, type Violation } from "./facts.js";

const NEVER = Number.POSITIVE_INFINITY;

/** A lease, with the lines at which its worker first sent each verdict, and first heard that one was taken. */
interface Lease extends Numbered<"leased"> {
  sentAt(verdict: Verdict): number;
  taken(verdict: Verdict): Numbered<"settled"> | undefined;
}

export function* checkConsumers(facts: Facts): Generator<Violation> {
  for (const { consumer, line } of facts.all("consumer gap"))
    yield { rule: "nothing else broke", text: `${consumer} was told of a gap with no cause, at line ${line}.` };
  const leases = leasesIn(facts);
  for (const { consumer, topics, ordering } of facts.all("consumer")) {
    const own = leases.filter((lease) => lease.consumer === consumer);
    // Answers cross on their way, so it is the attempts that say which lease came first.
    const byMessage = groupBy(
      own.sort((a, b) => a.attempt - b.attempt),
      ({ id }) => id,
    );
    const byBatch = groupBy(own, ({ batch, receipt }) => batch ?? receipt);
    for (const ofOneMessage of byMessage.values()) {
      yield* checkOneAtATime(ofOneMessage);
      yield* checkAckIsFinal(ofOneMessage);
      yield* checkSuspectsApart(ofOneMessage, byBatch);
    }
    const owed = facts.messagesOn(topics);
    for (const message of owed) {
      if (message.id <= (facts.end?.throughId ?? 0) && lastAckSentAt(byMessage.get(message.id)) === NEVER)
        yield { rule: "no silent gap", text: `${consumer} went past ${named(message)} without its ack.` };
    }
    if (ordering === "KEY") yield* checkKeyOrder(owed, byMessage);
  }
}

function leasesIn(facts: Facts): Lease[] {
  const sent = groupBy(facts.all("settling"), ({ receipt }) => receipt);
  const answered = groupBy(facts.all("settled"), ({ receipt }) => receipt);
  return facts.all("leased").map((leased) => ({
    ...leased,
    sentAt: (verdict) => sent.get(leased.receipt)?.find((entry) => entry.verdict === verdict)?.line ?? NEVER,
    taken: (verdict) => answered.get(leased.receipt)?.find((entry) => entry.verdict === verdict && entry.ok),
  }));
}

/** A message goes out again only once its worker has given it back, or some broker's clock has passed the lease's end. */
function* checkOneAtATime(leases: readonly Lease[]): Generator<Violation> {
  for (const [index, later] of leases.entries()) {
    const earlier = leases[index - 1];
    if (earlier === undefined) continue;
    const hasEnded = earlier.sentAt("nack") < later.line || later.clock >= knownEnd(earlier);
    if (hasEnded && earlier.attempt < later.attempt) continue;
    const holders = `${earlier.worker} (line ${earlier.line}) and ${later.worker} (line ${later.line})`;
    yield { rule: "no double lease", text: `${named(later)} was held by ${holders}.` };
  }
}

/** Zero if it is not known. On a clock that has stepped back, an extension can also bring the end nearer. */
function knownEnd(lease: Lease): number {
  return (lease.sentAt("extend") === NEVER ? lease.endsAt : lease.taken("extend")?.endsAt) ?? 0;
}

/** An old receipt's ack is also true once another has finished the message. So the last lease must have been acked by then. */
function* checkAckIsFinal(leases: readonly Lease[]): Generator<Violation> {
  const doneAt = Math.min(...leases.map((lease) => lease.taken("ack")?.line ?? NEVER));
  if (lastAckSentAt(leases) <= doneAt) return;
  const last = leases.at(-1) as Lease;
  const text = `${named(last)} was acked at line ${doneAt}, and leased to ${last.worker} at line ${last.line}.`;
  yield { rule: "nothing redelivered after its ack", text };
}

/** After a lease that ran out with no nack, a message goes out in a batch of its own. */
function* checkSuspectsApart(leases: readonly Lease[], byBatch: Map<unknown, Lease[]>): Generator<Violation> {
  for (const [index, later] of leases.entries()) {
    const earlier = leases[index - 1];
    // A library that hides a lease's end may also give verdicts that the history does not show.
    if (earlier?.endsAt == null || earlier.attempt !== later.attempt - 1 || earlier.sentAt("nack") < later.line)
      continue;
    const other = byBatch.get(later.batch)?.find(({ id }) => id !== later.id);
    if (other === undefined) continue;
    const text = `${later.worker} got the suspect ${named(later)} together with ${named(other)}, at line ${later.line}.`;
    yield { rule: "suspects tried apart", text };
  }
}

/** A message goes out only after the one before it with the same key has been finished. */
function* checkKeyOrder(owed: readonly Message[], byMessage: Map<number, Lease[]>): Generator<Violation> {
  const lastOfKey = new Map<string, Message>();
  for (const message of owed) {
    const before = lastOfKey.get(message.key);
    lastOfKey.set(message.key, message);
    const finishedAt = before === undefined ? 0 : lastAckSentAt(byMessage.get(before.id));
    const early = byMessage.get(message.id)?.find(({ line }) => line < finishedAt);
    if (before === undefined || early === undefined) continue;
    const text = `${early.worker} got ${named(message)} at line ${early.line}, before the ack of ${named(before)}.`;
    yield { rule: "order kept", text };
  }
}

/** Only the last lease's ack can have finished a message. */
function lastAckSentAt(leases: readonly Lease[] = []): number {
  return leases.at(-1)?.sentAt("ack") ?? NEVER;
}
