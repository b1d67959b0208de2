import { BrokerError, hasCode } from "../../model/errors.js";
import { Queue } from "../../model/queue.js";
import { documentFor } from "../fields.js";
import { randomText } from "../random.js";
import { dataOf, type Session } from "../session.js";
import { checkRoomToPublish, isBatchTooLarge, isOverLimit } from "../sizes.js";
import type { GraphQLOperation } from "../transport.js";
import type { Published, PublishInput } from "../types.js";
import { valueToJson, WrittenJson } from "../variables.js";
import { onAbort } from "../waiting.js";
import { JoinLimit } from "./join-limit.js";

const ORDER = { sequence: "ID", producer: "ProducerInput" };
const PUBLISH = documentFor("mutation", "publish", { input: "PublishInput!", ...ORDER }, "id duplicate");
const PUBLISH_BATCH = documentFor("mutation", "publishBatch", { inputs: "[PublishInput!]!", ...ORDER }, "id duplicate");
/** A broker is sure to remember the ids of this many messages for a producer, so further ones wait to be sent. */
const MAX_MESSAGES_IN_FLIGHT = 4096;
/** With several requests under way, the broker reads one while it commits another. */
const MAX_JOINED = 32;

interface Call {
  /** Its input, or for a batch the list of them. */
  json: string;
  /** That of its first message. */
  readonly number: number;
  readonly count: number;
  readonly isBatch: boolean;
  readonly signal: AbortSignal | undefined;
  mayJoin: boolean;
  wasSent: boolean;
  /** In a joined request that has no answer. Later requests depend on that, even if this call has been aborted. */
  isJoined: boolean;
  isSettled: boolean;
  resolve(answer: unknown): void;
  reject(reason: unknown): void;
  stopListening: (() => void) | undefined;
  /** Set if it is no publish, and only keeps its place among them. */
  readonly change: Change | undefined;
}

interface Change {
  send(): Promise<unknown>;
  /** As JSON, to be looked for in the inputs of earlier calls. Empty if it depends on all of them. */
  readonly topic: string;
}

/**
 * Numbers each message and sends it until it is answered, so that it is stored once and in the order of the calls.
 *
 * The single publishes of one turn are joined into batches. Requests behind a batch say that they follow it, so if the
 * broker refuses it, it refuses them too. Then all those publishes are sent again, each alone, to get their own answers.
 */
export class Producer {
  readonly #id = randomText();
  readonly #joinLimit = new JoinLimit();
  #nextNumber = 0;
  #unsent = new Queue<Call>();
  /** In order, from the first whose answer is still needed. */
  #sent = new Queue<Call>();
  #unansweredCount = 0;
  readonly #attempts = new Set<Promise<void>>();
  /** The number of the last message that was sent in a joined batch. */
  #lastJoined: number | undefined;
  /** After failing a call, the broker fails those already sent with the same sequence, so a retry keeps their order. */
  #sequence = randomText();
  #isSendDue = false;
  #isRecovering = false;
  #failures = 0;

  constructor(private readonly session: Session) {
    session.sendHeldBack = this.#sendDue;
    session.afterPublishes = (send, signal, topic) =>
      this.#unansweredCount === 0
        ? send()
        : this.#call("", 0, true, signal, { send, topic: JSON.stringify(topic) ?? "" });
  }

  publish(input: PublishInput, signal: AbortSignal | undefined): Promise<Published> {
    return this.#call(valueToJson(input), 1, false, signal);
  }

  publishBatch(inputs: readonly PublishInput[], signal: AbortSignal | undefined): Promise<Published[]> {
    return this.#call(valueToJson([...inputs]), inputs.length, true, signal);
  }

  #call<Answer>(
    json: string,
    count: number,
    isBatch: boolean,
    signal: AbortSignal | undefined,
    change?: Change,
  ): Promise<Answer> {
    checkRoomToPublish(this.#unansweredCount);
    return new Promise((resolve, reject) => {
      const call: Call = {
        json,
        number: this.#nextNumber,
        count,
        isBatch,
        signal,
        mayJoin: !isBatch,
        wasSent: false,
        isJoined: false,
        isSettled: false,
        resolve: resolve as Call["resolve"],
        reject,
        stopListening: undefined,
        change,
      };
      this.#nextNumber += count;
      this.#unansweredCount++;
      this.#unsent.push(call);
      if (signal !== undefined) call.stopListening = onAbort(signal, () => this.#fail(call, signal.reason));
      this.#sendSoon();
    });
  }

  /** Call this before resolving or rejecting it. */
  #settle(call: Call): void {
    if (!call.isSettled) this.#unansweredCount--;
    call.isSettled = true;
    call.json = "";
    call.stopListening?.();
    while (this.#sent.at(0)?.isSettled && !this.#sent.at(0)?.isJoined) this.#sent.shift();
    if (this.#unsent.at(0) !== undefined) this.#sendSoon();
  }

  #fail(call: Call, reason: unknown): void {
    this.#settle(call);
    call.reject(reason);
  }

  #sendSoon(): void {
    if (this.#isSendDue) return;
    this.#isSendDue = true;
    // Not `queueMicrotask`, which an application's tests may have faked.
    Promise.resolve().then(this.#sendDue);
  }

  readonly #sendDue = (): void => {
    while (this.#isSendDue) {
      // False during the attempt, or the session would have later calls sent ahead of it.
      this.#isSendDue = false;
      const calls = this.#takeRequest();
      const [first] = calls;
      if (first === undefined) return;
      if (first.change === undefined) this.#attempt(calls);
      else {
        first.resolve(first.change.send());
        this.#settle(first);
      }
      this.#isSendDue = true;
    }
  };

  /** The calls for the next request, if one may be sent. */
  #takeRequest(): Call[] {
    const calls: Call[] = [];
    let characters = 0;
    for (let call = this.#unsent.at(0); call !== undefined; call = this.#unsent.at(0)) {
      if (!call.isSettled && !call.signal?.aborted) {
        const oldest = this.#sent.at(0);
        if (this.#isRecovering) break;
        if (call.change !== undefined) {
          if (calls.length > 0 || this.#hasUnanswered(call.change.topic)) break;
          this.#unsent.shift();
          return [call];
        }
        if (oldest !== undefined && call.number + call.count - oldest.number > MAX_MESSAGES_IN_FLIGHT) break;
        characters += call.json.length;
        if (calls.length > 0 && (characters > this.#joinLimit.characters || !this.#mayJoin(calls, call))) break;
        calls.push(call);
        this.#sent.push(call);
      }
      this.#unsent.shift();
    }
    return calls;
  }

  #hasUnanswered(text: string): boolean {
    for (let index = this.#sent.length - 1; index >= 0; index--) {
      const { isSettled, json } = this.#sent.at(index) as Call;
      if (!isSettled && json.includes(text)) return true;
    }
    return false;
  }

  #mayJoin(calls: readonly Call[], next: Call): boolean {
    const first = calls[0] as Call;
    if (!first.mayJoin || !next.mayJoin || calls.length === MAX_JOINED) return false;
    // A request that waits for a connection is withdrawn by its signal, so there it must have only one.
    const mayShare = next.signal === first.signal || this.session.connection.state.status === "connected";
    return mayShare && next.number === first.number + calls.length;
  }

  #attempt(calls: readonly Call[]): void {
    const first = calls[0] as Call;
    const characters = calls.reduce((sum, { json }) => sum + json.length, 0);
    const signal = calls.every((call) => call.signal === first.signal) ? first.signal : undefined;
    const attempt = this.session
      .stream(
        this.#toOperation(calls),
        signal,
        (result) => {
          const answer = Object.values(dataOf(result))[0] as Published[];
          this.#failures = 0;
          if (!first.isBatch) this.#joinLimit.accepted(characters);
          for (const [index, call] of calls.entries()) {
            call.isJoined = false;
            this.#settle(call);
            call.resolve(calls.length === 1 ? answer : (answer[index] as Published));
          }
        },
        (error) => this.#refused(calls, characters, error),
      )
      .catch((error: unknown) => {
        if (!this.session.closed.aborted) return;
        for (const call of calls) {
          call.isJoined = false;
          this.#fail(call, error);
        }
      })
      .then(() => void this.#attempts.delete(attempt));
    this.#attempts.add(attempt);
  }

  #toOperation(calls: readonly Call[]): GraphQLOperation {
    const { number, json, isBatch } = calls[0] as Call;
    const isJoined = calls.length > 1;
    const producer = {
      id: this.#id,
      number,
      answeredBelow: this.#sent.at(0)?.number,
      follows: this.#lastJoined,
      joined: isJoined || undefined,
      resent: calls.some((call) => call.wasSent) || undefined,
    };
    for (const call of calls) {
      call.wasSent = true;
      call.isJoined = isJoined;
    }
    if (isJoined) this.#lastJoined = number + calls.length - 1;
    const given = new WrittenJson(isJoined ? `[${calls.map((call) => call.json).join()}]` : json);
    return isJoined || isBatch
      ? { query: PUBLISH_BATCH, variables: { inputs: given, sequence: this.#sequence, producer } }
      : { query: PUBLISH, variables: { input: given, sequence: this.#sequence, producer } };
  }

  #refused(calls: readonly Call[], characters: number, error: unknown): void {
    const first = calls[0] as Call;
    if (this.session.closed.aborted) return;
    if (hasCode(error, "UNAVAILABLE")) this.#recover(error);
    else if (calls.length === 1) this.#fail(first, explained(error));
    else {
      if (isBatchTooLarge(error) || isOverLimit(error, "maxResultBytes")) this.#joinLimit.refused(characters);
      else this.#stopJoiningSent();
      this.#recover();
    }
  }

  /** All of them, or each further refusal would have those behind it sent yet again. */
  #stopJoiningSent(): void {
    for (let index = 0; index < this.#sent.length; index++) (this.#sent.at(index) as Call).mayJoin = false;
  }

  /** Delays new calls until the failed ones have been sent again, to keep their order. After an outage it waits. */
  async #recover(outage?: BrokerError): Promise<void> {
    if (this.#isRecovering) return;
    this.#isRecovering = true;
    // An attempt can fail before it has been listed.
    await undefined;
    await Promise.all(this.#attempts);
    if (outage !== undefined) await this.session.waitToRetry(outage, ++this.#failures);
    for (let call = this.#unsent.shift(); call !== undefined; call = this.#unsent.shift()) this.#sent.push(call);
    [this.#unsent, this.#sent] = [this.#sent, this.#unsent];
    this.#isRecovering = false;
    this.#sequence = randomText();
    this.#lastJoined = undefined;
    this.#sendSoon();
  }
}

/** A broker that knows no producers says only that the document is invalid. */
function explained(error: unknown): unknown {
  if (!hasCode(error, "BAD_USER_INPUT") || !error.message.startsWith('Unknown type "ProducerInput"')) return error;
  const message = "The broker is older than this client, and cannot take its publishes. Upgrade the broker.";
  return new BrokerError("BAD_USER_INPUT", message);
}
