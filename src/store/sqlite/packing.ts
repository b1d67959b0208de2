// Calls and outcomes cross to and from the writer thread as flat lists, since cloning an object costs three times as
// much as its values. What a publish shares with the one before it is left out.
import type { Outcome } from "../../rules/command.js";
import type { Draft } from "../../rules/publish/draft.js";
import type { ProducerCall } from "../../rules/publish/producers.js";
import type { Appended } from "../../rules/publish/publish.js";
import type { Origin, PublishRequest } from "../../rules/publish/repeats.js";
import type { NamedCall } from "../group.js";
import { type PackedOutcome, packLease, unpackLease } from "./lease-packing.js";

export type PackedCalls = unknown[];
export type PackedOutcomes = (number | PackedOutcome)[];

/** Stands where a name or a text would. */
const AS_BEFORE = 0;

export class CallPacker {
  readonly packed: PackedCalls = [];
  /** How many messages its calls publish. */
  messageCount = 0;
  #lastDraft: Draft | undefined;
  #lastOrigin: Origin | undefined;

  add({ name, input, now, sequence }: NamedCall): void {
    const { packed } = this;
    if (name !== "publish") {
      packed.push(name, now, sequence, input);
      return;
    }
    const { drafts, origin, producer, maxKeyBytes, maxLogBytes } = input as PublishRequest;
    packed.push(drafts.length, now, sequence);
    for (const draft of drafts) this.#addDraft(draft);
    this.messageCount += drafts.length;
    if (origin === null) packed.push(null);
    else this.#addOrigin(origin);
    if (producer === undefined) packed.push(null);
    else packed.push(producer.key, producer.number, producer.answeredBelow, producer.follows);
    packed.push(maxKeyBytes, maxLogBytes);
  }

  #addDraft(draft: Draft): void {
    const { packed } = this;
    const last = this.#lastDraft;
    this.#lastDraft = draft;
    packed.push(draft.payloadText, draft.bytes, draft.key, draft.dedupeDigest);
    const isAsBefore =
      draft.topic === last?.topic &&
      draft.contentType === last.contentType &&
      draft.headersText === last.headersText &&
      draft.owner === last.owner &&
      draft.requester === last.requester &&
      draft.closesTopic === last.closesTopic &&
      draft.ttlMs === last.ttlMs &&
      draft.expectedLastId === last.expectedLastId;
    if (isAsBefore) packed.push(AS_BEFORE);
    else {
      packed.push(draft.topic, draft.contentType, draft.headersText, draft.owner, draft.requester);
      packed.push(draft.closesTopic, draft.ttlMs, draft.expectedLastId);
    }
  }

  #addOrigin(origin: Origin): void {
    const { field, connection, user, isReused } = origin;
    const last = this.#lastOrigin;
    this.#lastOrigin = origin;
    if (connection === last?.connection && user === last.user && isReused === last.isReused)
      this.packed.push(field, AS_BEFORE);
    else this.packed.push(field, connection, user, isReused);
  }
}

export function unpackCalls(packed: PackedCalls): NamedCall[] {
  let index = 0;
  let lastDraft: Draft;
  let lastOrigin: Origin;
  const next = <Value>(): Value => packed[index++] as Value;
  const skips = (marker: unknown): boolean => packed[index] === marker && ++index > 0;

  const nextDraft = (): Draft => {
    const payloadText = next<string>();
    const bytes = next<number>();
    const key = next<string | null>();
    const dedupeDigest = next<string | null>();
    const isAsBefore = skips(AS_BEFORE);
    lastDraft = {
      payloadText,
      bytes,
      key,
      dedupeDigest,
      topic: isAsBefore ? lastDraft.topic : next(),
      contentType: isAsBefore ? lastDraft.contentType : next(),
      headersText: isAsBefore ? lastDraft.headersText : next(),
      owner: isAsBefore ? lastDraft.owner : next(),
      requester: isAsBefore ? lastDraft.requester : next(),
      closesTopic: isAsBefore ? lastDraft.closesTopic : next(),
      ttlMs: isAsBefore ? lastDraft.ttlMs : next(),
      expectedLastId: isAsBefore ? lastDraft.expectedLastId : next(),
    };
    return lastDraft;
  };

  const nextOrigin = (): Origin => {
    const field = next<string>();
    lastOrigin = skips(AS_BEFORE)
      ? { field, connection: lastOrigin.connection, user: lastOrigin.user, isReused: lastOrigin.isReused }
      : { field, connection: next(), user: next(), isReused: next() };
    return lastOrigin;
  };

  const nextRequest = (count: number): PublishRequest => {
    const drafts: Draft[] = [];
    while (drafts.length < count) drafts.push(nextDraft());
    const origin = skips(null) ? null : nextOrigin();
    const producer: ProducerCall | undefined = skips(null)
      ? undefined
      : { key: next(), number: next(), answeredBelow: next(), follows: next() };
    return { drafts, origin, producer, maxKeyBytes: next(), maxLogBytes: next() };
  };

  const calls: NamedCall[] = [];
  while (index < packed.length) {
    const head = next<NamedCall["name"] | number>();
    calls.push(
      typeof head === "number"
        ? { name: "publish", now: next(), sequence: next(), input: nextRequest(head) }
        : { name: head, now: next(), sequence: next(), input: next() },
    );
  }
  return calls;
}

/** A publish that stored all its messages, and has nothing else to tell, takes four numbers. */
export function packOutcomes(calls: readonly NamedCall[], outcomes: readonly Outcome<unknown>[]): PackedOutcomes {
  const packed: PackedOutcomes = [];
  for (const [index, outcome] of outcomes.entries()) {
    const isAppended = calls[index]?.name === "publish" && "value" in outcome && outcome.jobEvents === undefined;
    const value = isAppended ? (outcome.value as Appended) : undefined;
    if (value !== undefined && isPlain(value))
      packed.push(value.after, value.createdAt, value.ids.length, value.groupId ?? 0);
    else packed.push(calls[index]?.name === "lease" ? packLease(outcome) : outcome);
  }
  return packed;
}

function isPlain(value: Appended): boolean {
  for (const name in value)
    if (name !== "after" && name !== "createdAt" && name !== "ids" && name !== "groupId") return false;
  return value.ids.every((id, index) => id === value.after + index + 1);
}

export function unpackOutcomes(packed: PackedOutcomes): Outcome<unknown>[] {
  const outcomes: Outcome<unknown>[] = [];
  for (let index = 0; index < packed.length; ) {
    const head = packed[index++] as PackedOutcomes[number];
    if (typeof head !== "number") {
      outcomes.push(unpackLease(head));
      continue;
    }
    const createdAt = packed[index++] as number;
    const count = packed[index++] as number;
    const groupId = (packed[index++] as number) || undefined;
    const ids: number[] = [];
    while (ids.length < count) ids.push(head + ids.length + 1);
    outcomes.push({ value: { after: head, createdAt, ids, groupId } satisfies Appended });
  }
  return outcomes;
}
