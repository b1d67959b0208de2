import type { Facts, Violation } from "./facts.js";

/** Of each actor's own work, after the first fault. */
const LEAST = { confirmations: 3, messages: 10, acks: 1 };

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
  for (const { worker } of facts.all("worker"))
    needs.push([`acks by ${worker}`, leased.filter((it) => it.worker === worker && acked.has(it.receipt)), LEAST.acks]);

  for (const [what, found, least] of needs) {
    if (found.length < least) yield { rule: "enough happened", text: `Too few ${what}: ${found.length} of ${least}.` };
  }
}
