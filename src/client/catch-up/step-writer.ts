import { hasCode } from "../../model/errors.js";
import { flagName } from "../../model/limits.js";
import type { PublishInput } from "../types.js";
import { sleep } from "../waiting.js";
import type { CrawlNames } from "./names.js";
import type { CrawlClient, FetchedPage, Step } from "./types.js";

/**
 * Adds to a crawl's steps, each time only if a given step is still the last. So exactly one of any number of
 * workers and retries succeeds. An idempotency key would do that only until it expired.
 */
export class StepWriter {
  constructor(
    private readonly client: CrawlClient,
    private readonly names: CrawlNames,
  ) {}

  /** False if someone else was first. */
  start(after: string, signal: AbortSignal | undefined): Promise<boolean> {
    return this.#append([{ topic: this.names.starts }, ...this.#inputs([{ step: "fetch", page: 1 }], after)], signal);
  }

  /**
   * The items go in the same commit as the token that follows them. A page that was fetched again might end sooner
   * than the recorded token begins, and what lay between would be lost.
   */
  async page(after: string, page: number, fetched: FetchedPage<unknown, unknown>, signal: AbortSignal): Promise<void> {
    const { items, next } = fetched;
    const isLast = next == null || next === "";
    for (let partLength = Math.max(items.length, 1); ; partLength = Math.ceil(partLength / 2)) {
      const steps: Step[] = [];
      for (let from = 0; from === 0 || from < items.length; from += partLength) {
        steps.push({ step: "process", page, items: items.slice(from, from + partLength) });
      }
      if (!isLast) steps.push({ step: "fetch", page: page + 1, token: next });
      try {
        await this.#append([...this.#inputs(steps, after), ...(isLast ? [{ topic: this.names.ends }] : [])], signal);
        return;
      } catch (error) {
        if (!isTooLarge(error) || partLength === 1) throw error;
      }
    }
  }

  #inputs(steps: Step[], after: string): PublishInput[] {
    const topic = this.names.steps;
    return steps.map((payload, index) => ({ topic, payload, expectedLastId: index === 0 ? after : undefined }));
  }

  async #append(inputs: PublishInput[], signal: AbortSignal | undefined): Promise<boolean> {
    for (;;) {
      try {
        await this.client.publishBatch(inputs, { signal });
        return true;
      } catch (error) {
        if (hasCode(error, "CONFLICT") && "lastMessageId" in error.details) return false;
        // Waiting here keeps a rate limit from using up the page's attempts.
        if (!hasCode(error, "LIMIT_EXCEEDED") || typeof error.details.retryAfterMs !== "number") throw error;
        await sleep(error.details.retryAfterMs, signal);
      }
    }
  }
}

function isTooLarge(error: unknown): boolean {
  return hasCode(error, "LIMIT_EXCEEDED") && error.details.limit === flagName("maxPayloadBytes");
}
