import type { Client, Published, PublishInput } from "../../../client/index.js";
import { retryAfterMsOf } from "../../../client/sizes.js";
import { withoutTraceIfTooLarge } from "../../../client/tracing.js";
import { sleep } from "../../../client/waiting.js";
import { BrokerError, withLocation } from "../../../model/errors.js";
import { RawJson } from "../../../model/json/json.js";
import { DEFAULT_LIMITS, flagName } from "../../../model/limits.js";
import { nthIdempotencyKey } from "../../../model/message.js";
import { plural } from "../../../model/text.js";
import { readTraceContext, withTraceContext } from "../../../model/trace-context.js";
import type { TimedCall } from "../../connect.js";
import type { Payload } from "./payloads.js";

type SharedFields = Pick<PublishInput, "topic" | "key" | "headers" | "ttl" | "idempotencyKey">;

const FIRST_BATCH_BYTES = 1024 * 1024;
/** For the names of a message's fields, and its idempotency key. */
const ENVELOPE_BYTES = 100;

/** Publishes payloads in order. One batch is in flight at a time, or a later one could be stored after a refusal. */
export class BatchPublisher {
  readonly summary: PublishSummary;
  readonly #sharedBytes: number;
  /** As OpenTelemetry passes it to a child process, and as `consume` does. */
  readonly #trace = readTraceContext(process.env);
  /** The broker does not announce its limits, so these shrink when it refuses a batch for its size. */
  #maxMessages = DEFAULT_LIMITS.maxBatchMessages;
  #maxBytes = FIRST_BATCH_BYTES;

  constructor(
    private readonly client: Client,
    private readonly timed: TimedCall,
    private readonly shared: SharedFields,
    /** Stops it between batches, so that the summary is exact. */
    private readonly interruption: AbortSignal,
    private readonly onProgress: (summary: PublishSummary) => void,
  ) {
    this.#sharedBytes = ENVELOPE_BYTES + Buffer.byteLength(JSON.stringify({ ...shared, ...this.#trace }));
    const nothing = { published: 0, duplicates: 0, firstId: null, lastId: null, lastLine: null, unconfirmed: null };
    this.summary = { topic: shared.topic, ...nothing, closed: false };
  }

  /** Throws at the first payload that the broker refuses, having published all before it. */
  async send(payloads: readonly Payload[]): Promise<void> {
    for (let from = 0; from < payloads.length; ) {
      const batch = this.#takeBatch(payloads.slice(from, from + this.#maxMessages));
      await this.#sendOrSplit(batch);
      from += batch.length;
    }
  }

  async closeTopic(): Promise<void> {
    if (this.summary.closed) return;
    this.interruption.throwIfAborted();
    await this.timed((call) => this.client.closeTopic(this.shared.topic, call));
    this.summary.closed = true;
  }

  #takeBatch(payloads: Payload[]): Payload[] {
    let bytes = 0;
    return payloads.filter((payload, index) => {
      bytes += this.#bytesOf(payload);
      return index === 0 || bytes <= this.#maxBytes;
    });
  }

  #bytesOf({ text }: Payload): number {
    return this.#sharedBytes + Buffer.byteLength(text);
  }

  async #sendOrSplit(batch: Payload[]): Promise<void> {
    this.interruption.throwIfAborted();
    const inputs = batch.map((payload, index) => this.#toInput(payload, this.summary.published + index));
    const [firstLine = null, lastLine = null] = [batch[0]?.line, batch.at(-1)?.line];
    try {
      this.#count(await this.#publish(inputs), batch.at(-1) as Payload);
    } catch (error) {
      if (!isRefusal(error)) {
        this.summary.unconfirmed = { count: batch.length, firstLine, lastLine };
        throw error;
      }
      const retryAfterMs = retryAfterMsOf(error);
      if (retryAfterMs !== undefined) {
        // An interruption ends the wait early, and the next attempt reports it.
        await sleep(retryAfterMs, this.interruption);
        return this.#sendOrSplit(batch);
      }
      if (batch.length === 1) throw withLocation(error, firstLine === null ? undefined : `line ${firstLine}`);
      // A batch is stored whole or not at all, so halving it finds the message that was refused, if it was a single one.
      const half = Math.ceil(batch.length / 2);
      if (error.details.limit === flagName("maxBatchMessages")) this.#maxMessages = half;
      if (error.details.limit === flagName("maxRequestBytes")) {
        this.#maxBytes = batch.reduce((bytes, payload) => bytes + this.#bytesOf(payload), 0) / 2;
      }
      await this.send(batch.slice(0, half));
      await this.send(batch.slice(half));
    }
  }

  #publish(inputs: PublishInput[]): Promise<Published[]> {
    return withoutTraceIfTooLarge(this.#trace, (trace) => {
      const traced = inputs.map((input) => ({ ...input, headers: withTraceContext(input.headers, trace) }));
      return this.timed((call) => this.client.publishBatch(traced, call));
    });
  }

  #toInput({ text, contentType, closesTopic }: Payload, index: number): PublishInput {
    const idempotencyKey = nthIdempotencyKey(this.shared.idempotencyKey, index);
    return { ...this.shared, payload: new RawJson(text), contentType, idempotencyKey, close: closesTopic };
  }

  #count(results: Published[], last: Payload): void {
    const { summary } = this;
    for (const { id, duplicate } of results) {
      summary.published++;
      if (duplicate) summary.duplicates++;
      summary.firstId ??= id;
      summary.lastId = id;
    }
    summary.lastLine = last.line;
    summary.closed = last.closesTopic === true && results.at(-1)?.duplicate === false;
    this.onProgress(summary);
  }
}

/** Whether it is certain that nothing was stored. */
function isRefusal(error: unknown): error is BrokerError {
  return error instanceof BrokerError && !["UNAVAILABLE", "UNAUTHENTICATED", "INTERNAL"].includes(error.code);
}

/** What has become of the input so far. `--json` prints it. */
export interface PublishSummary {
  topic: string;
  /** Messages that are on disk, duplicates included. */
  published: number;
  /** Those of them that an earlier use of the idempotency key had stored. */
  duplicates: number;
  firstId: string | null;
  lastId: string | null;
  /** Where the last published message begins. */
  lastLine: number | null;
  /** The messages after those, which were sent but never answered. The broker has all of them or none. */
  unconfirmed: { count: number; firstLine: number | null; lastLine: number | null } | null;
  closed: boolean;
}

export function describeSummary(summary: PublishSummary, extent: "whole" | "partial"): string {
  const { topic, published, duplicates, firstId, lastId, lastLine, unconfirmed, closed } = summary;
  const ids = published === 1 ? `id ${lastId}` : `ids ${firstId} to ${lastId}`;
  const throughLine = extent === "partial" && lastLine !== null ? `, through line ${lastLine}` : "";
  const sentences = [
    `Published ${plural(published, "message")} to ${topic}${published ? `${throughLine} (${ids})` : ""}.`,
  ];
  if (duplicates > 0) sentences.push(`${duplicates} of them had been stored before.`);
  if (unconfirmed !== null) {
    const { count, firstLine: from, lastLine: to } = unconfirmed;
    const lines = from === null ? "" : from === to ? ` (line ${from})` : ` (lines ${from} to ${to})`;
    sentences.push(`${count} more${lines} got no answer, and may or may not be stored.`);
  }
  if (closed) sentences.push("The topic is closed.");
  return sentences.join(" ");
}
