// The checker. It is pure, and knows nothing of the broker but its promises.

import type { Entry } from "../history.js";
import { checkConsumers } from "./consumers.js";
import { checkEnough } from "./enough.js";
import { Facts, RULES, type Violation } from "./facts.js";
import { checkLosses } from "./losses.js";
import { checkPublishes } from "./publishes.js";
import { checkRateLimits } from "./rate-limits.js";
import { checkReaders } from "./readers.js";
import { checkSchedules } from "./schedules.js";
import { checkDeadLetters } from "./trials/dead-letters.js";
import { checkLatestValues } from "./trials/latest-values.js";
import { checkRevocations } from "./trials/revocations.js";
import { checkSeeks } from "./trials/seeks.js";
import { checkTypes } from "./trials/types.js";

const WHEN_WRITES_ARE_LOST: Violation["rule"][] = [
  "no confirmed publish lost",
  "order kept",
  "no silent gap",
  "no duplicate",
  "grants kept",
  "each loss told",
  "nothing else broke",
  "enough happened",
];

/** Those that `check` applies to this history. */
export function rulesFor(history: readonly Entry[]): Violation["rule"][] {
  return losesWrites(history) ? WHEN_WRITES_ARE_LOST : RULES.filter((rule) => rule !== "each loss told");
}

function losesWrites([first]: readonly Entry[]): boolean {
  return first?.type === "run" && first.losesWrites === true;
}

export function check(history: readonly Entry[]): Violation[] {
  const facts = new Facts(history);
  const problems = facts.all("problem").map(({ text }): Violation => ({ rule: "nothing else broke", text }));
  if (losesWrites(history)) return [...problems, ...checkLosses(facts), ...checkEnough(facts)];
  return [
    ...problems,
    ...checkPublishes(facts),
    ...checkReaders(facts),
    ...checkConsumers(facts),
    ...checkSchedules(facts),
    ...checkRateLimits(facts),
    ...checkRevocations(facts),
    ...checkSeeks(facts),
    ...checkDeadLetters(facts),
    ...checkLatestValues(facts),
    ...checkTypes(facts),
    ...checkEnough(facts),
  ];
}
