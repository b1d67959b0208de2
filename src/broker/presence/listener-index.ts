import { PatternIndex } from "../../model/topics/pattern-index.js";
import type { ListenerGroup } from "../../store/store.js";

/** Listeners by pattern. Those with the same patterns are one group, so that counting does not visit each. */
export class ListenerIndex {
  readonly #groups = new Map<string, ListenerGroup>();
  readonly #index = new PatternIndex<Set<ListenerGroup>>();

  get groups(): Iterable<ListenerGroup> {
    return this.#groups.values();
  }

  /** Adds `count` listeners to the group `key`, or takes them away if it is negative. Gives the group. */
  change({ key, patterns, count }: ListenerGroup): ListenerGroup {
    const group = this.#groups.get(key) ?? { key, patterns, count: 0 };
    if (group.count === 0) this.#add(group);
    group.count += count;
    if (group.count === 0) this.#remove(group);
    return group;
  }

  /** A listener counts once, however many of its patterns match. */
  count(topic: string, exact: boolean): number {
    const sets = exact ? [this.#index.get(topic) ?? []] : this.#index.matching(topic);
    let total = 0;
    for (const group of new Set(sets.flatMap((set) => [...set]))) total += group.count;
    return total;
  }

  #add(group: ListenerGroup): void {
    this.#groups.set(group.key, group);
    for (const pattern of group.patterns) this.#index.set(pattern, (this.#index.get(pattern) ?? new Set()).add(group));
  }

  #remove(group: ListenerGroup): void {
    this.#groups.delete(group.key);
    for (const pattern of group.patterns) {
      const groups = this.#index.get(pattern);
      if (groups?.delete(group) && groups.size === 0) this.#index.delete(pattern);
    }
  }
}
