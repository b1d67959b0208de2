import type { Facts, Numbered, Violation } from "../facts.js";
import { afterFirstFault, checkNeeds } from "./needs.js";

/**
 * At each page with no more to come, a reader's copy has the value of each key as of the page's position, and no key
 * that was removed by then or fails its filter. A key is not judged while the id of its last write is unknown.
 */
export function* checkLatestValues(facts: Facts): Generator<Violation> {
  const idOf = new Map(facts.all("value set").map(({ write, id }) => [write, id]));
  const writesOf = new Map<string, Numbered<"setting value">[]>();
  const copies = new Map<string, { least: number; reached: number; values: Map<string, number | null> }>();
  for (const entry of facts.entries) {
    if (entry.type === "setting value" && !writesOf.get(entry.key)?.push(entry)) writesOf.set(entry.key, [entry]);
    if (entry.type === "new copy") copies.set(entry.reader, { least: entry.least, reached: 0, values: new Map() });
    const copy = entry.type === "values" ? copies.get(entry.reader) : undefined;
    if (entry.type !== "values" || copy === undefined) continue;
    for (const { key, value } of entry.values) copy.values.set(key, value);
    for (const key of entry.removed) copy.values.delete(key);
    copy.reached = Math.max(copy.reached, entry.position);
    // A stock client can get pages again, and its copy then has values from beyond them.
    if (entry.hasMore || entry.position < copy.reached) continue;
    for (const [key, writes] of writesOf) {
      const latest = writes.findLast(({ write }) => (idOf.get(write) ?? 0) <= entry.position);
      if (latest !== undefined && !idOf.has(latest.write)) continue;
      const value = latest?.value ?? null;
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
