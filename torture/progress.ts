import { setTimeout as sleep } from "node:timers/promises";
import type { Entry } from "./history.js";
import { COMMON_TOPIC } from "./topics.js";

const PATIENCE_MS = 90_000;

/** How far the actors have got, so that a run waits for events and not for time. */
export class Progress {
  readonly #confirmsBy = new Map<string, number>();
  /** The id of each reader's last message, or its tag if the reader is given no ids. */
  readonly #reachedBy = new Map<string, number | string>();
  readonly #confirmedIds = new Map<string, number>();
  /** The tags that have been sent to `COMMON_TOPIC`. */
  readonly #commonTags: string[] = [];
  /** The end of each consumer's latest gap. */
  readonly #toldThrough = new Map<string, number>();
  #leases = 0;
  #highestId = 0;

  readonly watch = (entry: Entry): void => {
    if (entry.type === "publisher") this.#confirmsBy.set(entry.publisher, 0);
    if (entry.type === "reader") this.#reachedBy.set(entry.reader, 0);
    if (entry.type === "received") this.#reachedBy.set(entry.reader, entry.id);
    if (entry.type === "consumer") this.#toldThrough.set(entry.consumer, 0);
    if (entry.type === "consumer gap") this.#toldThrough.set(entry.consumer, entry.throughId);
    if (entry.type === "leased") this.#leases++;
    if (entry.type === "received tag") this.#reachedBy.set(entry.reader, entry.tag);
    if (entry.type === "sent")
      for (const { tag, topic } of entry.messages) if (topic === COMMON_TOPIC) this.#commonTags.push(tag);
    if (entry.type === "confirmed") {
      for (const { tag, id } of entry.messages) this.#confirmedIds.set(tag, id);
      this.#confirmsBy.set(entry.publisher, (this.#confirmsBy.get(entry.publisher) ?? 0) + 1);
      this.#highestId = Math.max(this.#highestId, ...entry.messages.map((message) => message.id));
    }
  };

  /** Of the confirmed messages. */
  get highestId(): number {
    return this.#highestId;
  }

  /** Resolves once each publisher has had a new confirmation, and some worker a new lease. */
  flowing(): Promise<void> {
    const [confirms, leases] = [new Map(this.#confirmsBy), this.#leases];
    return until(() => [
      ...[...confirms].filter(([name, count]) => this.#confirmsBy.get(name) === count).map(([name]) => name),
      ...(this.#leases === leases ? ["the workers"] : []),
    ]);
  }

  /** Resolves once a message that is sent after this call, and that every reader is owed, has been confirmed. */
  nextKeptMessage(): Promise<void> {
    const { length } = this.#commonTags;
    const isConfirmed = (tag: string): boolean => this.#confirmedIds.has(tag);
    return until(() => (this.#commonTags.slice(length).some(isConfirmed) ? [] : ["the publishers"]));
  }

  /** A consumer keeps only its latest gap, so the run must see each before it causes another. */
  consumersToldOf(id: number): Promise<void> {
    return until(() => [...this.#toldThrough].filter(([, through]) => through < id).map(([name]) => `${name}'s gap`));
  }

  readersPast(id: number): Promise<void> {
    const idOf = (last: number | string): number =>
      typeof last === "number" ? last : (this.#confirmedIds.get(last) ?? 0);
    return until(() => [...this.#reachedBy].filter(([, last]) => idOf(last) <= id).map(([name]) => name));
  }
}

/** Resolves once nobody is `behind`. A stall with no fault under way fails the run. */
export async function until(behind: () => string[] | Promise<string[]>): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  for (let names = await behind(); names.length > 0; names = await behind()) {
    if (Date.now() > deadline) throw new Error(`Stuck for ${PATIENCE_MS / 1000} s: ${names.join(", ")}.`);
    await sleep(50);
  }
}
