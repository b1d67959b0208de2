import { ALL, KEPT, REPEATING } from "../topics.js";
import type { Actor, Group } from "./actor.js";
import { APPLICATION_READERS } from "./application-readers.js";
import { bulkGroup } from "./bulk.js";
import { watchConsumerGaps } from "./consumer-gaps.js";
import { PUBLISHERS } from "./publishers.js";
import { OWN_READERS, OWNER, READERS, ZEROMQ_READERS } from "./readers.js";
import { finishSchedules, SCHEDULERS } from "./schedulers.js";
import { consumerTrials } from "./trials/consumers.js";
import { latestValueTrials } from "./trials/latest-values.js";
import { revocationTrials } from "./trials/revocations.js";
import { typeTrials } from "./trials/types.js";
import { CONSUMERS, putConsumer, WORKERS } from "./workers.js";

export interface CastOptions {
  /** Messages a second, beside those of the usual publishers. */
  load?: number;
  /** Whether faults can take back confirmed writes. */
  losesWrites: boolean;
}

/** All the actors of one run, with no more grants than their work needs. */
export function makeGroups({ load, losesWrites }: CastOptions): Group[] {
  const fitting = losesWrites ? survivingGaps : (readers: Record<string, Actor>) => readers;
  const inEveryRun: Group[] = [
    { actors: fitting(READERS), grants: { subscribe: ALL } },
    { actors: fitting(ZEROMQ_READERS), grants: { subscribe: ALL }, reaches: "ZeroMQ" },
    { actors: fitting(OWN_READERS), grants: { subscribeOwn: ALL }, user: OWNER },
    {
      actors: WORKERS,
      grants: { work: CONSUMERS.map(({ name }) => name) },
      setUp: (admin) => Promise.all(CONSUMERS.map((consumer) => putConsumer(admin, consumer))),
    },
    { actors: PUBLISHERS, grants: { append: ALL } },
  ];
  if (losesWrites)
    return [...inEveryRun, { actors: { "watcher of gaps": watchConsumerGaps }, grants: { admin: true } }];
  return [
    ...inEveryRun,
    ...(load === undefined ? [] : [bulkGroup(load)]),
    { actors: APPLICATION_READERS, grants: {}, reaches: "application" },
    {
      actors: SCHEDULERS,
      grants: { append: [...KEPT, REPEATING] },
      finish: async ({ client, record, inTime }) => record(await finishSchedules(client, inTime)),
    },
    revocationTrials(),
    consumerTrials(),
    latestValueTrials(),
    typeTrials(),
  ];
}

/** The others use `messages`, which ends at a gap. */
function survivingGaps(readers: Record<string, Actor>): Record<string, Actor> {
  return Object.fromEntries(Object.entries(readers).filter(([name]) => name.endsWith("of all topics")));
}
