import { checkGrantedName, checkMayUseConsumer } from "../../model/consumers/access.js";
import { type Caller, mayRead } from "../../model/grants.js";
import { limitExceeded } from "../../model/limits.js";
import { hasExpired, type Message, weightOf } from "../../model/message.js";
import { OLDEST, parseId } from "../../model/position.js";
import type { DeadLetterRequest, DeadLetterStep } from "../../rules/consumers/dead-letters.js";
import type { ConsumerRow, Hold } from "../../rules/ports/consumer-rows.js";
import { checkLimit } from "../arguments.js";
import { type BrokerDeps, plainCaller } from "../deps.js";
import type { Log } from "../log/log.js";
import type { WaitQueues } from "./wait-queues.js";

export interface DeadLetter extends Pick<Hold, "attempts" | "reason" | "failedAt"> {
  message: Message;
}

/** The messages that consumers have given up on. */
export class DeadLetters {
  constructor(
    private readonly deps: BrokerDeps,
    private readonly log: Log,
    private readonly waitQueues: WaitQueues,
  ) {}

  /** In order of message id. Fewer than `first` come back if they would pass the size of a page. */
  async list(
    caller: Caller,
    consumer: ConsumerRow,
    first: number,
    after: string | null | undefined,
  ): Promise<DeadLetter[]> {
    const { store, clock, settings } = this.deps;
    const { name } = consumer;
    // The row may come from `stats`, where the monitor grant also shows consumers that the caller may not use.
    checkMayUseConsumer(caller, consumer);
    checkLimit(first, settings, "first");
    const letters: DeadLetter[] = [];
    let position = after == null ? OLDEST : parseId(after, "after");
    for (let bytes = 0; letters.length < first && bytes < settings.maxPageBytes; ) {
      await this.log.scheduler.next();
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
  async clear(
    caller: Caller,
    action: DeadLetterRequest["action"],
    consumer: string,
    ids: readonly string[] | null | undefined,
  ): Promise<number> {
    const { store, clock, settings } = this.deps;
    checkGrantedName(caller, consumer);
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
      this.waitQueues.changed(consumer);
      total += step.count;
      after = step.continueAfter;
    }
    return total;
  }
}
