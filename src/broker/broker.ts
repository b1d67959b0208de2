import { type BrokerError, hasCode } from "../model/errors.js";
import type { Caller } from "../model/grants.js";
import type { Message } from "../model/message.js";
import { parseId } from "../model/position.js";
import { replyTopic } from "../model/topics/replies.js";
import type { MessageAck } from "../rules/log/ack-message.js";
import { type Clock, systemClock } from "../runtime/clock.js";
import { openStore } from "../store/open-store.js";
import type { Hint } from "../store/store.js";
import { AccessChanges } from "./access/access-changes.js";
import { type AuditEntry, auditTo } from "./access/audit.js";
import { Authorizer, type AuthorizerSettings } from "./access/authorizer.js";
import type { Authorize } from "./access/question-queue.js";
import { Revocations } from "./access/revocations.js";
import { RevokedTokens } from "./access/revoked-tokens.js";
import { DatabaseClock } from "./cluster/database-clock.js";
import { Configuration } from "./config/configuration.js";
import { Consumers } from "./consumers/consumers.js";
import { DeadLetters } from "./consumers/dead-letters.js";
import { Deliveries } from "./consumers/deliveries.js";
import { Jobs } from "./consumers/jobs.js";
import { Settlements } from "./consumers/settlements.js";
import { WaitQueues } from "./consumers/wait-queues.js";
import type { BrokerDeps, WaitingCaller } from "./deps.js";
import { EventTypes } from "./event-types/event-types.js";
import { ClockWatch } from "./log/clock-watch.js";
import { Log } from "./log/log.js";
import { retryWhileUnavailable, waitUntilAvailable } from "./outages.js";
import { Presence } from "./presence/presence.js";
import { AnswerCleanup } from "./publish/answer-cleanup.js";
import type { PublishInput } from "./publish/drafts.js";
import { Messages, type PublishingCaller, type PublishResult, type ReplyInput } from "./publish/messages.js";
import type { PublishOrder } from "./publish/order.js";
import { UnconfirmedAnswers } from "./publish/unconfirmed-answers.js";
import { Quotas } from "./quotas.js";
import { NamedRecords } from "./resume/named-records.js";
import { ResumeRecords } from "./resume/resume-records.js";
import { Cleanup } from "./retention/cleanup.js";
import { ConsumerCleanup } from "./retention/consumer-cleanup.js";
import { OccurrenceChecks } from "./schedules/occurrence-checks.js";
import { ScheduleTimer } from "./schedules/schedule-timer.js";
import { Schedules } from "./schedules/schedules.js";
import { type BrokerSettings, DEFAULT_BROKER_SETTINGS } from "./settings.js";
import { Counters } from "./stats/counters.js";
import { DropLog } from "./stats/drop-log.js";
import { StatsReader } from "./stats/stats.js";
import type { Page } from "./subscribe/page.js";
import { type HistoryRequest, Readers, type SubscribeRequest, type Subscription } from "./subscribe/readers.js";
import { Topics } from "./topics/topics.js";

export interface BrokerOptions extends Partial<BrokerSettings> {
  /** By default the system's, and on Postgres the database's. */
  clock?: Clock;
  /** Receives errors from background work, and text notices of outages and of a full disk. */
  report(error: unknown): void;
  /** Receives a line for jobs and dead letters that are dropped. Without it they are only counted. */
  reportDrops?(notice: string): void;
  /** Receives each destructive or administrative act. */
  audit?(entry: AuditEntry): void;
}

/** One durable log, with its readers, consumers and topics. It knows nothing of GraphQL or sockets. */
export class Broker {
  readonly accessChanges: AccessChanges;
  readonly revocations: Revocations;
  readonly revokedTokens: RevokedTokens;
  readonly consumers: Consumers;
  readonly deadLetters: DeadLetters;
  readonly jobs: Jobs;
  readonly deliveries: Deliveries;
  readonly settlements: Settlements;
  readonly topics: Topics;
  readonly types: EventTypes;
  readonly schedules: Schedules;
  readonly configuration: Configuration;
  readonly namedRecords: NamedRecords;
  readonly presence: Presence;
  readonly cleanup: Cleanup;
  readonly quotas: Quotas;
  readonly monitor: StatsReader;
  readonly #messages: Messages;
  readonly #answerCleanup: AnswerCleanup;
  readonly #occurrenceChecks: OccurrenceChecks;
  readonly #scheduleTimer: ScheduleTimer;
  readonly #readers: Readers;
  readonly #resumeRecords: ResumeRecords;
  readonly #waitQueues: WaitQueues;
  readonly #clockWatch: ClockWatch;

  private constructor(
    private readonly deps: BrokerDeps,
    private readonly log: Log,
    private readonly dropLog: DropLog,
  ) {
    this.accessChanges = new AccessChanges(deps, log);
    this.revocations = new Revocations(deps, this.accessChanges);
    this.revokedTokens = new RevokedTokens(deps, this.log, this.accessChanges);
    this.presence = new Presence(deps, log.scheduler);
    this.topics = new Topics(deps, log);
    this.types = new EventTypes(deps, log);
    this.quotas = new Quotas(deps);
    this.#messages = new Messages(deps, log, this.quotas);
    this.#occurrenceChecks = new OccurrenceChecks(this.quotas);
    this.#scheduleTimer = new ScheduleTimer(deps, this.#messages, this.#occurrenceChecks);
    log.onSchedulesDue = (instant) => this.#scheduleTimer.wakeBy(instant);
    this.schedules = new Schedules(deps, this.quotas, this.#scheduleTimer, log.scheduler);
    this.#answerCleanup = new AnswerCleanup(deps);
    this.#resumeRecords = new ResumeRecords(deps);
    this.namedRecords = new NamedRecords(deps, log);
    this.#readers = new Readers(deps, log, this.#resumeRecords, this.presence, this.revokedTokens);
    this.#waitQueues = new WaitQueues(deps, log);
    this.consumers = new Consumers(deps, log, this.#waitQueues);
    this.deadLetters = new DeadLetters(deps, log, this.#waitQueues);
    this.jobs = new Jobs(deps, log, this.consumers);
    this.settlements = new Settlements(deps, log, this.#waitQueues);
    this.deliveries = new Deliveries(deps, this.#waitQueues, this.presence, this.settlements, this.revokedTokens);
    this.#clockWatch = new ClockWatch(deps, this.#waitQueues);
    this.configuration = new Configuration(deps, {
      revokedTokens: this.revokedTokens,
      log,
      consumers: this.consumers,
      quotas: this.quotas,
      scheduleTimer: this.#scheduleTimer,
      types: this.types,
    });
    this.cleanup = new Cleanup(
      deps,
      log,
      new ConsumerCleanup(deps, this.consumers, this.#waitQueues),
      this.#answerCleanup,
      this.#clockWatch,
    );
    this.monitor = new StatsReader(deps, log, this.presence, this.consumers);
    deps.store.peers?.onHint((hint) => this.#onHint(hint));
  }

  static async open({
    clock: givenClock,
    report,
    reportDrops = () => undefined,
    audit,
    ...chosen
  }: BrokerOptions): Promise<Broker> {
    const settings = { ...DEFAULT_BROKER_SETTINGS, ...chosen };
    const counters = new Counters();
    const reportUnlessOutage = (error: unknown): void => {
      // An outage or a full disk is reported once when it begins, and not for each background task that it fails.
      if (hasCode(error, "UNAVAILABLE") || hasCode(error, "STORAGE_FULL")) return;
      if (typeof error !== "string") counters.faults++;
      report(error);
    };
    const store = await openStore(settings, report);
    const clock = givenClock ?? (store.peers ? new DatabaseClock(store.peers) : systemClock);
    store.readClock = () => clock.now();
    const dropLog = new DropLog(clock, reportDrops);
    store.onJobEvents = (events) => {
      for (const event of events) counters.jobs.add(event);
      dropLog.add(events);
    };
    const deps: BrokerDeps = {
      store,
      clock,
      settings,
      counters,
      audit: auditTo(audit, report),
      report: reportUnlessOutage,
    };
    let broker: Broker | undefined;
    try {
      if (clock instanceof DatabaseClock) await clock.synchronize();
      broker = new Broker(deps, await Log.open(deps), dropLog);
      await broker.revokedTokens.refresh();
      await broker.types.load();
      await broker.#clockWatch.check();
      return broker;
    } catch (error) {
      await (broker ?? store).close();
      throw error;
    }
  }

  get settings(): BrokerSettings {
    return this.deps.settings;
  }

  get report(): BrokerDeps["report"] {
    return this.deps.report;
  }

  /** Where the log is kept, for people to read. */
  get location(): string {
    return this.deps.store.location;
  }

  get isReady(): boolean {
    return this.deps.store.isAvailable;
  }

  /** Resolves if another node changes the database's format. This broker can then do nothing but close. */
  get formatChanged(): Promise<BrokerError> {
    return this.deps.store.formatChanged ?? new Promise(() => undefined);
  }

  get clock(): Clock {
    return this.deps.clock;
  }

  /** The position after everything committed so far. */
  async head(): Promise<number> {
    // A reader that starts from here must get what its program publishes straight after asking.
    const [head] = await Promise.all([this.log.now(), this.log.catchUp()]);
    return head;
  }

  hasPosition(text: string): Promise<boolean> {
    return this.log.hasPosition(text);
  }

  /** Resolves once the message is on disk. Messages are stored in the order of the calls. */
  publish(caller: PublishingCaller, input: PublishInput, order?: PublishOrder): Promise<PublishResult> {
    return this.#messages.publish(caller, input, order);
  }

  /** All or none, in order. */
  publishBatch(
    caller: PublishingCaller,
    inputs: readonly PublishInput[],
    order?: PublishOrder,
  ): Promise<PublishResult[]> {
    return this.#messages.publishBatch(caller, inputs, order);
  }

  /** For a server whose application decides on access. The server must close it. */
  openAuthorizer(authorize: Authorize, settings: AuthorizerSettings): Authorizer {
    const authorizer = new Authorizer(this.deps, this.accessChanges, authorize, settings);
    this.#occurrenceChecks.askThrough(authorizer);
    return authorizer;
  }

  /** For a connection whose client sends unanswered publishes again. `onDue` says that it is time to ping it. */
  trackAnswers(onDue: () => void): UnconfirmedAnswers {
    return new UnconfirmedAnswers(this.deps, this.#answerCleanup, onDue);
  }

  message(caller: Caller, id: string): Promise<Message | null> {
    return this.#messages.find(caller, id, (message) => this.jobs.isLeasedBy(caller, message));
  }

  ackMessage(caller: Caller, id: string, callId?: string): Promise<MessageAck> {
    return this.#messages.ack(caller, id, callId);
  }

  reply(caller: PublishingCaller, input: ReplyInput): Promise<PublishResult> {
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
    return this.#readers.history(caller, request);
  }

  subscribe(caller: WaitingCaller, request: SubscribeRequest): Promise<Subscription> {
    return this.#readers.subscribe(caller, request);
  }

  /** Retries `step` while it fails with UNAVAILABLE, until the caller has gone. */
  retryWhileUnavailable<Result>(caller: WaitingCaller, step: () => Promise<Result>): Promise<Result> {
    return retryWhileUnavailable(this.deps.store, caller, step);
  }

  /** If `error` is UNAVAILABLE, waits for the store. Rethrows any other error, or this one once the caller has gone. */
  waitUntilAvailable(caller: WaitingCaller, error: unknown): Promise<void> {
    return waitUntilAvailable(error, this.deps.store, caller);
  }

  /** Finishes the commits under way and saves positions. Close the readers first. */
  async close(): Promise<void> {
    await Promise.all([
      this.cleanup.stop(),
      this.#scheduleTimer.stop(),
      this.deliveries.drain(),
      this.presence.close(),
    ]);
    this.#resumeRecords.close();
    this.#answerCleanup.close();
    await this.deps.store.close();
    this.dropLog.close();
  }

  /** Reloads what other brokers may have changed. A poll checks everything, in case a hint was lost. */
  #onHint(hint: Hint): void {
    const isPoll = hint.kind === "poll";
    if (isPoll) this.log.catchUp()?.catch(this.report);
    if (hint.kind === "log") this.log.heardOf(hint.commit)?.catch(this.report);
    if (isPoll || hint.kind === "presence") this.presence.refresh();
    if (isPoll) this.presence.members.refresh(null);
    if (hint.kind === "members") {
      this.presence.members.start();
      this.presence.members.refresh(hint.topics);
    }
    if (isPoll) this.#waitQueues.poll().catch(this.report);
    if (isPoll) this.revokedTokens.refresh()?.catch(this.report);
    if (hint.kind === "consumer") this.#waitQueues.changed(hint.name, hint.endedLeases);
  }
}
