import type { Scenario } from "../scenario.js";
import { tailwater } from "../servers/tailwater.js";
import { consume, consumeWorkload } from "./consume.js";

const TIMES_AS_LONG = 10;

export const backlog: Scenario = {
  name: "backlog",
  description: `as many messages consumed from a backlog ${TIMES_AS_LONG} times as long`,
  subject: { server: tailwater, workload: consumeWorkload({ name: "backlog", backlogInPasses: TIMES_AS_LONG }) },
  reference: consume.subject,
  // The cost of a message should not depend on the backlog at all; the margin is for noise.
  targetRatio: 0.8,
};
