import { hasCode } from "../model/errors.js";
import type { Caller } from "../model/grants.js";
import type { Message } from "../model/message.js";
import { parseId } from "../model/position.js";
import { replyTopic } from "../model/topics/replies.js";
import type { MessageAck } from "../rules/log/ack-message.js";
import { type Clock, systemClock } from "../runtime/clock.js";
import { openStore } from "../store/open-store.js";
import type { Hint } from "../store/store.js";
import { Consumers } from "./consumers/consumers.js";
import { DeadLetters } from "./consumers/dead-letters.js";
import { Work } from "./consumers/deliveries.js";
import { Verdicts } from "./consumers/settlements.js";
import { Lines } from "./consumers/wait-queues.js";
import type { Runtime, WaitingCaller } from "./deps.js";
import { Log } from "./log/log.js";
import { outwait, patiently } from "./outages.js";
import { Presence } from "./presence/presence.js";
import type { PublishInput } from "./publish/drafts.js";
import { Messages, type PublishResult, type ReplyInput } from "./publish/messages.js";
import { Quotas } from "./quotas.js";
import { Bookmarks } from "./resume/resume-records.js";
import { Cleanup } from "./retention/cleanup.js";
import { Upkeep } from "./retention/consumer-cleanup.js";
import { type BrokerSettings, DEFAULT_BROKER_SETTINGS } from "./settings.js";
import { Counters } from "./stats/counters.js";
import { Monitor } from "./stats/stats.js";
import type { Page } from "./subscribe/page.js";
import { type HistoryRequest, Reading, type SubscribeRequest, type Subscription } from "./subscribe/readers.js";
import { Topics } from "./topics/topics.js";

export interface BrokerOptions extends Partial<BrokerSettings> {
  clock?: Clock;
  /** Takes failures that no caller is waiting to hear of, and notices, as text, of outages and of a full disk. */
  report(error: unknown): void;
}

/** One durable log, with its readers, consumers and topics. It knows nothing of GraphQL or sockets. */
export class Broker {
  readonly consumers: Consumers;
  readonly deadLetters: DeadLetters;
  readonly work: Work;
  readonly verdicts: Verdicts;
  readonly topics: Topics;
  readonly presence: Presence;
  readonly cleanup: Cleanup;
  readonly quotas: Quotas;
  readonly monitor: Monitor;
  readonly #messages: Messages;
  readonly #reading: Reading;
  readonly #bookmarks: Bookmarks;
  readonly #lines: Lines;

  private constructor(
    private readonly runtime: Runtime,
    private readonly log: Log,
  ) {
    this.presence = new Presence(runtime);
    this.topics = new Topics(runtime, log);
    this.quotas = new Quotas(runtime);
    this.#messages = new Messages(runtime, log, this.quotas);
    this.#bookmarks = new Bookmarks(runtime);
    this.#reading = new Reading(runtime, log, this.#bookmarks, this.presence);
    this.#lines = new Lines(runtime, log);
    this.consumers = new Consumers(runtime, log, this.#lines);
    this.deadLetters = new DeadLetters(runtime, log, this.#lines);
    this.verdicts = new Verdicts(runtime, this.#lines);
    this.work = new Work(runtime, this.#lines, this.presence, this.verdicts);
    this.cleanup = new Cleanup(runtime, log, new Upkeep(runtime, this.consumers, this.#lines));
    this.monitor = new Monitor(runtime, log, this.presence);
    runtime.store.peers?.onHint((hint) => this.#look(hint));
  }

  static async open({ clock = systemClock, report, ...chosen }: BrokerOptions): Promise<Broker> {
    const settings = { ...DEFAULT_BROKER_SETTINGS, ...chosen };
    const counters = new Counters();
    const reportNews = (error: unknown): void => {
      // An outage or a full disk is reported once. Each piece of background work that it fails need not be.
      if (hasCode(error, "UNAVAILABLE") || hasCode(error, "STORAGE_FULL")) return;
      if (typeof error !== "string") counters.faults++;
      report(error);
    };
    const store = await openStore(settings, report);
    const runtime: Runtime = { store, clock, settings, counters, report: reportNews };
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

  get clock(): Clock {
    return this.runtime.clock;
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
  publish(caller: Caller, input: PublishInput, sequence?: string | null): Promise<PublishResult> {
    return this.#messages.publish(caller, input, sequence);
  }

  /** All or none, in order. */
  publishBatch(caller: Caller, inputs: readonly PublishInput[], sequence?: string | null): Promise<PublishResult[]> {
    return this.#messages.publishBatch(caller, inputs, sequence);
  }

  message(caller: Caller, id: string): Promise<Message | null> {
    return this.#messages.find(caller, id);
  }

  ackMessage(caller: Caller, id: string, callId?: string): Promise<MessageAck> {
    return this.#messages.ack(caller, id, callId);
  }

  reply(caller: Caller, input: ReplyInput): Promise<PublishResult> {
    return this.#messages.reply(caller, input);
  }

  /** The first reply to a message, whether it came before this call or comes within `waitMs`. */
  async replyTo(caller: WaitingCaller, id: string, waitMs: number): Promise<Message | null> {
    const page = await this.history(caller, {
      topics: [replyTopic(parseId(id, "id"))],
      newestFirst: false,
      limit: 1,
      waitMs,
    });
    return page.messages[0] ?? null;
  }

  history(caller: WaitingCaller, request: HistoryRequest): Promise<Page> {
    return this.#reading.history(caller, request);
  }

  subscribe(caller: WaitingCaller, request: SubscribeRequest): Promise<Subscription> {
    return this.#reading.subscribe(caller, request);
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
    await Promise.all([this.cleanup.stop(), this.work.drain(), this.presence.close()]);
    this.#bookmarks.close();
    await this.runtime.store.close();
  }

  /** Looks at what other brokers may have changed. A poll stands in for any hint that was lost. */
  #look(hint: Hint): void {
    const isPoll = hint.kind === "poll";
    if (isPoll || hint.kind === "log") this.log.catchUp()?.catch(this.report);
    if (isPoll || hint.kind === "presence") this.presence.refresh();
    if (isPoll) this.#lines.poll().catch(this.report);
    if (hint.kind === "consumer") this.#lines.changed(hint.name, hint.endedLeases);
  }
}
