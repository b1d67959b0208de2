import type { Job } from "../../actors/trials/entries.js";
import type { Facts, Numbered, Violation } from "../facts.js";
import { afterFirstFault, checkNeeds } from "./needs.js";

const rule = "dead letters exact";

export function* checkDeadLetters(facts: Facts): Generator<Violation> {
  const trials = facts.all("dead letter trial");
  for (const trial of trials) for (const id of trial.ids) yield* checkJob(trial, id);
  const underFaults = afterFirstFault(facts, trials);
  yield* checkNeeds(facts, "dead letters", {
    "dead letters": underFaults.filter(({ letters }) => letters.length > 0).length,
    "redrives that reset the attempts": underFaults.filter(({ after }) => after.some((job) => job.attempt === 1))
      .length,
  });
}

/** A job is acked or becomes a dead letter, neither before its last attempt nor after. A redrive gives it out again. */
function* checkJob(trial: Numbered<"dead letter trial">, id: number): Generator<Violation> {
  const { consumer, maxAttempts, line } = trial;
  const before = trial.before.filter((job) => job.id === id);
  const after = trial.after.filter((job) => job.id === id);
  const letter = trial.letters.find((each) => each.id === id);
  const failure = (text: string): Violation => ({ rule, text: `${id} of ${consumer} (line ${line}) ${text}.` });

  // A lapse may be excused, even if a late nack follows it. A nack in time always counts.
  const lastAllowed = before.filter(({ verdict, ok, isInTime }) => verdict === "nack" && ok && isInTime)[
    maxAttempts - 1
  ];
  const attempts = Math.max(letter?.attempts ?? 0, ...before.map(({ attempt }) => attempt));
  if (lastAllowed !== undefined && attempts > lastAllowed.attempt)
    yield failure(`was tried again after ${maxAttempts} failures`);

  if (letter === undefined) {
    if (!before.some(isAcked)) yield failure("is neither acked nor a dead letter");
    if (after.length > 0) yield failure("was redriven, though it was no dead letter");
    return;
  }
  if (before.some(isAcked)) yield failure("is a dead letter, though it was acked");
  if (letter.attempts < maxAttempts)
    yield failure(`became a dead letter after ${letter.attempts} of ${maxAttempts} attempts`);
  if (!after.some(isAcked)) yield failure("was lost by its redrive");
}

function isAcked({ verdict, ok }: Job): boolean {
  return verdict === "ack" && ok;
}
