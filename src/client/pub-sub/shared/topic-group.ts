import { GAP, MESSAGE } from "../../fields.js";
import { dataOf, type Session } from "../../session.js";
import { PageSize } from "../../sizes.js";
import type { FeedPage } from "../../subscribe/page-feed.js";
import type { Message } from "../../types.js";
import type { MessageBuffer } from "./message-buffer.js";

const PAGES = `subscription ($topics: [String!]!, $lastMessageId: ID, $limit: Int) {
  pages(topics: $topics, lastMessageId: $lastMessageId, limit: $limit, reportClosed: true) {
    messages { ${MESSAGE} } lastMessageId closedTopics gap { ${GAP} } } }`;
/** A topic that nobody reads any more costs little, so several are taken out together. */
const REMOVAL_DELAY_MS = 250;

type GroupPage = FeedPage & { closedTopics: string[] };

export interface TopicGroupEvents {
  message(buffer: MessageBuffer, message: Message): void;
  /** All the buffer's topics are closed, and it has been given their last messages. */
  closed(buffer: MessageBuffer): void;
  /** The broker has refused the subscription. The group has stopped. */
  failed(group: TopicGroup, error: unknown): void;
}

/**
 * One subscription on the broker that fills the buffers of many topics. To change its topics, it subscribes again from
 * its position.
 */
export class TopicGroup {
  readonly buffers = new Set<MessageBuffer>();
  /** The topics of all its buffers, counted with repeats. */
  size = 0;
  /** Those that have been added and are not yet in the subscription. */
  readonly #joining = new Set<MessageBuffer>();
  readonly #pageSize = new PageSize();
  #position: string | undefined;
  /** Ends the current subscription. Undefined while the group is stopped. */
  #subscription: AbortController | undefined;
  #hasHadPage = false;
  #closedCount = 0;
  #removalTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly session: Session,
    private readonly events: TopicGroupEvents,
  ) {}

  add(buffer: MessageBuffer): void {
    this.buffers.add(buffer);
    this.#joining.add(buffer);
    this.size += buffer.topics.length;
    // The position of a quiet subscription is old, and the new topic may have had much since. A first page renews it.
    if (this.#subscription === undefined) this.#follow();
    else if (this.#hasHadPage) this.#subscription.abort();
  }

  remove(buffer: MessageBuffer): void {
    this.buffers.delete(buffer);
    this.#joining.delete(buffer);
    this.size -= buffer.topics.length;
    if (this.buffers.size === 0) {
      this.#subscription?.abort();
      return;
    }
    this.#removalTimer ??= setTimeout(() => this.#subscription?.abort(), REMOVAL_DELAY_MS);
    this.#removalTimer.unref?.();
  }

  async #follow(): Promise<void> {
    this.#subscription = new AbortController();
    // Lets the other topics of the same tick join.
    await undefined;
    try {
      while (this.buffers.size > 0) {
        const subscription = new AbortController();
        this.#subscription = subscription;
        await this.#subscribe(subscription).catch((error: unknown) => {
          if (!subscription.signal.aborted && !this.#pageSize.shrinksFor(error)) throw error;
        });
      }
    } catch (error) {
      this.events.failed(this, error);
    }
    clearTimeout(this.#removalTimer);
    this.#subscription = undefined;
  }

  async #subscribe(subscription: AbortController): Promise<void> {
    const { session } = this;
    const { signal } = subscription;
    clearTimeout(this.#removalTimer);
    this.#removalTimer = undefined;
    this.#hasHadPage = false;
    // With no topic to carry on, all can join at once, from now.
    if (this.#joining.size === this.buffers.size) this.#position = undefined;
    const served = [...this.buffers].filter((buffer) => this.#position === undefined || !this.#joining.has(buffer));
    const byTopic = new Map<string, MessageBuffer[]>();
    for (const buffer of served)
      for (const topic of buffer.topics) byTopic.set(topic, [...(byTopic.get(topic) ?? []), buffer]);
    await session.retrying(signal, (madeProgress) => {
      const variables = { topics: [...byTopic.keys()], lastMessageId: this.#position, limit: this.#pageSize.value };
      return session.stream({ query: PAGES, variables }, signal, (result) => {
        madeProgress();
        this.#receive(dataOf(result).pages as GroupPage, byTopic);
        if (this.#admitJoining(served)) subscription.abort();
      });
    });
    // The broker completes a subscription once all its topics are closed.
    for (const buffer of served) if (this.buffers.has(buffer)) this.events.closed(buffer);
  }

  #receive({ messages, lastMessageId, closedTopics, gap }: GroupPage, byTopic: Map<string, MessageBuffer[]>): void {
    const changed = new Set<MessageBuffer>();
    const isFromNow = this.#position === undefined;
    // The broker sends this seldom. Following every page would cost a write of each quiet reader's resume record.
    const isRenewal = this.#hasHadPage && messages.length === 0 && closedTopics.length === this.#closedCount;
    this.#closedCount = closedTopics.length;
    this.#position = lastMessageId;
    this.#hasHadPage = true;
    if (isFromNow || gap !== null) {
      // A gap may be on any of the topics. Each reader goes to the log, and is told there if the gap is its own.
      // The gap can reach beyond this page, and later pages do not repeat it.
      const unsureThrough = Math.max(Number.parseInt(lastMessageId, 10), Number(gap?.throughId ?? 0));
      for (const buffer of [...byTopic.values()].flat()) {
        buffer.floor = isFromNow ? unsureThrough : Math.max(buffer.floor, unsureThrough);
        changed.add(buffer);
      }
    } else if (isRenewal) {
      for (const buffer of [...byTopic.values()].flat()) {
        buffer.renewedAt = Number.parseInt(lastMessageId, 10);
        changed.add(buffer);
      }
    } else {
      for (const message of messages) {
        for (const buffer of byTopic.get(message.topic) ?? []) {
          this.events.message(buffer, message);
          changed.add(buffer);
        }
      }
    }
    for (const buffer of closedTopics.flatMap((topic) => byTopic.get(topic) ?? [])) {
      if (this.buffers.has(buffer) && buffer.topics.every((topic) => closedTopics.includes(topic)))
        this.events.closed(buffer);
    }
    for (const buffer of changed) buffer.notify();
  }

  /** Starts the new buffers at the position of the page just received. True if that needs a new subscription. */
  #admitJoining(served: readonly MessageBuffer[]): boolean {
    const joining = [...this.#joining];
    if (joining.length === 0) return false;
    this.#joining.clear();
    const id = Number.parseInt(this.#position as string, 10);
    // The rest of a position says which removals have been told, and that does not hold for the new topics.
    this.#position = String(id);
    for (const buffer of joining) {
      buffer.floor = id;
      buffer.notify();
    }
    return joining.some((buffer) => !served.includes(buffer));
  }
}
