// A broker does not announce its limits. So each size that the client picks by itself shrinks when it is refused.
import { BrokerError, hasCode } from "../model/errors.js";
import { flagName, type Limits } from "../model/limits.js";

export function isOverLimit(error: unknown, ...limits: (keyof Limits)[]): error is BrokerError {
  return hasCode(error, "LIMIT_EXCEEDED") && limits.some((limit) => error.details.limit === flagName(limit));
}

/** The limit's value, which the broker gives only in the message. */
export function allowedBy({ message }: BrokerError): number {
  return Number(/; the limit is (\d+) \(--/.exec(message)?.[1]);
}

/** The wait that a rate limit asks for. */
export function retryAfterMsOf(error: unknown): number | undefined {
  const ms = error instanceof BrokerError ? error.details.retryAfterMs : undefined;
  return typeof ms === "number" ? ms : undefined;
}

/** Whether the call did nothing, and might be accepted with fewer items. */
export function isBatchTooLarge(error: unknown): boolean {
  return isOverLimit(error, "maxBatchMessages", "maxRequestBytes", "maxRequestValues", "maxResultFields");
}

const MAX_UNANSWERED_PUBLISHES = 100_000;

export function checkRoomToPublish(unansweredCalls: number): void {
  if (unansweredCalls < MAX_UNANSWERED_PUBLISHES) return;
  const message = `${MAX_UNANSWERED_PUBLISHES} publishes are waiting for the broker. Await some before making more.`;
  throw new BrokerError("LIMIT_EXCEEDED", message);
}

/** The schema's default for most lists. */
const USUAL_PAGE_SIZE = 100;

/** The `limit` or `first` of a read. One that the user gave is never changed. */
export class PageSize {
  /** Undefined leaves it to the broker. */
  value: number | undefined;
  readonly #isGiven: boolean;

  constructor(
    given?: number | null,
    private readonly brokersDefault = USUAL_PAGE_SIZE,
  ) {
    this.value = given ?? undefined;
    this.#isGiven = given != null;
  }

  /** Halves it if the read failed for its size, and says whether to try again. */
  shrinksFor(error: unknown, refused = this.value ?? this.brokersDefault): boolean {
    if (this.#isGiven || refused <= 1) return false;
    if (!isOverLimit(error, "maxPageMessages", "maxResultFields", "maxResultBytes")) return false;
    this.value = Math.min(this.value ?? refused, Math.ceil(refused / 2));
    return true;
  }

  /** Runs `read` until it is not refused for its size. */
  async fit<Result>(read: (size: number | undefined) => Promise<Result>): Promise<Result> {
    for (;;) {
      try {
        return await read(this.value);
      } catch (error) {
        if (!this.shrinksFor(error)) throw error;
      }
    }
  }
}

const FIRST_BATCH_SIZE = 8;
const MAX_BATCH_SIZE = 1000;

/**
 * Sends items in batches that the broker accepts. The size starts small and at most doubles, because a request that is
 * far too large costs the socket, and with it the answers to other calls.
 */
export class Batcher {
  #size = FIRST_BATCH_SIZE;
  #maxSize = MAX_BATCH_SIZE;

  /** Whether these would go in one batch. */
  fits(items: readonly unknown[]): boolean {
    return items.length <= this.#size;
  }

  /**
   * Sends the batches side by side, and joins their results in order. `onFailure` gives the results for a batch that
   * failed for some other cause than its size, or was a single item. Without it, such a failure rejects.
   */
  async send<Item, Result>(
    items: readonly Item[],
    sendBatch: (batch: Item[]) => Promise<Result[]>,
    onFailure: (error: unknown, batch: Item[]) => Result[] | Promise<Result[]> = (error) => Promise.reject(error),
  ): Promise<Result[]> {
    const sendOne = async (batch: Item[]): Promise<Result[]> => {
      try {
        const results = await sendBatch(batch);
        this.#size = Math.min(Math.max(this.#size, 2 * batch.length), this.#maxSize);
        return results;
      } catch (error) {
        if (batch.length === 1 || !isBatchTooLarge(error)) return onFailure(error, batch);
        this.#maxSize = Math.min(this.#maxSize, Math.ceil(batch.length / 2));
        this.#size = Math.min(this.#size, this.#maxSize);
        return this.send(batch, sendBatch, onFailure);
      }
    };
    const batches: Item[][] = [];
    for (let from = 0; from < items.length; from += this.#size) batches.push(items.slice(from, from + this.#size));
    return (await Promise.all(batches.map(sendOne))).flat();
  }
}
