import type { Published, PublishInput } from "../../client/index.js";
import { retryAfterMsOf } from "../../client/sizes.js";
import { onAbort, retryWaitMs, sleep, withGrace } from "../../client/waiting.js";
import { BrokerError, hasCode, withoutBatchIndex } from "../../model/errors.js";
import { BatchSize, isPermanent, isWorthSplitting } from "./refusals.js";
import { idempotencyKeyOf, toInput } from "./row-input.js";
import { publishWithFittingKeys } from "./short-keys.js";
import { type Row, type Source, SourceError } from "./source.js";

export interface OutboxOptions {
  source: Source;
  /**
   * All or none, in order. It must give up after a while, so that the rows are read again: by the end of a long outage
   * another relay may have published them, and the broker have forgotten their keys.
   */
  publish(inputs: PublishInput[], signal: AbortSignal): Promise<Published[]>;
  maxBatchRows: number;
  /** The wait after finding the table empty. */
  intervalMs: number;
  stopsWhenEmpty: boolean;
  /** Stops it once the batch under way is published and deleted, or `STOP_GRACE_MS` have passed. */
  signal: AbortSignal;
  onSetAside(row: Row, reason: string): void;
  /** Called with the message of each error that will be retried, and with undefined after each step that succeeds. */
  onRetry(message: string | undefined): void;
}

export interface OutboxTotals {
  published: number;
  /** Rows that the broker had already, from another relay or an earlier try. */
  duplicates: number;
  setAside: number;
}

const STOP_GRACE_MS = 5000;
const MAX_RETRY_WAIT_MS = 2000;
const REPORT_BUSY_AFTER_MS = 1000;
/** A trigger or a policy can make a statement do nothing, without an error. */
const CHECK_THE_TABLE = "Check the table's triggers and row security policies.";

/**
 * Publishes the oldest rows as one batch, deletes them, and looks again. It keeps no position and takes no lock.
 *
 * Any number can run at once. A row leaves the table only after the broker has it, so whatever came before a row is
 * either in the log already or ahead of it in the same batch, and idempotency keys drop what both relays send.
 */
export class OutboxRelay {
  readonly #totals: OutboxTotals = { published: 0, duplicates: 0, setAside: 0 };
  readonly #size: BatchSize;
  /** The last batch that the broker confirmed. It is never published again, however long its deletion takes. */
  #confirmed: readonly Row[] = [];
  #isDeletionPending = false;
  /** The latest rows that were to be set aside, and did not change. */
  readonly #unmarked = new Set<string>();

  constructor(private readonly options: OutboxOptions) {
    this.#size = new BatchSize(options.maxBatchRows);
  }

  run(): Promise<OutboxTotals> {
    const { source, signal, intervalMs, stopsWhenEmpty, onRetry } = this.options;
    return withGrace(signal, STOP_GRACE_MS, async (abandon) => {
      // A database that has gone silent would otherwise hold up the stop until its call timed out.
      onAbort(abandon, () => source.close());
      let lastSuccessAt = performance.now();
      for (let failures = 0; !signal.aborted || (this.#isDeletionPending && !abandon.aborted); ) {
        try {
          const outcome = await this.#step(abandon);
          if (outcome === "split") continue;
          failures = 0;
          onRetry(undefined);
          if (outcome === "empty" && stopsWhenEmpty) break;
          if (outcome === "empty") await sleep(intervalMs, signal);
          lastSuccessAt = performance.now();
        } catch (error) {
          if (abandon.aborted && (error === abandon.reason || error instanceof SourceError)) break;
          if (!(error instanceof BrokerError || error instanceof SourceError)) throw error;
          // A rate limit only sets the pace, and a service that writes keeps its database busy now and then.
          const isBriefLock = isBusy(error) && performance.now() - lastSuccessAt < REPORT_BUSY_AFTER_MS;
          if (retryAfterMsOf(error) === undefined && !isBriefLock) onRetry(withoutBatchIndex(error.message));
          const waitMs = retryAfterMsOf(error) ?? retryWaitMs(++failures, MAX_RETRY_WAIT_MS);
          await sleep(waitMs, this.#isDeletionPending ? abandon : signal);
        }
      }
      return this.#totals;
    });
  }

  /** Rows that are in the log and still in the table. */
  get undeleted(): number {
    return this.#isDeletionPending ? this.#confirmed.length : 0;
  }

  async #step(abandon: AbortSignal): Promise<"progress" | "split" | "empty"> {
    await this.#deleteConfirmed();
    if (this.options.signal.aborted) return "progress";
    const rows = await this.options.source.read(this.#size.rows, this.#size.bytes);
    this.#checkDeleted(rows);
    if (rows.length === 0) return "empty";

    const batch: Row[] = [];
    const inputs: PublishInput[] = [];
    for (const row of rows) {
      try {
        inputs.push(toInput(row));
        batch.push(row);
      } catch (error) {
        if (!hasCode(error, "BAD_USER_INPUT")) throw error;
        await this.#setAside(row, error);
      }
    }
    if (batch.length === 0) return "progress";

    try {
      const results = await publishWithFittingKeys(inputs, (fitting) => this.options.publish(fitting, abandon));
      for (const { duplicate } of results) this.#totals[duplicate ? "duplicates" : "published"]++;
    } catch (error) {
      if (!(error instanceof BrokerError)) throw error;
      return this.#refused(batch, error);
    }
    this.#size.grow();
    this.#confirmed = batch;
    this.#isDeletionPending = true;
    await this.#deleteConfirmed();
    return "progress";
  }

  async #refused(batch: Row[], error: BrokerError): Promise<"progress" | "split"> {
    if (batch.length === 1 && isPermanent(error)) {
      await this.#setAside(batch[0] as Row, error);
      return "progress";
    }
    // Also after a timeout, which a slow connection would meet every time with the same batch.
    this.#size.shrink(batch, error);
    if (batch.length > 1 && isWorthSplitting(error) && retryAfterMsOf(error) === undefined) return "split";
    throw error;
  }

  async #setAside(row: Row, { message }: BrokerError): Promise<void> {
    const reason = withoutBatchIndex(message);
    if (await this.options.source.setAside(row, reason)) {
      this.#totals.setAside++;
      this.options.onSetAside(row, reason);
    } else if (this.#unmarked.has(idempotencyKeyOf(row))) {
      throw new SourceError("unusable", `Row ${row.id} cannot be set aside. ${CHECK_THE_TABLE}`);
    } else {
      // Another relay was probably first. If so the row will not be read again.
      if (this.#unmarked.size >= this.options.maxBatchRows) this.#unmarked.clear();
      this.#unmarked.add(idempotencyKeyOf(row));
    }
  }

  async #deleteConfirmed(): Promise<void> {
    if (this.#isDeletionPending) await this.options.source.remove(this.#confirmed);
    this.#isDeletionPending = false;
  }

  #checkDeleted(rows: readonly Row[]): void {
    const keys = new Set(this.#confirmed.map(idempotencyKeyOf));
    const undeleted = rows.find((row) => keys.has(idempotencyKeyOf(row)));
    if (undeleted === undefined) return;
    this.#isDeletionPending = true;
    throw new SourceError("unusable", `Row ${undeleted.id} was deleted, and is still there. ${CHECK_THE_TABLE}`);
  }
}

function isBusy(error: unknown): boolean {
  return error instanceof SourceError && error.kind === "busy";
}
