import { badInput, hasCode } from "../model/errors.js";
import { hasExpired, type Message, toMessage } from "../model/message.js";
import { OLDEST, parseId } from "../model/position.js";
import { looksLikeReceipt } from "../model/receipt.js";
import { toSelection } from "../model/selection.js";
import type { MessageAck } from "../rules/ack-message.js";
import type { Draft } from "../rules/publish.js";
import { openStore } from "../store/open-store.js";
import { type Bookmark, Bookmarks } from "./bookmarks.js";
import { Cleanup } from "./cleanup.js";
import { type Clock, systemClock } from "./clock.js";
import { Consumers } from "./consumers/consumers.js";
import { Lines } from "./consumers/lines.js";
import { Work } from "./consumers/work.js";
import { digestOf } from "./digest.js";
import { type PublishInput, toDraft, toDrafts } from "./drafts.js";
import { type HistoryRequest, type ReadRequest, readHistory } from "./history.js";
import { Log } from "./log.js";
import type { Page } from "./page.js";
import { outwait, patiently } from "./patience.js";
import type { Caller, Runtime, WaitingCaller } from "./runtime.js";
import { type BrokerSettings, DEFAULT_BROKER_SETTINGS } from "./settings.js";
import { Tail } from "./tail.js";

export interface BrokerOptions extends Partial<BrokerSettings> {
  clock?: Clock;
  /** Takes failures that no caller is waiting to hear of, and notices, as text, of the database going and coming. */
  report(error: unknown): void;
}

export interface PublishResult {
  id: number;
  duplicate: boolean;
  /** Null only for a duplicate whose first message is gone. */
  message: Message | null;
}

export interface SubscribeRequest extends ReadRequest {
  /** If given, a later request with the same id, user and selection goes on from the last confirmed position. */
  resumeId?: string;
}

export interface Subscription {
  tail: Tail;
  bookmark: Bookmark | undefined;
}

/** Publishing to and reading from one durable log. It knows nothing of GraphQL or sockets. */
export class Broker {
  readonly consumers: Consumers;
  readonly work: Work;
  readonly cleanup: Cleanup;
  readonly #bookmarks: Bookmarks;

  private constructor(
    private readonly runtime: Runtime,
    private readonly log: Log,
  ) {
    this.#bookmarks = new Bookmarks(runtime);
    const lines = new Lines(runtime, log);
    this.consumers = new Consumers(runtime, log, lines);
    this.work = new Work(runtime, lines);
    this.cleanup = new Cleanup(runtime, this.consumers);
    runtime.store.peers?.onHint((hint) => {
      if (hint.kind !== "consumer") log.catchUp()?.catch(runtime.report);
      if (hint.kind === "poll") lines.poll().catch(runtime.report);
      if (hint.kind === "consumer") lines.changed(hint.name, hint.endedLeases);
    });
  }

  static async open({ clock = systemClock, report, ...chosen }: BrokerOptions): Promise<Broker> {
    const settings = { ...DEFAULT_BROKER_SETTINGS, ...chosen };
    // The store reports an outage once. Each piece of background work that it fails need not.
    const reportFault = (error: unknown): void => void (hasCode(error, "UNAVAILABLE") || report(error));
    const runtime: Runtime = { store: await openStore(settings, report), clock, settings, report: reportFault };
    try {
      return new Broker(runtime, await Log.open(runtime));
    } catch (error) {
      await runtime.store.close();
      throw error;
    }
  }

  get settings(): BrokerSettings {
    return this.runtime.settings;
  }

  get report(): Runtime["report"] {
    return this.runtime.report;
  }

  /** Where the log is kept, for people to read. */
  get location(): string {
    return this.runtime.store.location;
  }

  get isReady(): boolean {
    return this.runtime.store.isAvailable;
  }

  /** Whether any reader is attached to the log. */
  get hasReaders(): boolean {
    return this.log.window.isWatched;
  }

  /** The position after everything committed so far. */
  async head(): Promise<number> {
    await this.log.catchUp();
    return this.log.head;
  }

  /** Resolves once the message is on disk. Messages are stored in the order of the calls. */
  async publish(caller: Caller, input: PublishInput): Promise<PublishResult> {
    const [result] = await this.#append([toDraft(input, caller, this.settings)]);
    return result as PublishResult;
  }

  /** All or none, in order. */
  async publishBatch(caller: Caller, inputs: readonly PublishInput[]): Promise<PublishResult[]> {
    return this.#append(toDrafts(inputs, caller, this.settings));
  }

  async message(id: string): Promise<Message | null> {
    const [message] = (await this.#findMessages([parseId(id, "id")])).values();
    return message ?? null;
  }

  /** Marks a message as handled. The first caller wins, and wins again if it repeats the call with the same `callId`. */
  async ackMessage(caller: Caller, id: string, callId?: string): Promise<MessageAck> {
    if (looksLikeReceipt(id)) throw badInput("ackMessage takes a message id, and this is a receipt. Pass it to ack.");
    const callDigest = callId === undefined ? null : digestOf(caller.user, callId);
    const request = { messageId: parseId(id, "id"), user: caller.user, callDigest };
    const ack = await this.runtime.store.run("ackMessage", request, this.runtime.clock.now());
    if (ack.won) this.log.window.markAcked(ack.message.id, ack.message.ackedAt as number, ack.message.ackedBy);
    return ack;
  }

  history(caller: WaitingCaller, request: HistoryRequest): Promise<Page> {
    return readHistory(this.runtime, this.log, caller, request);
  }

  /**
   * Starts from now, unless the request says otherwise, and waits for the store if that is away. The caller closes the
   * tail and ends the bookmark.
   */
  async subscribe(caller: WaitingCaller, request: SubscribeRequest): Promise<Subscription> {
    const { runtime, log } = this;
    const { lastMessageId, resumeId, since = null, until = null } = request;
    const selection = toSelection(request, caller.user, this.settings);
    const requested = lastMessageId == null ? undefined : parseId(lastMessageId, "lastMessageId");
    // In an outage, now is the last head seen. That can be early, but a later one could miss messages.
    const start = requested ?? (since === null ? await log.now().catch(() => log.head) : OLDEST);
    if (lastMessageId != null || since !== null) await this.patiently(caller, async () => log.catchUp());
    if (lastMessageId != null) log.parsePosition(lastMessageId, "lastMessageId");

    const key = resumeId === undefined ? undefined : digestOf(caller.user, resumeId, selection.identity, since, until);
    const bookmark =
      key === undefined ? undefined : await this.patiently(caller, () => this.#bookmarks.open(key, caller.user, start));
    const after = bookmark === undefined ? start : Math.max(bookmark.position, requested ?? OLDEST);
    try {
      return {
        tail: await this.patiently(caller, () => Tail.open(runtime, log, { selection, after, since, until })),
        bookmark,
      };
    } catch (error) {
      bookmark?.release();
      throw error;
    }
  }

  /** Tries `step` again each time that it fails for want of the store, until the caller has gone. */
  patiently<Result>(caller: WaitingCaller, step: () => Promise<Result>): Promise<Result> {
    return patiently(this.runtime.store, caller, step);
  }

  /** Waits for the store if `error` says that it is away. Otherwise, or once the caller has gone, throws it on. */
  outwait(caller: WaitingCaller, error: unknown): Promise<void> {
    return outwait(error, this.runtime.store, caller);
  }

  /** Finishes the commits under way and saves positions. Close the readers first. */
  async close(): Promise<void> {
    await Promise.all([this.cleanup.stop(), this.work.drain()]);
    this.#bookmarks.close();
    await this.runtime.store.close();
  }

  async #append(drafts: readonly Draft[]): Promise<PublishResult[]> {
    const { after, createdAt, ids } = await this.runtime.store.run("publish", drafts, this.runtime.clock.now());
    const appended: Message[] = [];
    const results = drafts.map((draft, index): PublishResult => {
      const id = ids[index] as number;
      if (id <= after + appended.length) return { id, duplicate: true, message: null };
      const message = toMessage(draft, id, createdAt, draft.ttlMs);
      appended.push(message);
      return { id, duplicate: false, message };
    });
    this.log.committed(after, appended);
    if (appended.length < results.length) await this.#addFirstMessages(results.filter((result) => result.duplicate));
    return results;
  }

  async #addFirstMessages(duplicates: PublishResult[]): Promise<void> {
    // The new messages beside them are stored, so a failure to read must not make the publish look failed.
    const messages = await this.#findMessages(duplicates.map((duplicate) => duplicate.id)).catch(this.report);
    for (const duplicate of duplicates) duplicate.message = messages?.get(duplicate.id) ?? null;
  }

  async #findMessages(ids: number[]): Promise<Map<number, Message>> {
    // A retried batch weighs what it first did. Small requests must not be able to load more than a large one.
    const { messages } = await this.runtime.store.reads.messagesById(ids, 2 * this.settings.maxRequestBytes);
    const now = this.runtime.clock.now();
    return new Map(messages.filter((message) => !hasExpired(message, now)).map((message) => [message.id, message]));
  }
}
