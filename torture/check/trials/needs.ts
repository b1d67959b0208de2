import type { EntryOf } from "../../history.js";
import type { Facts, Violation } from "../facts.js";

/** If the run has this kind of trial, each of `counts` must be above zero. */
export function* checkNeeds(
  facts: Facts,
  of: EntryOf<"trials">["of"],
  counts: Record<string, number>,
): Generator<Violation> {
  if (!facts.all("trials").some((trials) => trials.of === of)) return;
  for (const [what, count] of Object.entries(counts))
    if (count === 0) yield { rule: "enough happened", text: `Too few ${what}: 0 of 1.` };
}

export function afterFirstFault<Item extends { line: number }>(facts: Facts, entries: readonly Item[]): Item[] {
  const first = facts.all("fault")[0]?.line ?? Number.POSITIVE_INFINITY;
  return entries.filter(({ line }) => line > first);
}
