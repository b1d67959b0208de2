import type { Page } from "../subscribe/page.js";
import { Latencies } from "./latencies.js";

/** What one broker has done since it opened. Plain numbers, added to once for each batch. */
export class Counters {
  published = 0;
  delivered = 0;
  acked = 0;
  gaps = 0;
  /** Calls to publish that were refused with STORAGE_FULL. */
  refusedAsFull = 0;
  faults = 0;
  /** From handing a publish to the store until it is synced. */
  readonly commits = new Latencies();
  /** From a message's `createdAt` until a reader that was waiting at the head takes it. */
  readonly liveDeliveries = new Latencies();

  countPage({ messages, gap }: Pick<Page, "gap"> & { messages: readonly unknown[] }): void {
    this.delivered += messages.length;
    if (gap !== null) this.gaps++;
  }
}
