import { createHash } from "node:crypto";

/** Each name has a stream of its own, so that one actor's timing does not change another's choices. */
export class Random {
  #draws = 0;

  constructor(
    private readonly seed: number,
    private readonly name: string,
  ) {}

  /** From `least` to `most`, both included. */
  between(least: number, most: number): number {
    const bits = createHash("sha256")
      .update(`${this.seed} ${this.name} ${this.#draws++}`)
      .digest()
      .readUInt32BE();
    return least + (bits % (most - least + 1));
  }

  oneIn(count: number): boolean {
    return this.between(1, count) === 1;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.between(0, items.length - 1)] as Item;
  }

  shuffle<Item>(items: readonly Item[]): Item[] {
    const rest = [...items];
    return items.flatMap(() => rest.splice(this.between(0, rest.length - 1), 1));
  }

  fork(name: string): Random {
    return new Random(this.seed, `${this.name} ${name}`);
  }
}
