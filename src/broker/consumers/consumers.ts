import { randomInt } from "node:crypto";
import { checkConsumerGrant, checkMayUseConsumer, mayUseConsumer } from "../../model/consumer-access.js";
import { badInput, hasCode } from "../../model/errors.js";
import { ANYONE, type Caller, forbidden, mayRead } from "../../model/grants.js";
import { limitExceeded } from "../../model/limits.js";
import { hasExpired, type Message, weightOf } from "../../model/message.js";
import { OLDEST, parseId } from "../../model/position.js";
import { checkConsumerName, PatternSet } from "../../model/topics.js";
import { hasHolds } from "../../rules/claims.js";
import { type ConsumerRow, type Hold, UNSETTLED_STATES } from "../../rules/consumer-rows.js";
import type { Placement } from "../../rules/consumers.js";
import type { DeadLetterRequest, DeadLetterStep } from "../../rules/dead-letters.js";
import type { RemovalState } from "../../rules/retention-rows.js";
import type { Log, Start } from "../log.js";
import { checkLimit } from "../page.js";
import { plainCaller, type Runtime } from "../runtime.js";
import { type ConsumerInput, toChanges } from "./consumer-input.js";
import type { Lines } from "./lines.js";

export interface DeadLetter extends Pick<Hold, "attempts" | "reason" | "failedAt"> {
  message: Message;
}

export interface SeekRequest {
  name: string;
  lastMessageId?: string | null;
  since?: number | null;
}

const CONSUMERS_PER_STEP = 100;

/** Making, changing and inspecting consumers. Their work goes through `Work`. */
export class Consumers {
  /** Where the search for idle consumers has got to. */
  #sweptThrough = "";
  /** Where the review of removals has got to, and the last removal when it began. */
  #review = { after: "", lastRemoval: 0 };

  constructor(
    private readonly runtime: Runtime,
    private readonly log: Log,
    private readonly lines: Lines,
  ) {}

  /** Creates a consumer, or changes the settings given. With "keep", one that exists must have the same topics. */
  async put(caller: Caller, input: ConsumerInput, ifExists: "change" | "keep" = "change"): Promise<ConsumerRow> {
    const { store, clock, settings } = this.runtime;
    checkName(caller, input.name);
    const changes = toChanges(input, settings);
    const atHead = async (): Promise<Placement> => toPlacement({ id: await this.log.now(), told: 0, gap: null });
    // A position is ignored once the consumer exists, even one that a new consumer would be refused.
    const unlessItExists = async (error: unknown): Promise<Placement> => {
      if (hasCode(error, "BAD_USER_INPUT") && (await store.reads.consumer(input.name)) !== undefined) return atHead();
      throw error;
    };
    const placement = await (input.lastMessageId == null ? atHead() : this.#place(input).catch(unlessItExists));
    const request = {
      consumer: input.name,
      changes,
      caller: plainCaller(caller),
      placement,
      ifExists,
      maxConsumersPerUser: settings.maxConsumersPerUser,
    };
    const now = clock.now();
    let consumer: ConsumerRow | null = null;
    while (consumer === null) consumer = await store.run("putConsumer", request, now);
    this.lines.changed(input.name);
    return consumer;
  }

  async seek(caller: Caller, request: SeekRequest): Promise<ConsumerRow> {
    const { store, clock } = this.runtime;
    checkName(caller, request.name);
    if (request.lastMessageId == null && request.since == null) {
      throw badInput('Say where to move the consumer: give lastMessageId ("0" for the oldest message), or since.');
    }
    const topics = (await store.reads.consumer(request.name))?.settings.topics;
    const placement = await this.#place(request, topics);
    const now = clock.now();
    let consumer: ConsumerRow | null = null;
    const move = { consumer: request.name, caller: plainCaller(caller), placement };
    while (consumer === null) consumer = await store.run("seekConsumer", move, now);
    this.lines.changed(request.name);
    return consumer;
  }

  /** False if there was none. */
  async delete(caller: Caller, name: string, onlyIfIdle = false): Promise<boolean> {
    const { store, clock } = this.runtime;
    checkName(caller, name);
    const request = { consumer: name, caller: plainCaller(caller), onlyIfIdle };
    let wasDeleted: boolean | null = null;
    while (wasDeleted === null) wasDeleted = await store.run("deleteConsumer", request, clock.now());
    if (wasDeleted) this.lines.changed(name);
    return wasDeleted;
  }

  /** One step of cleanup. Returns whether there may be more to do. */
  async deleteIdle(): Promise<boolean> {
    const { store, clock } = this.runtime;
    const names = await store.reads.idleConsumerNames(clock.now(), this.#sweptThrough, CONSUMERS_PER_STEP);
    await Promise.all(names.filter((name) => !this.lines.has(name)).map((name) => this.delete(ANYONE, name, true)));
    this.#sweptThrough = names[CONSUMERS_PER_STEP - 1] ?? "";
    return this.#sweptThrough !== "";
  }

  /** One step of cleanup, which drops holds whose messages are gone. Returns whether there may be more to do. */
  async reviewRemovals(): Promise<boolean> {
    const { reads } = this.runtime.store;
    const removals = await reads.removalState();
    if (this.#review.after === "" && this.#review.lastRemoval === removals.lastRemoval) return false;
    const consumers = await reads.consumersAfter(this.#review.after, CONSUMERS_PER_STEP);
    const stale = consumers.filter((consumer) => hasHolds(consumer) && consumer.reviewed < removals.lastRemoval);
    for (const consumer of stale) await this.#upToDate(consumer, removals);
    const lastRemoval = this.#review.after === "" ? removals.lastRemoval : this.#review.lastRemoval;
    this.#review = { after: consumers[CONSUMERS_PER_STEP - 1]?.name ?? "", lastRemoval };
    return this.#review.after !== "";
  }

  async get(caller: Caller, name: string): Promise<ConsumerRow | undefined> {
    checkName(caller, name);
    const { reads } = this.runtime.store;
    const [consumer, removals] = await Promise.all([reads.consumer(name), reads.removalState()]);
    if (consumer !== undefined) checkMayUseConsumer(caller, consumer);
    return this.#upToDate(consumer, removals);
  }

  /** Those that the caller may use, in order of name. */
  async list(caller: Caller, first: number, after: string | null | undefined): Promise<ConsumerRow[]> {
    const { store, settings } = this.runtime;
    if (after) checkConsumerName(after);
    if (!caller.grants.admin && caller.grants.consume.length === 0)
      throw forbidden(caller, "list consumers", "consume");
    const stored = await this.#findUsable(caller, after ?? "", checkLimit(first, settings, "first"));
    const removals = await store.reads.removalState();
    const consumers = await Promise.all(stored.map((consumer) => this.#upToDate(consumer, removals)));
    return consumers.filter((consumer) => consumer !== undefined);
  }

  /** Every message of the consumer's up to here is acked or dead. */
  async settledThrough({ name, reached }: ConsumerRow): Promise<number> {
    const [first] = await this.runtime.store.reads.holdsIn(name, UNSETTLED_STATES, OLDEST, 1);
    return Math.min(reached, first === undefined ? reached : first.messageId - 1);
  }

  /** The messages on its topics that it has not reached yet, before its filter. It may have been counted already. */
  async backlog({ settings, reached, backlog }: ConsumerRow & { backlog?: number }): Promise<number> {
    return backlog ?? this.log.count(new PatternSet(settings.topics), reached);
  }

  /** In order of message id. Fewer than `first` come back if they would pass the size of a page. */
  async deadLetters(
    caller: Caller,
    consumer: ConsumerRow,
    first: number,
    after: string | null | undefined,
  ): Promise<DeadLetter[]> {
    const { store, clock, settings } = this.runtime;
    const { name } = consumer;
    // The monitor grant shows consumers that are not the caller's.
    checkMayUseConsumer(caller, consumer);
    checkLimit(first, settings, "first");
    const letters: DeadLetter[] = [];
    let position = after == null ? OLDEST : parseId(after, "after");
    for (let bytes = 0; letters.length < first && bytes < settings.maxPageBytes; ) {
      await this.log.turns.next();
      const holds = await store.reads.holdsIn(name, ["dead"], position, first - letters.length);
      const byId = new Map(holds.map((hold) => [hold.messageId, hold]));
      if (byId.size === 0) break;
      const { messages, stoppedAt } = await store.reads.messagesById([...byId.keys()], settings.maxPageBytes - bytes);
      // A dead letter can be from a topic that the consumer no longer selects.
      for (const message of messages.filter((each) => !hasExpired(each, clock.now()) && mayRead(caller, each))) {
        letters.push({ ...(byId.get(message.id) as Hold), message });
        bytes += weightOf(message);
      }
      position = stoppedAt ?? Math.max(...byId.keys());
    }
    return letters;
  }

  /** Redrives or discards all dead letters, or those with `messageIds`, and returns their number. */
  async clearDeadLetters(
    caller: Caller,
    action: DeadLetterRequest["action"],
    consumer: string,
    ids: readonly string[] | null | undefined,
  ): Promise<number> {
    const { store, clock, settings } = this.runtime;
    checkName(caller, consumer);
    if (ids != null && ids.length > settings.maxBatchMessages) {
      throw limitExceeded(settings, "maxBatchMessages", `messageIds has ${ids.length} ids`, "Split it.");
    }
    const messageIds = ids?.map((id) => parseId(id, "messageIds")) ?? null;
    let total = 0;
    for (let after: number | null = OLDEST; after !== null; ) {
      const step: DeadLetterStep = await store.run(
        "clearDeadLetters",
        { consumer, caller: plainCaller(caller), action, messageIds, after },
        clock.now(),
      );
      this.lines.changed(consumer);
      total += step.count;
      after = step.continueAfter;
    }
    return total;
  }

  async #findUsable(caller: Caller, after: string, limit: number): Promise<ConsumerRow[]> {
    const usable: ConsumerRow[] = [];
    for (let from: string | undefined = after; from !== undefined && usable.length < limit; ) {
      await this.log.turns.next();
      const rows: ConsumerRow[] = await this.runtime.store.reads.consumersAfter(from, CONSUMERS_PER_STEP);
      usable.push(...rows.filter((consumer) => mayUseConsumer(caller, consumer)));
      from = rows[CONSUMERS_PER_STEP - 1]?.name;
      const bytes = usable.slice(0, limit).reduce((sum, consumer) => sum + selectionBytes(consumer), 0);
      if (bytes > this.runtime.settings.maxResultBytes) {
        const finding = "The consumers' topics and filters have too many bytes";
        throw limitExceeded(this.runtime.settings, "maxResultBytes", finding, "Ask for fewer at a time.");
      }
    }
    return usable.slice(0, limit);
  }

  /** `since` goes to the first message that is left, so what it passes over on `topics` is a gap. */
  async #place({ lastMessageId, since = null }: SeekRequest, topics?: readonly string[]): Promise<Placement> {
    const reader = topics && { patterns: new PatternSet(topics), end: Number.POSITIVE_INFINITY };
    return toPlacement(await this.log.locate(await this.log.requested(lastMessageId, since), since, reader));
  }

  /** Leases that ran out while nobody pulled, and messages that were removed, are dealt with so that the row is true. */
  async #upToDate(consumer: ConsumerRow | undefined, { lastRemoval }: RemovalState): Promise<ConsumerRow | undefined> {
    const { store, clock } = this.runtime;
    const now = clock.now();
    if (consumer === undefined) return undefined;
    const isDue = (consumer.nextDueAt ?? Infinity) <= now || consumer.clearing !== undefined;
    if (!isDue && consumer.reviewed >= lastRemoval) return consumer;
    while (await store.run("reviewConsumer", { consumer: consumer.name }, now));
    if (consumer.reviewed < lastRemoval && hasHolds(consumer)) this.lines.nudge(consumer.name);
    return store.reads.consumer(consumer.name);
  }
}

function checkName(caller: Caller, name: string): void {
  checkConsumerName(name);
  checkConsumerGrant(caller, name);
}

function selectionBytes({ settings: { topics, filterText } }: ConsumerRow): number {
  return topics.reduce((sum, pattern) => sum + pattern.length, filterText?.length ?? 0);
}

function toPlacement(start: Start): Placement {
  return { ...start, epoch: randomInt(2 ** 48 - 1) };
}
