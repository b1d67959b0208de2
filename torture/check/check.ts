// The checker. It is pure, and knows nothing of the broker but its promises.

import type { Entry } from "../history.js";
import { checkConsumers } from "./consumers.js";
import { checkEnough } from "./enough.js";
import { Facts, type Violation } from "./facts.js";
import { checkPublishes } from "./publishes.js";
import { checkRateLimits } from "./rate-limits.js";
import { checkReaders } from "./readers.js";
import { checkSchedules } from "./schedules.js";
import { checkDeadLetters } from "./trials/dead-letters.js";
import { checkLatestValues } from "./trials/latest-values.js";
import { checkRevocations } from "./trials/revocations.js";
import { checkSeeks } from "./trials/seeks.js";
import { checkTypes } from "./trials/types.js";

export function check(history: readonly Entry[]): Violation[] {
  const facts = new Facts(history);
  return [
    ...facts.all("problem").map(({ text }): Violation => ({ rule: "nothing else broke", text })),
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
