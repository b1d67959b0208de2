import { LRUCache } from "lru-cache";
import type { Failure, Outcome } from "../rules/command.js";
import type { NamedCall } from "./group.js";

/** A sequence need be remembered only until its caller has heard of the failure. */
const MAX_BROKEN = 100_000;

const OUT_OF_SEQUENCE: Failure = {
  code: "UNAVAILABLE",
  message: "An earlier call of this sequence failed, so nothing was stored. Send both again, in a new sequence.",
};

/** Keeps a call from overtaking an earlier one of its sequence, which an outage failed and its caller will send again. */
export class Sequences {
  readonly #broken = new LRUCache<string, true>({ maxSize: MAX_BROKEN, sizeCalculation: () => 1 });

  break(sequence: string | undefined): void {
    if (sequence !== undefined) this.#broken.set(sequence, true);
  }

  /** Gives `commit` the calls that may still go. Wrap each attempt, since an outage can fall between any two. */
  async guard(
    calls: readonly NamedCall[],
    commit: (calls: readonly NamedCall[]) => Promise<Outcome<unknown>[]>,
  ): Promise<Outcome<unknown>[]> {
    const mayGo = calls.map(({ sequence }) => sequence === undefined || !this.#broken.has(sequence));
    const going = calls.filter((_, index) => mayGo[index]);
    const outcomes = going.length === 0 ? [] : await commit(going);
    for (const [index, outcome] of outcomes.entries()) {
      if ("failure" in outcome && outcome.failure.code === "UNAVAILABLE") this.break(going[index]?.sequence);
    }
    let next = 0;
    return mayGo.map((went) => (went ? (outcomes[next++] as Outcome<unknown>) : { failure: OUT_OF_SEQUENCE }));
  }
}
