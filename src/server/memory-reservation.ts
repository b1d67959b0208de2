// A request stays as bytes, outside the heap, until it may be parsed. From then until its answer it reserves memory.
// So requests together fit the heap and leave the event loop to others, and a slow sender delays nobody.
import type { Operation } from "../graphql/execute/executor.js";
import type { BrokerError } from "../model/errors.js";
import { countValues } from "../model/json/size.js";
import { heapExceeded, type Limits, limitExceeded } from "../model/limits.js";
import type { LongWork } from "../model/long-work.js";
import { noteLargeRequest } from "../runtime/heap-growth.js";
import { MemoryBudget } from "../runtime/memory-budget.js";
import { Scheduler, type SchedulerOptions } from "../runtime/scheduler.js";
import { inSlices } from "../runtime/slices.js";

/** Requests up to this size have a queue of their own, so that they never wait for the commit of a large one. */
export const SMALL_REQUEST_BYTES = 64 * 1024;
/** Each byte of a request is in memory as text, parsed, and as the text to be stored. */
const HEAP_PER_BYTE = 3;
/** Parsed, a value takes up to this much, however short it is as text. */
const HEAP_PER_VALUE = 64;
/** A client-paced operation up to this size is not counted. The limits on their number bound those. */
const UNCOUNTED_BYTES = 32 * 1024;
/** Enough to keep the writer busy. More large requests at once would only take memory. */
const LARGE_REQUESTS_BYTES = 12 * 1024 * 1024;

interface RequestQueue {
  budget: MemoryBudget;
  scheduler: Scheduler;
  /** Requests that are partly parsed. None may begin meanwhile, since it is not yet known how much those reserve. */
  parsing: number;
}

function requestQueue(options: SchedulerOptions, maxBytes?: number): RequestQueue {
  const budget = new MemoryBudget(1 / 16, maxBytes);
  const canRun = (): boolean => budget.hasRoom && queue.parsing === 0;
  const queue = { budget, scheduler: new Scheduler({ ...options, canRun }), parsing: 0 };
  return queue;
}

const smallRequests = requestQueue({ sliceMs: 10 });
// Another client needs several passes of the event loop to be answered, and must not meet a large request in each.
const largeRequests = requestQueue({ sliceMs: 0, restsAfterMs: 50 }, LARGE_REQUESTS_BYTES);
/** For operations that last as long as their client likes. Nobody can wait for those to end, so the next is refused. */
const clientPaced = new MemoryBudget(1 / 6);
const clientPacedByUser = new Map<string | null, number>();

/** Undefined if a request of this size may be parsed now. Make its `MemoryReservation` before waiting for any I/O. */
export function waitToParse(bytes: number): Promise<void> | undefined {
  return bytes <= SMALL_REQUEST_BYTES ? smallRequests.scheduler.nowOrNext() : largeRequests.scheduler.next();
}

/** The memory that one request takes, from when it is parsed until it is answered. */
export class MemoryReservation {
  readonly #queue: RequestQueue;
  #values = 0;
  #reservedBytes = 0;
  #clientPaced: { user: string | null; bytes: number } | undefined;

  constructor(
    private readonly requestBytes: number,
    private readonly limits: Limits,
  ) {
    this.#queue = requestBytes <= SMALL_REQUEST_BYTES ? smallRequests : largeRequests;
    if (this.#queue === largeRequests) noteLargeRequest();
    this.#reserve(requestBytes * HEAP_PER_BYTE);
  }

  /** Runs the parsing of the request in time slices. */
  async parse<Parsed>(work: LongWork<Parsed>): Promise<Parsed> {
    return inSlices(work, (rest) => {
      this.#queue.parsing++;
      return rest.finally(() => {
        this.#queue.parsing--;
        this.#queue.scheduler.wake();
      });
    });
  }

  /** Call this with each JSON text in the request before parsing it. It throws if they have too many values. */
  readonly reserveFor = (json: string): void => {
    this.reserveValues(countValues(json, this.limits.maxRequestValues - this.#values));
  };

  /** The same, for text that has been counted. */
  reserveValues(values: number): void {
    const { limits } = this;
    this.#values += values;
    if (this.#values > limits.maxRequestValues) {
      throw limitExceeded(limits, "maxRequestValues", "The request has too many JSON values", "Send smaller batches.");
    }
    this.#reserve(values * HEAP_PER_VALUE);
  }

  /** Call this before running the operation. It throws if that is client-paced, and there is no room for it. */
  keepFor(operation: Operation, user: string | null): void {
    this.#reserve(operation.weight);
    if (!operation.isClientPaced) return;
    // The request's text is not kept.
    const bytes = this.#reservedBytes - this.requestBytes;
    this.release();
    if (bytes <= UNCOUNTED_BYTES) return;
    checkClientPacedRoom(user, bytes);
    addClientPaced(user, bytes);
    this.#clientPaced = { user, bytes };
  }

  release(): void {
    this.#reserve(-this.#reservedBytes);
    this.#queue.scheduler.wake();
    if (this.#clientPaced !== undefined) addClientPaced(this.#clientPaced.user, -this.#clientPaced.bytes);
    this.#clientPaced = undefined;
  }

  #reserve(bytes: number): void {
    this.#reservedBytes += bytes;
    this.#queue.budget.usedBytes += bytes;
  }
}

/** One user may have half of the budget, or else one operation of any size that fits. */
function checkClientPacedRoom(user: string | null, bytes: number): void {
  const own = clientPacedByUser.get(user) ?? 0;
  const isOverShare = user !== null && own > 0 && own + bytes > clientPaced.limitBytes / 2;
  if (!isOverShare && clientPaced.usedBytes + bytes <= clientPaced.limitBytes) return;
  const finding = `Large subscriptions and reads would hold too much memory${isOverShare ? " for one user" : ""}`;
  throw heapExceeded(finding, clientPaced.limitBytes / (isOverShare ? 2 : 1), "End some, or send a smaller filter.");
}

function addClientPaced(user: string | null, bytes: number): void {
  const own = (clientPacedByUser.get(user) ?? 0) + bytes;
  if (own === 0) clientPacedByUser.delete(user);
  else clientPacedByUser.set(user, own);
  clientPaced.usedBytes += bytes;
}

export function requestTooLarge(limits: Limits): BrokerError {
  return limitExceeded(limits, "maxRequestBytes", "The request has too many bytes", "Send smaller batches.");
}
