import type { Interruption } from "../history.js";
import type { Facts, Numbered, Violation } from "./facts.js";

/** Of each actor's own work, after the first fault. */
export const LEAST = { confirmations: 3, messages: 10, acks: 1 };

/** A run in which nothing happens breaks no promise, so each rule must have had something to judge. */
export function* checkEnough(facts: Facts): Generator<Violation> {
  const faults = facts.all("fault");
  const underFaults = <Item extends { line: number }>(entries: Item[]): Item[] =>
    entries.filter(({ line }) => line > (faults[0]?.line ?? Number.POSITIVE_INFINITY));
  const confirmed = underFaults(facts.all("confirmed"));
  const received = underFaults(facts.all("received"));
  const leased = underFaults(facts.all("leased"));
  const acked = new Set(facts.all("settled").flatMap((it) => (it.verdict === "ack" && it.ok ? [it.receipt] : [])));

  const needs: [what: string, found: unknown[], least: number][] = [
    ...(["run", "publisher", "reader", "consumer", "worker", "fault", "gap", "end"] as const).map(
      (type): Need => [`"${type}" entries`, facts.all(type), 1],
    ),
    ["redeliveries", leased.filter(({ attempt }) => attempt > 1), 1],
  ];
  type Need = (typeof needs)[number];
  for (const name of facts.all("run")[0]?.plannedFaults ?? [])
    needs.push([`faults "${name}"`, faults.filter(({ fault }) => fault === name), 1]);
  for (const { publisher } of facts.all("publisher"))
    needs.push([
      `confirmations for ${publisher}`,
      confirmed.filter((it) => it.publisher === publisher),
      LEAST.confirmations,
    ]);
  for (const { reader } of facts.all("reader"))
    needs.push([`messages for ${reader}`, received.filter((it) => it.reader === reader), LEAST.messages]);
  for (const { reader, mustSurvive = [] } of facts.all("reader"))
    for (const after of mustSurvive)
      needs.push([`resumes by ${reader} after a ${after}`, resumes(facts, reader, after), 1]);
  for (const { worker } of facts.all("worker"))
    needs.push([`acks by ${worker}`, leased.filter((it) => it.worker === worker && acked.has(it.receipt)), LEAST.acks]);

  for (const [what, found, least] of needs) {
    if (found.length < least) yield { rule: "enough happened", text: `Too few ${what}: ${found.length} of ${least}.` };
  }
}

/** The times that it came back to a message that was already stored, and which it would have missed by starting afresh. */
function resumes(facts: Facts, reader: string, after: Interruption): unknown[] {
  const confirmedAt = new Map(
    facts.all("confirmed").flatMap(({ messages, line }) => messages.map(({ id }) => [id, line])),
  );
  const found: unknown[] = [];
  let position = 0;
  let back: Numbered<"back"> | undefined;
  for (const entry of facts.entries) {
    if (entry.type === "back" && entry.reader === reader && entry.after === after && position > 0) back = entry;
    if (entry.type !== "received" || entry.reader !== reader || entry.id <= position) continue;
    position = entry.id;
    if (back === undefined || (confirmedAt.get(entry.id) ?? Number.POSITIVE_INFINITY) > back.line) continue;
    found.push(back);
    back = undefined;
  }
  return found;
}
