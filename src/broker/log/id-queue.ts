/** A queue in rising order of id, which can be searched and whose front is cheap to remove. */
export class IdQueue<Item extends { readonly id: number }> {
  #items: (Item | undefined)[] = [];
  #front = 0;

  at(index: number): Item | undefined {
    return this.#items[this.#front + index];
  }

  push(item: Item): void {
    this.#items.push(item);
  }

  shift(): Item | undefined {
    const item = this.at(0);
    if (item === undefined) return undefined;
    this.#items[this.#front++] = undefined;
    if (this.#front * 2 >= this.#items.length) {
      this.#items = this.#items.slice(this.#front);
      this.#front = 0;
    }
    return item;
  }

  find(id: number): Item | undefined {
    const item = this.at(this.indexAfter(id - 1));
    return item?.id === id ? item : undefined;
  }

  /** Replaces the item with the same id, which must exist. */
  replace(item: Item): void {
    this.#items[this.#front + this.indexAfter(item.id - 1)] = item;
  }

  /** The index of the first item with an id above `id`. */
  indexAfter(id: number): number {
    let low = 0;
    let high = this.#items.length - this.#front;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.at(middle) as Item).id <= id) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
