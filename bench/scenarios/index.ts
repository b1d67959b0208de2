import type { Scenario } from "../scenario.js";
import { backlog } from "./backlog.js";
import { batch } from "./batch.js";
import { consume } from "./consume.js";
import { fanout } from "./fanout.js";
import { postgresLatency } from "./postgres-latency.js";
import { postgresPublish } from "./postgres-publish.js";
import { publish } from "./publish.js";
import { replay } from "./replay.js";

export const scenarios: Scenario[] = [
  fanout,
  publish,
  batch,
  replay,
  consume,
  backlog,
  postgresPublish,
  postgresLatency,
];
