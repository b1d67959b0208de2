/** Collects what arrives, and lets a test wait for it. The test's timeout is what ends a wait that goes wrong. */
export class Inbox<Item = unknown> {
  readonly items: Item[] = [];
  /** Set once nothing more will come. */
  end: { errors?: unknown } | undefined;
  #taken = 0;
  #waiters = new Set<() => void>();

  push(item: Item) {
    this.items.push(item);
    this.#notify();
  }

  finish(errors?: unknown) {
    this.end ??= { errors };
    this.#notify();
  }

  /** Resolves once `holds` is true. Rejects if the stream ends first. */
  async until(holds: (items: Item[]) => boolean) {
    while (!holds(this.items)) {
      if (this.end) throw new Error(`Ended after ${this.items.length} items: ${JSON.stringify(this.end.errors)}`);
      await this.#change();
    }
    return this.items;
  }

  /** The next `count` items that have not been taken yet. */
  async take(count: number) {
    const from = this.#taken;
    this.#taken += count;
    await this.until((items) => items.length >= from + count);
    return this.items.slice(from, from + count);
  }

  async next() {
    return (await this.take(1))[0];
  }

  /** Waits for the end, and gives its errors if it had any. */
  async ended() {
    while (!this.end) await this.#change();
    return this.end.errors;
  }

  #change() {
    return new Promise<void>((resolve) => this.#waiters.add(resolve));
  }

  #notify() {
    for (const wake of this.#waiters) wake();
    this.#waiters.clear();
  }
}
