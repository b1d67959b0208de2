import { directionOf } from "../../actors/trials/entries.js";
import type { Facts, Numbered, Violation } from "../facts.js";
import { afterFirstFault, checkNeeds } from "./needs.js";

const rule = "seeks exact";

export function* checkSeeks(facts: Facts): Generator<Violation> {
  const trials = facts.all("seek trial");
  for (const trial of trials) yield* checkSeek(trial);
  yield* checkNeeds(facts, "seeks", {
    "seeks under faults": afterFirstFault(facts, trials).length,
    "seeks back": trials.filter((trial) => directionOf(trial) === "back").length,
    "seeks forward": trials.filter((trial) => directionOf(trial) === "forward").length,
    "seeks with no answer": trials.filter(({ wasAnswered }) => !wasAnswered).length,
  });
}

/** A seek voids the leases, and gives exactly the messages after its position. With no answer it does that, or nothing. */
function* checkSeek(trial: Numbered<"seek trial">): Generator<Violation> {
  const { consumer, ids, before, position, wasAnswered, tookOldAck, after, line } = trial;
  const seek = `the seek of ${consumer} to ${position} (line ${line})`;
  const movedAt = wasAnswered ? 0 : after.findIndex(({ epoch }) => epoch !== before[0]?.epoch);
  const hasMoved = movedAt !== -1;
  const given = new Set((hasMoved ? after.slice(movedAt) : [...before, ...after]).map(({ id }) => id));
  for (const id of ids) {
    const isOwed = !hasMoved || id > position;
    if (isOwed !== given.has(id)) yield { rule, text: `${id} was ${isOwed ? "skipped" : "given"} after ${seek}.` };
  }
  if (wasAnswered && tookOldAck) yield { rule, text: `A lease outlived ${seek}.` };
}
