// Calls go to the writer thread as one flat list, since cloning an object costs three times as much as its values.
import type { Draft } from "../../rules/publish/draft.js";
import type { NamedCall } from "../group.js";

export type PackedCalls = unknown[];

export function pack({ name, input, now, sequence }: NamedCall, into: PackedCalls): void {
  if (name !== "publish") {
    into.push(name, now, sequence, input);
    return;
  }
  const drafts = input as readonly Draft[];
  into.push(name, now, sequence, drafts.length);
  for (const draft of drafts) {
    into.push(draft.topic, draft.key, draft.payloadText, draft.contentType, draft.headersText, draft.owner);
    into.push(draft.requester, draft.closesTopic, draft.bytes, draft.ttlMs, draft.dedupeDigest, draft.expectedLastId);
  }
}

export function unpack(packed: PackedCalls): NamedCall[] {
  let index = 0;
  const next = <Value>(): Value => packed[index++] as Value;
  const nextDraft = (): Draft => ({
    topic: next(),
    key: next(),
    payloadText: next(),
    contentType: next(),
    headersText: next(),
    owner: next(),
    requester: next(),
    closesTopic: next(),
    bytes: next(),
    ttlMs: next(),
    dedupeDigest: next(),
    expectedLastId: next(),
  });
  const calls: NamedCall[] = [];
  while (index < packed.length) {
    const call: NamedCall = { name: next(), now: next(), sequence: next(), input: next() };
    if (call.name === "publish") {
      const drafts: Draft[] = [];
      while (drafts.length < (call.input as number)) drafts.push(nextDraft());
      call.input = drafts;
    }
    calls.push(call);
  }
  return calls;
}
