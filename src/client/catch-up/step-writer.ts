import { BrokerError, hasCode } from "../../model/errors.js";
import { isBatchTooLarge, isOverLimit, retryAfterMsOf } from "../sizes.js";
import type { PublishInput } from "../types.js";
import { sleep } from "../waiting.js";
import type { CrawlNames } from "./names.js";
import { readLastIds } from "./progress.js";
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
  async start(after: string, signal: AbortSignal | undefined): Promise<boolean> {
    const first: Step = { step: "fetch", page: 1 };
    const inputs = [{ topic: this.names.starts }, ...this.#inputs([first], after)];
    const id = await this.#append(inputs, signal).catch((error: unknown) => {
      if (!isBatchTooLarge(error)) throw error;
      return this.#append(this.#inputs([{ ...first, marksStart: true }], after), signal);
    });
    return id !== undefined;
  }

  /** The last step, to pass to `page`. Undefined if an earlier try of this fetch has recorded all of its page. */
  async prepareFetch(id: string, step: Step & { step: "fetch" }, signal: AbortSignal): Promise<string | undefined> {
    const { steps, starts, ends } = await readLastIds(this.client, this.names, signal);
    if (step.marksStart && starts < Number(id))
      await this.#append([{ topic: this.names.starts, expectedLastId: String(starts) }], signal);
    if (steps === Number(id)) return id;
    if (ends > steps) return undefined;
    const last = (await this.client.message<Step>(String(steps), { signal }))?.payload;
    return last?.step === "process" && last.partOf === id ? String(steps) : undefined;
  }

  /**
   * The items go in the same commit as the token that follows them. A page that was fetched again might end sooner
   * than the recorded token begins, and what lay between would be lost.
   */
  async page(
    fetch: { id: string; page: number; after: string },
    { items, next }: FetchedPage<unknown, unknown>,
    signal: AbortSignal,
  ): Promise<void> {
    const { page, after } = fetch;
    const ending: PublishInput =
      next == null || next === ""
        ? { topic: this.names.ends }
        : { topic: this.names.steps, payload: { step: "fetch", page: page + 1, token: next } };
    for (let partLength = Math.max(items.length, 1); ; partLength = Math.ceil(partLength / 2)) {
      const steps: Step[] = [];
      for (let from = 0; from === 0 || from < items.length; from += partLength) {
        steps.push({ step: "process", page, items: items.slice(from, from + partLength) });
      }
      try {
        await this.#append([...this.#inputs(steps, after), ending], signal);
        return;
      } catch (error) {
        if (isBatchTooLarge(error)) return this.#pageInParts(fetch, { items, partLength, ending }, signal);
        if (!isOverLimit(error, "maxPayloadBytes") || partLength === 1) throw error;
      }
    }
  }

  /**
   * For a page that the broker will not take in one commit. The token goes last, so a try that is cut short is made
   * again from the start: some items are then processed twice, and none is lost.
   */
  async #pageInParts(
    { id, page, after }: { id: string; page: number; after: string },
    { items, partLength, ending }: { items: readonly unknown[]; partLength: number; ending: PublishInput },
    signal: AbortSignal,
  ): Promise<void> {
    let last = after;
    const add = async (input: PublishInput): Promise<void> => {
      const expectedLastId = input.topic === this.names.steps ? last : undefined;
      const added = await this.#append([{ ...input, expectedLastId }], signal);
      if (added === undefined) throw new BrokerError("CONFLICT", `Another worker is recording page ${page}.`);
      last = added;
    };
    for (let from = 0, length = partLength; from === 0 || from < items.length; ) {
      const payload: Step = { step: "process", page, items: items.slice(from, from + length), partOf: id };
      try {
        await add({ topic: this.names.steps, payload });
        from += length;
      } catch (error) {
        if (length === 1 || !(isBatchTooLarge(error) || isOverLimit(error, "maxPayloadBytes"))) throw error;
        length = Math.ceil(length / 2);
      }
    }
    await add(ending);
  }

  #inputs(steps: Step[], after: string): PublishInput[] {
    const topic = this.names.steps;
    return steps.map((payload, index) => ({ topic, payload, expectedLastId: index === 0 ? after : undefined }));
  }

  /** The id of the last of them. Undefined if someone else was first. */
  async #append(inputs: PublishInput[], signal: AbortSignal | undefined): Promise<string | undefined> {
    for (;;) {
      try {
        return (await this.client.publishBatch(inputs, { signal })).at(-1)?.id;
      } catch (error) {
        if (hasCode(error, "CONFLICT") && "lastMessageId" in error.details) return undefined;
        // Waiting here keeps a rate limit from using up the page's attempts.
        const waitMs = retryAfterMsOf(error);
        if (waitMs === undefined) throw error;
        await sleep(waitMs, signal);
      }
    }
  }
}
