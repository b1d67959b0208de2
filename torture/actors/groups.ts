import { ALL, KEPT, REPEATING } from "../topics.js";
import type { Group } from "./actor.js";
import { APPLICATION_READERS } from "./application-readers.js";
import { PUBLISHERS } from "./publishers.js";
import { OWN_READERS, OWNER, READERS, ZEROMQ_READERS } from "./readers.js";
import { SCHEDULERS } from "./schedulers.js";
import { consumerTrials } from "./trials/consumers.js";
import { latestValueTrials } from "./trials/latest-values.js";
import { revocationTrials } from "./trials/revocations.js";
import { typeTrials } from "./trials/types.js";
import { CONSUMERS, WORKERS } from "./workers.js";

/** All the actors of one run, with no more grants than their work needs. */
export function makeGroups(): Group[] {
  return [
    { actors: READERS, grants: { subscribe: ALL } },
    { actors: ZEROMQ_READERS, grants: { subscribe: ALL }, reaches: "ZeroMQ" },
    { actors: OWN_READERS, grants: { subscribeOwn: ALL }, user: OWNER },
    { actors: APPLICATION_READERS, grants: {}, reaches: "application" },
    { actors: WORKERS, grants: { work: CONSUMERS.map(({ name }) => name) } },
    { actors: PUBLISHERS, grants: { append: ALL } },
    { actors: SCHEDULERS, grants: { append: [...KEPT, REPEATING] } },
    revocationTrials(),
    consumerTrials(),
    latestValueTrials(),
    typeTrials(),
  ];
}
