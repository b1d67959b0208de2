import { BrokerError, quote } from "../model/errors.js";
import { type Message, type MessageContent, toMessage } from "../model/message.js";
import { type Call, type Command, logLock, type Outcome, oneByOne, refusal } from "./command.js";
import type { DedupeKey, LogState, TopicRow, Tx } from "./tx.js";

const DEDUPE_WINDOW_MS = 24 * 3_600_000;

/** A message that has passed every check that needs no data. */
export interface Draft extends MessageContent {
  readonly ttlMs: number | null;
  readonly dedupeDigest: string | null;
  readonly expectedLastId: number | null;
}

export interface Appended {
  /** The head before this call. An id at or below it is that of an earlier message with the same idempotency key. */
  after: number;
  createdAt: number;
  /** One for each draft. New messages take `after + 1`, `after + 2` and so on. */
  ids: number[];
}

/** Appends each call's drafts in order, all or none. */
export const publish: Command<readonly Draft[], Appended> = {
  lock: logLock,
  needsRoom: true,
  async run(tx, calls) {
    const tip = await LogTip.load(tx, calls);
    const outcomes = calls.map(({ input, now }): Outcome<Appended> => {
      try {
        return { value: tip.append(input, now) };
      } catch (error) {
        return refusal(error);
      }
    });
    await tip.save(tx);
    return outcomes;
  },
};

/** The rows that a group of publishes depends on, changed in memory and written once. */
class LogTip {
  readonly #messages: Message[] = [];
  readonly #changedTopics = new Set<TopicRow>();
  readonly #newKeys = new Map<string, DedupeKey>();

  private constructor(
    private readonly log: LogState,
    private readonly topics: Map<string, TopicRow>,
    private readonly storedKeys: Map<string, DedupeKey>,
  ) {}

  static async load(tx: Tx, calls: readonly Call<readonly Draft[]>[]): Promise<LogTip> {
    const names = new Set<string>();
    const digests: string[] = [];
    for (const call of calls) {
      for (const draft of call.input) {
        names.add(draft.topic);
        if (draft.dedupeDigest !== null) digests.push(draft.dedupeDigest);
      }
    }
    const [log, topics, keys] = await Promise.all([tx.logState(), tx.topics([...names]), tx.dedupeKeys(digests)]);
    return new LogTip(
      { ...log },
      new Map(topics.map((topic) => [topic.name, topic])),
      new Map(keys.map((key) => [key.digest, key])),
    );
  }

  append(drafts: readonly Draft[], now: number): Appended {
    const after = this.log.head;
    const createdAt = Math.max(now, this.log.lastCreatedAt);
    const ids = this.#assignIds(drafts, now);
    for (const [index, draft] of drafts.entries()) {
      if (ids[index] === this.log.head + 1) this.#add(draft, createdAt);
    }
    return { after, createdAt, ids };
  }

  /** Changes nothing, so that a refusal halfway through a batch leaves no trace. */
  #assignIds(drafts: readonly Draft[], now: number): number[] {
    let head = this.log.head;
    const lastIdInBatch = new Map<string, number>();
    const idByDigest = new Map<string, number>();
    return drafts.map(({ topic, dedupeDigest, expectedLastId }) => {
      // Idempotency comes first, so that the retry of a success succeeds.
      if (dedupeDigest !== null) {
        const firstId = idByDigest.get(dedupeDigest) ?? this.#firstIdOf(dedupeDigest, now);
        if (firstId !== undefined) return firstId;
        idByDigest.set(dedupeDigest, head + 1);
      }
      if (expectedLastId !== null) {
        const lastId = lastIdInBatch.get(topic) ?? this.topics.get(topic)?.lastMessageId ?? 0;
        if (lastId !== expectedLastId) throw unexpectedLastId(topic, lastId, expectedLastId);
      }
      lastIdInBatch.set(topic, ++head);
      return head;
    });
  }

  #firstIdOf(digest: string, now: number): number | undefined {
    const key = this.#newKeys.get(digest) ?? this.storedKeys.get(digest);
    return key !== undefined && key.expiresAt > now ? key.messageId : undefined;
  }

  #add(draft: Draft, createdAt: number): void {
    const id = ++this.log.head;
    this.log.lastCreatedAt = createdAt;
    this.#messages.push(toMessage(draft, id, createdAt, draft.ttlMs));

    const topic = this.topics.get(draft.topic) ?? { name: draft.topic, lastMessageId: 0, messageCount: 0, bytes: 0 };
    topic.lastMessageId = id;
    topic.messageCount++;
    topic.bytes += draft.bytes;
    this.topics.set(topic.name, topic);
    this.#changedTopics.add(topic);

    const digest = draft.dedupeDigest;
    if (digest !== null) this.#newKeys.set(digest, { digest, messageId: id, expiresAt: createdAt + DEDUPE_WINDOW_MS });
  }

  async save(tx: Tx): Promise<void> {
    if (this.#messages.length === 0) return;
    await Promise.all([
      tx.insertMessages(this.#messages),
      tx.saveTopics([...this.#changedTopics]),
      tx.saveDedupeKeys([...this.#newKeys.values()]),
      tx.saveLogState(this.log),
    ]);
  }
}

function unexpectedLastId(topic: string, lastId: number, expectedLastId: number): BrokerError {
  return new BrokerError(
    "CONFLICT",
    `The last message id of ${quote(topic)} is ${lastId}, not ${expectedLastId}. Read what is new, then try again.`,
    { details: { lastMessageId: String(lastId) } },
  );
}

/** One step of cleanup. Returns whether there may be more to do. */
export const sweepDedupeKeys: Command<{ limit: number }, boolean> = oneByOne(
  logLock,
  async (tx, { limit }, now) => (await tx.deleteExpiredDedupeKeys(now, limit)) === limit,
);
