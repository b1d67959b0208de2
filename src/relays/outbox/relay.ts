import type { Published, PublishInput } from "../../client/index.js";
import { onAbort, retryWaitMs, sleep, withGrace } from "../../client/waiting.js";
import { BrokerError, hasCode, withoutBatchIndex } from "../../model/errors.js";
import { BatchSize } from "./batch-size.js";
import { askedWaitMs, isFinal, isWorthSplitting } from "./refusals.js";
import { idempotencyKeyOf, toInput } from "./row-input.js";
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
  /** Hears of each failure that will be retried, and hears undefined after each step that went well. */
  onTrouble(trouble: string | undefined): void;
}

export interface OutboxTally {
  published: number;
  /** Rows that the broker had already, from another relay or an earlier try. */
  duplicates: number;
  setAside: number;
}

const STOP_GRACE_MS = 5000;
const MAX_RETRY_WAIT_MS = 2000;
const QUIETLY_BUSY_MS = 1000;
/** Either can make a statement do nothing, and say nothing. */
const CHECK_THE_TABLE = "Check the table's triggers and row security policies.";

/**
 * Publishes the oldest rows as one batch, deletes them, and looks again. It keeps no position and takes no lock.
 *
 * Any number can run at once. A row leaves the table only after the broker has it, so whatever came before a row is
 * either in the log already or ahead of it in the same batch, and idempotency keys drop what both relays send.
 */
export class OutboxRelay {
  readonly #tally: OutboxTally = { published: 0, duplicates: 0, setAside: 0 };
  readonly #size: BatchSize;
  /** The last batch that the broker confirmed. It is never published again, however long its deletion takes. */
  #confirmed: readonly Row[] = [];
  #isDeletionOwed = false;
  /** The latest rows that were to be set aside, and did not change. */
  readonly #unmarked = new Set<string>();

  constructor(private readonly options: OutboxOptions) {
    this.#size = new BatchSize(options.maxBatchRows);
  }

  run(): Promise<OutboxTally> {
    const { source, signal, intervalMs, stopsWhenEmpty, onTrouble } = this.options;
    return withGrace(signal, STOP_GRACE_MS, async (late) => {
      // A database that has gone silent would otherwise hold up the stop until its call timed out.
      onAbort(late, () => source.close());
      let wellAt = performance.now();
      for (let failures = 0; !signal.aborted || (this.#isDeletionOwed && !late.aborted); ) {
        try {
          const outcome = await this.#step(late);
          if (outcome === "split") continue;
          failures = 0;
          onTrouble(undefined);
          if (outcome === "empty" && stopsWhenEmpty) break;
          if (outcome === "empty") await sleep(intervalMs, signal);
          wellAt = performance.now();
        } catch (error) {
          if (late.aborted && (error === late.reason || error instanceof SourceError)) break;
          if (!(error instanceof BrokerError || error instanceof SourceError)) throw error;
          // A rate limit only sets the pace, and a service that writes keeps its database busy now and then.
          const isBriefLock = isBusy(error) && performance.now() - wellAt < QUIETLY_BUSY_MS;
          if (askedWaitMs(error) === undefined && !isBriefLock) onTrouble(withoutBatchIndex(error.message));
          const waitMs = askedWaitMs(error) ?? retryWaitMs(++failures, MAX_RETRY_WAIT_MS);
          await sleep(waitMs, this.#isDeletionOwed ? late : signal);
        }
      }
      return this.#tally;
    });
  }

  /** Rows that are in the log and still in the table. */
  get undeleted(): number {
    return this.#isDeletionOwed ? this.#confirmed.length : 0;
  }

  async #step(late: AbortSignal): Promise<"progress" | "split" | "empty"> {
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
      const results = await this.options.publish(inputs, late);
      for (const { duplicate } of results) this.#tally[duplicate ? "duplicates" : "published"]++;
    } catch (error) {
      if (!(error instanceof BrokerError)) throw error;
      return this.#refused(batch, error);
    }
    this.#size.grow();
    this.#confirmed = batch;
    this.#isDeletionOwed = true;
    await this.#deleteConfirmed();
    return "progress";
  }

  async #refused(batch: Row[], error: BrokerError): Promise<"progress" | "split"> {
    if (batch.length === 1 && isFinal(error)) {
      await this.#setAside(batch[0] as Row, error);
      return "progress";
    }
    // Also after a timeout, which a slow link would meet every time with the same batch.
    this.#size.shrink(batch, error);
    if (batch.length > 1 && isWorthSplitting(error) && askedWaitMs(error) === undefined) return "split";
    throw error;
  }

  async #setAside(row: Row, { message }: BrokerError): Promise<void> {
    const reason = withoutBatchIndex(message);
    if (await this.options.source.setAside(row, reason)) {
      this.#tally.setAside++;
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
    if (this.#isDeletionOwed) await this.options.source.remove(this.#confirmed);
    this.#isDeletionOwed = false;
  }

  #checkDeleted(rows: readonly Row[]): void {
    const keys = new Set(this.#confirmed.map(idempotencyKeyOf));
    const survivor = rows.find((row) => keys.has(idempotencyKeyOf(row)));
    if (survivor === undefined) return;
    this.#isDeletionOwed = true;
    throw new SourceError("unusable", `Row ${survivor.id} was deleted, and is still there. ${CHECK_THE_TABLE}`);
  }
}

function isBusy(error: unknown): boolean {
  return error instanceof SourceError && error.kind === "busy";
}
