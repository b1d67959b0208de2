/** First in, first out, with the total size of what it holds. `Array.shift` is slow on long arrays. */
export class Queue<Item> {
  bytes = 0;
  #incoming: Item[] = [];
  /** The first is last. */
  #outgoing: Item[] = [];

  constructor(private readonly sizeOf: (item: Item) => number) {}

  get first(): Item | undefined {
    if (this.#outgoing.length === 0) [this.#outgoing, this.#incoming] = [this.#incoming.reverse(), this.#outgoing];
    return this.#outgoing.at(-1);
  }

  push(item: Item): void {
    this.#incoming.push(item);
    this.bytes += this.sizeOf(item);
  }

  shift(): Item | undefined {
    const item = this.first;
    if (item !== undefined) this.bytes -= this.sizeOf(item);
    return this.#outgoing.pop();
  }

  clear(): void {
    this.#incoming = [];
    this.#outgoing = [];
    this.bytes = 0;
  }
}
