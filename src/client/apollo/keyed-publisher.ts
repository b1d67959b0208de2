import { BrokerError, hasCode } from "../../model/errors.js";
import { Queue } from "../../model/queue.js";
import { randomText, randomUuid } from "../random.js";
import { OperationError, type Session } from "../session.js";
import { allowedBy, checkRoomToPublish, isOverLimit } from "../sizes.js";
import type { GraphQLOperation, GraphQLResult } from "../transport.js";
import { snapshot, withoutStrings } from "../variables.js";
import { type Deferred, deferred, onAbort } from "../waiting.js";

/** Keys are all of one length, so that a broker takes all of them or none. */
const KEY_COUNT_DIGITS = 7;

/** An operation whose messages all have idempotency keys. */
export interface KeyedOperation extends GraphQLOperation {
  /** The variable that its fields take their `sequence` from. */
  sequenceVariable: string;
}

interface Call extends KeyedOperation {
  signal: AbortSignal | undefined;
  answer: Deferred<GraphQLResult>;
}

/**
 * Sends an application's own mutations in the order of the calls, many at a time, and tries each until it is answered.
 *
 * It cannot number its messages as `Producer` does. A mutation's fields run one after another, so the next mutation may
 * be stored between them, and the broker would refuse the lower number.
 */
export class KeyedPublisher {
  readonly #keyPrefix = randomText();
  #keyCount = 0;
  /** False if `--max-key-bytes` has no room for our keys. The broker then recognises a retry by its operation's id. */
  #sendsKeys = true;
  readonly #unanswered = new Set<Call>();
  /** The calls from the first change that waits for earlier publishes. */
  readonly #held = new Queue<{ isChange: boolean; start(): void }>();
  readonly #attempts = new Set<Promise<void>>();
  #isRecovering = false;
  #failures = 0;
  /** After failing a call, the broker fails those already sent with the same sequence, so a retry keeps their order. */
  #sequence = randomText();

  constructor(private readonly session: Session) {}

  newKey(): string {
    return this.#keyPrefix + (this.#keyCount++).toString(36).padStart(KEY_COUNT_DIGITS, "0");
  }

  /** Gives the first result that is not UNAVAILABLE. It may have other errors. */
  async send(operation: KeyedOperation, signal: AbortSignal | undefined): Promise<GraphQLResult> {
    const { query, operationName, variables = {}, sequenceVariable } = operation;
    checkRoomToPublish(this.#unanswered.size + this.#held.length);
    const call: Call = {
      query,
      operationName,
      variables: snapshot(variables),
      sequenceVariable,
      signal,
      answer: deferred(),
    };
    const stopListening = onAbort(signal, () => call.answer.reject(signal?.reason));
    const start = (): void => {
      if (signal?.aborted) return;
      this.#unanswered.add(call);
      if (!this.#isRecovering) this.#attempt(call);
    };
    this.#held.push({ isChange: false, start });
    this.#startHeld();
    try {
      return await call.answer.promise;
    } finally {
      stopListening();
      this.#unanswered.delete(call);
      this.#startHeld();
    }
  }

  /** Calls `send` once the publishes made so far are answered, and before any later one is sent. */
  afterPublishes(send: () => Promise<void>): Promise<void> {
    return new Promise((resolve) => {
      this.#held.push({ isChange: true, start: () => resolve(send()) });
      this.#startHeld();
    });
  }

  #startHeld(): void {
    while (this.#held.length > 0 && !(this.#held.at(0)?.isChange && this.#unanswered.size > 0))
      this.#held.shift()?.start();
  }

  #attempt(call: Call): void {
    const hasKeys = this.#sendsKeys;
    if (!hasKeys && call.id === undefined)
      Object.assign(call, { id: randomUuid(), variables: withoutStrings(call.variables ?? {}, this.#keyPrefix) });
    const { id, query, operationName, variables, sequenceVariable, signal, answer } = call;
    const attempt = this.session
      .stream(
        { id, query, operationName, variables: { ...variables, [sequenceVariable]: this.#sequence } },
        signal,
        (result) => {
          if (result.errors?.[0]?.extensions?.code === "UNAVAILABLE") throw new OperationError(result.errors);
          if (hasKeys && result.errors !== undefined) this.#checkKeysFit(new OperationError(result.errors));
          answer.resolve(result);
          this.#failures = 0;
        },
        (error) => {
          if (this.#isWorthRetrying(error) && !this.#isRecovering) this.#recover(error);
        },
      )
      .catch((error: unknown) => {
        if (!this.#isWorthRetrying(error)) answer.reject(error);
      })
      .then(() => void this.#attempts.delete(attempt));
    this.#attempts.add(attempt);
  }

  /** If they do not, it throws so that every unanswered call is sent again without them, in order. */
  #checkKeysFit(error: BrokerError): void {
    if (!isOverLimit(error, "maxKeyBytes") || !(allowedBy(error) < this.#keyPrefix.length + KEY_COUNT_DIGITS)) return;
    this.#sendsKeys = false;
    throw new BrokerError("UNAVAILABLE", error.message);
  }

  #isWorthRetrying(error: unknown): error is BrokerError {
    return hasCode(error, "UNAVAILABLE") && !this.session.closed.aborted;
  }

  /** Delays new calls until the failed ones have been sent again, to keep their order. */
  async #recover(error: BrokerError): Promise<void> {
    this.#isRecovering = true;
    await Promise.all(this.#attempts);
    await this.session.waitToRetry(error, ++this.#failures);
    this.#isRecovering = false;
    this.#sequence = randomText();
    for (const call of this.#unanswered) if (!this.#isRecovering) this.#attempt(call);
  }
}
