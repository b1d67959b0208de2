import { type Facts, groupBy, named, type Violation } from "../facts.js";
import { afterFirstFault, checkNeeds } from "./needs.js";

const rule = "types kept";

/** What fits is stored once, and a misfit never. Each reader gets its selection of each event, in order. */
export function* checkTypes(facts: Facts): Generator<Violation> {
  const log = facts.all("trial log").find(({ of }) => of === "types")?.log;
  const publishes = facts.all("typed publish");
  yield* checkNeeds(facts, "types", {
    "puts of types": afterFirstFault(facts, facts.all("types put")).length,
    misfits: afterFirstFault(facts, publishes).filter(({ fits }) => fits === false).length,
    "typed events": log?.length ?? 0,
    "typed results": afterFirstFault(facts, facts.all("typed received")).length,
  });
  if (log === undefined) return;

  const stored = groupBy(log, ({ tag }) => tag);
  for (const { tag, fits, outcome, line } of publishes) {
    const count = stored.get(tag)?.length ?? 0;
    const isRefused = outcome !== "accepted" && outcome !== "unanswered";
    if (fits === false && count > 0) yield { rule, text: `The misfit ${tag} (line ${line}) was stored.` };
    if (fits === true && isRefused) yield { rule, text: `${tag} (line ${line}) fits, and was refused.` };
    if (count > (isRefused ? 0 : 1) || (count === 0 && outcome === "accepted"))
      yield { rule, text: `${tag} (line ${line}) was ${outcome}, and is stored ${count} times.` };
  }

  const selections = new Map(publishes.map(({ tag, selected }) => [tag, selected]));
  const received = groupBy(facts.all("typed received"), ({ reader }) => reader);
  for (const { reader, topics } of facts.all("typed reader")) {
    // Of its repeats, a map keeps the place of the first.
    const results = [...new Map(received.get(reader)?.map((result) => [result.id, result])).values()];
    const owed = log.filter(({ topic }) => topics.includes(topic));
    const wrong = owed.findIndex(
      ({ id, tag }, index) => results[index]?.id !== id || results[index].selected !== selections.get(tag),
    );
    const [message, result] = [owed[wrong], results[wrong]];
    if (message === undefined) continue;
    const got = result === undefined ? "nothing" : `${result.id} ${result.selected} at line ${result.line}`;
    yield { rule, text: `${reader} was owed ${named(message)}, and got ${got}.` };
  }
}
