import { type Message, toMessage } from "../../model/message.js";
import { exceedsCaps, type Policy } from "../../model/topics/policy.js";
import { type Command, logLock, type Outcome, oneByOne, refusal } from "../command.js";
import { loadTypes } from "../event-types/event-types.js";
import { TypedDrafts } from "../event-types/typed-drafts.js";
import { aheadOfClock, close, newTopic, scheduleCleanup } from "../log/topics.js";
import type { RemovalState, TopicRow } from "../ports/retention-rows.js";
import type { DedupeKey, LogState, Tx } from "../ports/tx.js";
import type { PublishAnswer } from "../ports/unconfirmed-rows.js";
import { loadPolicies } from "../retention/policies.js";
import { Remover } from "../retention/remover.js";
import { compactAndTrim, needsTrimming } from "../retention/trim.js";
import { type Draft, type ProjectedTopic, projectionOf, projectPublish, replacedSizes } from "./draft.js";
import { throwIfLogIsFull } from "./log-size.js";
import { type EarlierIds, overtaken, Producers } from "./producers.js";
import { type PublishRequest, Repeats } from "./repeats.js";

export interface Appended extends PublishAnswer {
  /** Set if this is the answer to an earlier call, and nothing was stored now. */
  isRepeat?: true;
  /** Set if the answer was stored, in case of a repeat. */
  groupId?: number;
  /** Set if a cap dropped messages in the same commit. */
  removals?: RemovalState;
  /** One for each draft. Set if a type took some draft's key from a field. */
  keys?: (string | null)[];
}

/** Appends each call's drafts in order, all or none. */
export const publish: Command<PublishRequest, Appended> = {
  lock: logLock,
  needsRoom: true,
  async run(tx, calls) {
    const requests = calls.map(({ input }) => input);
    const [pending, repeats, producers] = await Promise.all([
      PendingAppend.load(tx, requests),
      Repeats.load(tx, requests),
      Producers.load(tx, requests),
    ]);
    const outcomes = calls.map(({ input, now }, index): Outcome<Appended> => {
      const { drafts, origin, producer, maxLogBytes = 0 } = input;
      // A repeat is looked for first, since its original may have closed the topic or moved its last id.
      const first = origin && repeats.firstAnswer(index, origin);
      if (first)
        return {
          value: {
            after: first.after,
            createdAt: first.createdAt,
            aheadMs: first.aheadMs,
            ids: first.ids,
            isRepeat: true,
          },
        };
      try {
        const earlierIds = producer && producers.earlierIds(producer, drafts.length);
        const value = pending.append(drafts, now, earlierIds, maxLogBytes);
        if (producer !== undefined) producers.remember(producer, value.ids, now + pending.longestDedupeWindow(drafts));
        if (origin !== null) value.groupId = repeats.remember(index, origin, value);
        return { value };
      } catch (error) {
        return refusal(error);
      }
    });
    pending.typed?.addKeys(requests, outcomes);
    await Promise.all([repeats.save(tx), producers.save(tx)]);
    const removals = await pending.save(tx);
    if (removals !== undefined)
      for (const outcome of outcomes) if ("value" in outcome) outcome.value.removals = removals;
    return outcomes;
  },
};

/** A topic that a group of publishes writes to, with the number of messages added so far. */
interface LoadedTopic {
  row: TopicRow | undefined;
  readonly policy: Policy;
  added: number;
}

/** A publish trims at most this many more messages than it adds. After a cap is lowered, cleanup trims the rest. */
const EXTRA_TRIM = 256;

/** The rows that a group of publishes depends on, changed in memory and written once. */
class PendingAppend {
  readonly #messages: Message[] = [];
  readonly #datedAhead: { after: number; through: number; aheadMs: number }[] = [];
  /** The clock's reading at the latest message. */
  #storedAt = 0;
  readonly #newKeys = new Map<string, DedupeKey>();

  private constructor(
    private readonly log: LogState,
    private readonly topics: Map<string, LoadedTopic>,
    private readonly storedKeys: Map<string, DedupeKey>,
    private readonly replaced: Map<Draft, number>,
    readonly typed: TypedDrafts | undefined,
  ) {}

  static async load(tx: Tx, requests: readonly PublishRequest[]): Promise<PendingAppend> {
    const names = new Set<string>();
    const digests: string[] = [];
    for (const request of requests) {
      for (const draft of request.drafts) {
        names.add(draft.topic);
        if (draft.dedupeDigest !== null) digests.push(draft.dedupeDigest);
      }
    }
    const [log, rows, keys] = await Promise.all([tx.logState(), tx.topics([...names]), tx.dedupeKeys(digests)]);
    const policies = await loadPolicies(tx, log);
    const stored = new Map(rows.map((row) => [row.name, row]));
    const topics = new Map<string, LoadedTopic>();
    for (const name of names) topics.set(name, { row: stored.get(name), policy: policies.policyFor(name), added: 0 });
    const typed =
      log.typesRevision === null
        ? undefined
        : await tx.runLongWork(TypedDrafts.check(await loadTypes(tx, log), requests));
    const drafts =
      policies.rows.length === 0 ? [] : requests.flatMap(({ drafts }) => typed?.withKeys(drafts) ?? drafts);
    return new PendingAppend(
      { ...log },
      topics,
      new Map(keys.map((key) => [key.digest, key])),
      await replacedSizes(tx, drafts, (name) => (topics.get(name) as LoadedTopic).policy),
      typed,
    );
  }

  longestDedupeWindow(drafts: readonly Draft[]): number {
    return drafts.reduce((longest, { topic }) => Math.max(longest, this.#topic(topic).policy.dedupeWindow), 0);
  }

  append(given: readonly Draft[], now: number, earlierIds: EarlierIds | undefined, maxLogBytes: number): Appended {
    const drafts = this.typed?.withKeys(given) ?? given;
    const after = this.log.head;
    const createdAt = Math.max(now, this.log.lastCreatedAt);
    const aheadMs = aheadOfClock(this.log, now);
    const ids = this.#assignIds(drafts, now, earlierIds, maxLogBytes);
    for (const [index, draft] of drafts.entries()) {
      if (ids[index] === this.log.head + 1) this.#add(draft, createdAt, aheadMs);
    }
    if (aheadMs === 0) return { after, createdAt, ids };
    this.#datedAhead.push({ after, through: this.log.head, aheadMs });
    return { after, createdAt, aheadMs, ids };
  }

  /** Changes nothing, so that a refusal halfway through a batch leaves no trace. */
  #assignIds(drafts: readonly Draft[], now: number, earlierIds: EarlierIds | undefined, maxLogBytes: number): number[] {
    let head = this.log.head;
    // What the batch's earlier drafts would change. Most calls have only one draft.
    const projections = drafts.length > 1 ? new Map<string, ProjectedTopic>() : undefined;
    const idByDigest = projections && new Map<string, number>();
    return drafts.map((draft, index) => {
      const { dedupeDigest } = draft;
      const earlierId = earlierIds?.[index];
      // Check for a duplicate first, so that retrying a stored publish succeeds even if the topic is now closed or
      // full.
      if (typeof earlierId === "number") return earlierId;
      if (dedupeDigest !== null) {
        const firstId = idByDigest?.get(dedupeDigest) ?? this.#firstIdOf(dedupeDigest, now);
        if (firstId !== undefined) return firstId;
        idByDigest?.set(dedupeDigest, head + 1);
      }
      this.typed?.throwIfRefused(draft);
      const { row, policy } = this.#topic(draft.topic);
      const before = projections?.get(draft.topic) ?? projectionOf(row);
      const projected = projectPublish(draft, ++head, before, policy, this.replaced.get(draft));
      projections?.set(draft.topic, projected);
      throwIfLogIsFull(this.log, maxLogBytes);
      // Last, so that the caller gets the first refusal's own cause if that still holds.
      if (earlierId === "overtaken") throw overtaken();
      return head;
    });
  }

  #topic(name: string): LoadedTopic {
    return this.topics.get(name) as LoadedTopic;
  }

  #firstIdOf(digest: string, now: number): number | undefined {
    const key = this.#newKeys.get(digest) ?? this.storedKeys.get(digest);
    return key !== undefined && key.expiresAt > now ? key.messageId : undefined;
  }

  #add(draft: Draft, createdAt: number, aheadMs: number): void {
    const storedAt = createdAt - aheadMs;
    this.#storedAt = storedAt;
    const topic = this.#topic(draft.topic);
    topic.row ??= newTopic(draft.topic, this.log);
    topic.added++;
    const { row, policy } = topic;
    const id = ++this.log.head;
    this.log.lastCreatedAt = createdAt;
    this.#messages.push(toMessage(draft, id, createdAt, draft.ttlMs, aheadMs));

    row.lastMessageId = id;
    row.messageCount++;
    this.log.messageCount++;
    row.bytes += draft.bytes;
    this.log.messageBytes += draft.bytes;
    if (policy.compact || policy.deleteWhenAcked) scheduleCleanup(row, storedAt);
    else if (policy.maxAge !== null) scheduleCleanup(row, storedAt + policy.maxAge);
    if (draft.closesTopic) close(row, policy, this.log, storedAt);

    const digest = draft.dedupeDigest;
    if (digest !== null)
      this.#newKeys.set(digest, { digest, messageId: id, expiresAt: storedAt + policy.dedupeWindow });
  }

  async save(tx: Tx): Promise<RemovalState | undefined> {
    if (this.#messages.length === 0) return undefined;
    const { log } = this;
    const { lastRemoval } = log;
    const changed = [...this.topics.values()]
      .filter(({ added }) => added > 0)
      .map(({ row, policy, added }) => ({ topic: row as TopicRow, policy, limit: added + EXTRA_TRIM }));
    await tx.insertMessages(this.#messages);
    for (const stretch of this.#datedAhead) await tx.markAheadOfClock(stretch);
    const full = changed.filter(({ topic, policy }) => exceedsCaps(policy, topic));
    if (full.length > 0) await compactAndTrim(new Remover(tx, log, this.#storedAt), full);
    for (const { topic } of full.filter(needsTrimming)) scheduleCleanup(topic, 0);
    await Promise.all([
      tx.saveTopics(changed.map(({ topic }) => topic)),
      tx.saveDedupeKeys([...this.#newKeys.values()]),
      tx.saveLogState(log),
    ]);
    return log.lastRemoval === lastRemoval
      ? undefined
      : { lastRemoval: log.lastRemoval, removedThrough: log.removedThrough };
  }
}

/** One step of cleanup. Returns whether there may be more to do. */
export const cleanUpDedupeKeys: Command<{ limit: number }, boolean> = oneByOne(
  logLock,
  async (tx, { limit }, now) => (await tx.deleteExpiredDedupeKeys(now, limit)) === limit,
);
