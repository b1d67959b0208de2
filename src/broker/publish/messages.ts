import { looksLikeReceipt } from "../../model/consumers/receipt.js";
import { BrokerError, badInput, hasCode } from "../../model/errors.js";
import { type Caller, forbidden, mayHandle, mayRead } from "../../model/grants.js";
import type { Json } from "../../model/json/json.js";
import { atOnce } from "../../model/long-work.js";
import { hasExpired, type Message, toMessage, weightOf, withKey } from "../../model/message.js";
import { parseId } from "../../model/position.js";
import { replyTopic } from "../../model/topics/replies.js";
import type { TraceContext } from "../../model/trace-context.js";
import type { OutputOf } from "../../rules/commands.js";
import { type MessageAck, noSuchMessage } from "../../rules/log/ack-message.js";
import type { PublishAnswer } from "../../rules/ports/unconfirmed-rows.js";
import type { Draft } from "../../rules/publish/draft.js";
import type { Origin, PublishRequest } from "../../rules/publish/repeats.js";
import { defer } from "../../runtime/event-loop.js";
import type { RunLongWork } from "../../runtime/slices.js";
import { Sequences } from "../../store/group.js";
import { type HookedCaller, withAllowedReads } from "../access/caller-hook.js";
import { pendingAllow, topicsToAsk } from "../access/publish-access.js";
import type { BrokerDeps } from "../deps.js";
import { digestOf } from "../digest.js";
import type { Log } from "../log/log.js";
import type { Quotas } from "../quotas.js";
import { DiskWatch } from "./disk-watch.js";
import { inBatch, locateMisfit, type PublishInput, toDraft, toDraftOnAnyTopic, toDrafts } from "./drafts.js";
import { type CheckedOrder, checkOrder, type PublishOrder } from "./order.js";
import { withRequestTrace } from "./request-trace.js";
import type { RepeatableOperation } from "./unconfirmed-answers.js";

export interface PublishingCaller extends HookedCaller {
  /** Set if the caller may send this operation again after a reconnect. */
  readonly repeatable?: RepeatableOperation;
  /** The trace of its request, for messages that have none of their own. */
  readonly trace?: TraceContext;
  /** Set if a large batch may pause for other clients. The caller's later publishes must wait meanwhile. */
  readonly runLongWork?: RunLongWork;
}

export interface PublishResult {
  id: number;
  duplicate: boolean;
  /** Null only for a duplicate whose original message is gone. */
  message: Message | null;
}

export interface ReplyInput {
  to: string;
  payload?: Json;
  headers?: Json;
}

interface Stored {
  results: PublishResult[];
  /** Those that were not duplicates. */
  appended: Message[];
}

/** Writing messages, and finding them by id. */
export class Messages {
  readonly diskWatch: DiskWatch;
  /** Those that failed for want of the application's answer, which the store never saw. */
  readonly #sequences = new Sequences();

  constructor(
    private readonly deps: BrokerDeps,
    private readonly log: Log,
    private readonly quotas: Quotas,
  ) {
    this.diskWatch = new DiskWatch(deps);
  }

  async publish(caller: PublishingCaller, input: PublishInput, order: PublishOrder = {}): Promise<PublishResult> {
    const { settings } = this.deps;
    const draft = toDraft(withRequestTrace(input, caller.trace, settings), pendingAllow(caller), settings);
    const [result] = await this.#appendIfAllowed(caller, [draft], order);
    return result as PublishResult;
  }

  async publishBatch(
    caller: PublishingCaller,
    inputs: readonly PublishInput[],
    order: PublishOrder = {},
  ): Promise<PublishResult[]> {
    const { settings } = this.deps;
    const traced = caller.trace ? inputs.map((input) => withRequestTrace(input, caller.trace, settings)) : inputs;
    const checked = (caller.runLongWork ?? atOnce)(toDrafts(traced, pendingAllow(caller), settings));
    // Without a wait where none is needed, since a publish that was sent later would overtake this one.
    const drafts = checked instanceof Promise ? await checked : checked;
    return this.#appendIfAllowed(caller, drafts, order, inBatch).catch(locateMisfit);
  }

  async reply(caller: PublishingCaller, { to, payload, headers }: ReplyInput): Promise<PublishResult> {
    const id = parseId(to, "to");
    const input = withRequestTrace({ topic: replyTopic(id), payload, headers }, caller.trace, this.deps.settings);
    const draft = toDraftOnAnyTopic(input, caller, this.deps.settings);
    // Expired messages are found too, since a request may expire while it is being handled.
    const request = await this.#findToHandle(caller, id, "reply to");
    if (request === undefined) {
      const message = `There is no message ${id} to reply to. Its id may be wrong, or it may be gone.`;
      const refusal = new BrokerError("NOT_FOUND", message);
      const [first] = await this.#refuseUnlessRepeat(caller, toRequest(caller, [draft]), refusal);
      return first as PublishResult;
    }
    const [result] = await this.#append(caller, [{ ...draft, requester: request.requester }]);
    return result as PublishResult;
  }

  async find(caller: Caller, id: string, isLeased: (message: Message) => Promise<boolean>): Promise<Message | null> {
    const [message] = (await this.#findMessages([parseId(id, "id")], 1)).values();
    if (message === undefined || mayRead(caller, message) || (await isLeased(message))) return message ?? null;
    if (mayRead(await withAllowedReads(caller, [message.topic]), message)) return message;
    throw forbidden(caller, `read the message ${message.id}`, "subscribe");
  }

  /** Marks a message as handled. The first caller wins, and wins again if it repeats the call with the same `callId`. */
  async ack(caller: Caller, id: string, callId?: string): Promise<MessageAck> {
    if (looksLikeReceipt(id)) throw badInput("ackMessage takes a message id, and this is a receipt. Pass it to ack.");
    const callDigest = callId === undefined ? null : digestOf(caller.user, callId);
    const request = { messageId: parseId(id, "id"), user: caller.user, callDigest };
    // The grant can be checked outside the transaction, since a message's topic and owner never change. A missing
    // message is refused here, or it could be published just after and be acked without a check.
    if (!caller.grants.admin && (await this.#findToHandle(caller, request.messageId, "ack")) === undefined) {
      throw noSuchMessage(request.messageId);
    }
    const ack = await this.deps.store.run("ackMessage", request, this.deps.clock.now());
    if (ack.won) {
      this.log.window.markAcked(ack.message.id, ack.message.ackedAt as number, ack.message.ackedBy);
      this.deps.counters.acked++;
    }
    return ack;
  }

  async #findToHandle(caller: Caller, id: number, action: string): Promise<Message | undefined> {
    const [message] = (await this.deps.store.reads.messagesById([id], 1)).messages;
    if (message === undefined || mayHandle(caller, message)) return message;
    if (mayHandle(await withAllowedReads(caller, [message.topic]), message)) return message;
    throw forbidden(caller, `${action} the message ${id}`, "subscribe");
  }

  /** For drafts that were checked under `pendingAllow`. */
  #appendIfAllowed(
    caller: PublishingCaller,
    drafts: readonly Draft[],
    given: PublishOrder,
    locate?: (error: BrokerError, index: number) => BrokerError,
  ): Promise<PublishResult[]> {
    const { hook } = caller;
    const order = checkOrder(caller.user, given);
    if (hook === undefined) return this.#append(caller, drafts, order);
    const append = (): Promise<PublishResult[]> => {
      this.#sequences.check(order.sequence);
      return this.#append(caller, drafts, order);
    };
    return hook.writeInOrder(topicsToAsk(caller, drafts), append, (error) => {
      if (error.code === "UNAVAILABLE") this.#sequences.break(order.sequence);
      const index = drafts.findIndex(({ topic }) => topic === error.details.topic);
      const refusal = locate && index !== -1 ? locate(error, index) : error;
      return this.#refuseUnlessRepeat(caller, toRequest(caller, drafts, order), refusal, order);
    });
  }

  async #append(
    caller: PublishingCaller,
    drafts: readonly Draft[],
    order: CheckedOrder = {},
  ): Promise<PublishResult[]> {
    const request = toRequest(caller, drafts, order);
    const { store, clock, counters, settings } = this.deps;
    request.maxKeyBytes = settings.maxKeyBytes;
    request.maxLogBytes = settings.maxLogBytes;
    const startedAt = performance.now();
    let stored: OutputOf<"publish">;
    let refund: (() => void) | undefined;
    try {
      refund = this.quotas.spendOnPublish(caller.user, drafts, { mayOverdraw: !order.isJoined });
      stored = await store.run("publish", request, clock.now(), order.sequence);
    } catch (error) {
      this.diskWatch.failed(error);
      // The producer will send these messages again, and must not pay for them twice.
      if (order.isJoined || (order.producer && hasCode(error, "UNAVAILABLE"))) refund?.();
      // The rate limit and a full disk refuse a publish before the rule has seen it.
      if (!hasCode(error, "LIMIT_EXCEEDED") && !hasCode(error, "STORAGE_FULL")) throw error;
      return this.#refuseUnlessRepeat(caller, request, error, order);
    }
    counters.commits.add(performance.now() - startedAt);
    if (stored.isRepeat) return this.#answerAgain(caller, request, stored);
    if (stored.groupId !== undefined) caller.repeatable?.stored(stored.groupId);
    const { results, appended } = this.announce(drafts, stored);
    if (appended.length < results.length) await this.#loadOriginals(results, drafts);
    return results;
  }

  /** Shows readers what the publish rule stored. Call it as soon as the commit is answered, to keep the log's order. */
  announce(drafts: readonly Draft[], stored: OutputOf<"publish">): Stored {
    const { log } = this;
    const { after, removals } = stored;
    const outcome = toResults(drafts, stored);
    const { appended } = outcome;
    log.committed(after, appended);
    this.deps.counters.published += appended.length;
    if (appended.length > 0) this.diskWatch.stored();
    for (const { topic, id, closesTopic, requester } of appended) {
      if (!closesTopic) continue;
      log.window.announceClosed({ name: topic, lastMessageId: id });
      this.deps.audit({ user: requester }, "closeTopic", topic);
    }
    // A topic's cap removed messages in this commit. Let live readers take them from the window before evicting them.
    if (removals !== undefined) defer(() => log.removed(removals));
    return outcome;
  }

  /** A refusal says that nothing was stored, which is not true of a repeat. */
  async #refuseUnlessRepeat(
    caller: PublishingCaller,
    request: PublishRequest,
    refusal: unknown,
    order: CheckedOrder = {},
  ): Promise<PublishResult[]> {
    const { drafts, origin, producer } = request;
    if (producer !== undefined && order.isResent) {
      const ids = await this.deps.store.run(
        "findProducedIds",
        { producer, count: drafts.length },
        this.deps.clock.now(),
        order.sequence,
      );
      if (ids === undefined) throw refusal;
      const results = ids.map((id) => ({ id, duplicate: true, message: null }));
      await this.#loadOriginals(results, drafts);
      return results;
    }
    if (origin === null || !caller.repeatable?.mayBeRepeat) throw refusal;
    const first = await this.deps.store.run("findFirstAnswer", { drafts, origin }, this.deps.clock.now());
    if (first === undefined) throw refusal;
    return this.#answerAgain(caller, request, first);
  }

  /** The application made one call, so it gets the answer that it missed, with `duplicate` as it was then. */
  async #answerAgain(
    caller: PublishingCaller,
    request: PublishRequest,
    first: PublishAnswer,
  ): Promise<PublishResult[]> {
    caller.repeatable?.repeated(request.origin as Origin);
    const { results, appended } = toResults(request.drafts, first);
    if (appended.length < results.length) await this.#loadOriginals(results, request.drafts);
    return results;
  }

  async #loadOriginals(results: readonly PublishResult[], drafts: readonly Draft[]): Promise<void> {
    const duplicates = results.filter((result) => result.duplicate);
    // Load no more than the request's own size plus one page. That covers a retried batch, and keeps a small request
    // from loading hundreds of large messages.
    const maxBytes = drafts.reduce((sum, draft) => sum + weightOf(draft), this.deps.settings.maxPageBytes);
    await this.log.scheduler.next();
    // The batch's new messages are already stored, so a failed read must not fail the publish.
    const ids = duplicates.map((duplicate) => duplicate.id);
    const messages = await this.#findMessages(ids, maxBytes).catch(this.deps.report);
    for (const duplicate of duplicates) duplicate.message = messages?.get(duplicate.id) ?? null;
  }

  async #findMessages(ids: number[], maxBytes: number): Promise<Map<number, Message>> {
    const { messages } = await this.deps.store.reads.messagesById(ids, maxBytes);
    const now = this.deps.clock.now();
    return new Map(messages.filter((message) => !hasExpired(message, now)).map((message) => [message.id, message]));
  }
}

/** Where every message has an idempotency key or a producer's number, those already stop a repeat. */
function toRequest(
  caller: PublishingCaller,
  drafts: readonly Draft[],
  { producer }: CheckedOrder = {},
): PublishRequest {
  if (producer !== undefined) return { drafts, origin: null, producer };
  const repeatable = drafts.some((draft) => draft.dedupeDigest === null) ? caller.repeatable : undefined;
  return { drafts, origin: repeatable?.nextField(caller.user) ?? null };
}

function toResults(drafts: readonly Draft[], { after, createdAt, aheadMs, ids, keys }: OutputOf<"publish">): Stored {
  const appended: Message[] = [];
  const results = drafts.map((draft, index): PublishResult => {
    const id = ids[index] as number;
    if (id <= after + appended.length) return { id, duplicate: true, message: null };
    const message = toMessage(keys ? withKey(draft, keys[index] ?? null) : draft, id, createdAt, draft.ttlMs, aheadMs);
    appended.push(message);
    return { id, duplicate: false, message };
  });
  return { results, appended };
}
