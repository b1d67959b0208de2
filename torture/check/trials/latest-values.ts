import type { Facts, Numbered, Violation } from "../facts.js";
import { afterFirstFault, checkNeeds } from "./needs.js";

/**
 * At each page with no more to come, a reader's copy has the latest value of each key, and no key that was removed or
 * fails its filter. A key is not judged while a write beyond the page's position may have replaced its value.
 */
export function* checkLatestValues(facts: Facts): Generator<Violation> {
  const idOf = new Map(facts.all("value set").map(({ write, id }) => [write, id]));
  const latest = new Map<string, Numbered<"setting value">>();
  const copies = new Map<string, { least: number; values: Map<string, number | null> }>();
  for (const entry of facts.entries) {
    if (entry.type === "setting value") latest.set(entry.key, entry);
    if (entry.type === "new copy") copies.set(entry.reader, { least: entry.least, values: new Map() });
    const copy = entry.type === "values" ? copies.get(entry.reader) : undefined;
    if (entry.type !== "values" || copy === undefined) continue;
    for (const { key, value } of entry.values) copy.values.set(key, value);
    for (const key of entry.removed) copy.values.delete(key);
    if (entry.hasMore) continue;
    for (const { write, key, value } of latest.values()) {
      if ((idOf.get(write) ?? Number.POSITIVE_INFINITY) > entry.position) continue;
      const [has, owed] = [copy.values.get(key), value !== null && value >= copy.least ? value : undefined];
      if (has === owed) continue;
      const text = `${entry.reader} has ${has ?? "nothing"} for ${key} at line ${entry.line}, and not ${owed ?? "nothing"}.`;
      yield { rule: "latest values converge", text };
    }
  }

  const complete = afterFirstFault(facts, facts.all("values")).filter(({ hasMore }) => !hasMore);
  const countFor = (name: string): number => complete.filter(({ reader }) => reader === name).length;
  yield* checkNeeds(facts, "latest values", {
    "removals of keys": facts.all("setting value").filter(({ value }) => value === null).length,
    "readers of latest values": copies.size,
    ...Object.fromEntries([...copies.keys()].map((reader) => [`complete copies for ${reader}`, countFor(reader)])),
  });
}
