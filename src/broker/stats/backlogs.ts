import { PatternIndex } from "../../model/topics/pattern-index.js";
import type { ConsumerRow } from "../../rules/ports/consumer-rows.js";
import type { TopicScope } from "../../rules/ports/log-reads.js";
import { MAX_TOPICS_BY_INDEX } from "../../rules/ports/log-reads.js";
import type { Reads } from "../../store/store.js";

export interface CountedConsumer extends ConsumerRow {
  backlog: number;
}

/** Waits for the scheduler, and then gives the store's reads. Call it before each read. */
export type ScheduledReads = () => Promise<Reads>;

/** Consumers that have the same patterns. */
interface Group {
  lowestReached: number;
  /** The highest id on any of its topics. */
  lastId: number;
  /** How many of its messages have been counted so far. */
  seen: number;
}

const CONSUMERS_PER_READ = 250;
const TOPICS_PER_READ = 1000;

/**
 * Every consumer, with its backlog up to `head`. One scan of the log serves them all, starting at the consumer that is
 * furthest behind. Consumers with no new messages on their topics are left out of the scan.
 */
export async function countBacklogs(nextReads: ScheduledReads, head: number): Promise<CountedConsumer[]> {
  const groups = new Groups();
  const members: { consumer: CountedConsumer; group: Group }[] = [];
  for (let after: string | undefined = ""; after !== undefined; ) {
    const rows: ConsumerRow[] = await (await nextReads()).consumersAfter(after, CONSUMERS_PER_READ);
    for (const row of rows) members.push({ consumer: { ...row, backlog: 0 }, group: groups.join(row) });
    after = rows[CONSUMERS_PER_READ - 1]?.name;
  }
  if (members.length === 0) return [];

  const scope = await findUnreadTopics(nextReads, groups);
  const behind = members
    .filter(({ consumer, group }) => consumer.reached < Math.min(group.lastId, head))
    .sort((a, b) => a.consumer.reached - b.consumer.reached);
  let position = behind[0]?.consumer.reached ?? head;
  const countThrough = async (end: number): Promise<void> => {
    while (position < end) {
      const { counts, stoppedAt } = await (await nextReads()).countByTopic(scope, position, end);
      for (const { topic, count } of counts) for (const group of groups.matching(topic)) group.seen += count;
      position = stoppedAt ?? end;
    }
  };
  // A backlog is the group's running count at the head, minus its count at the consumer's position.
  for (const { consumer, group } of behind) {
    await countThrough(consumer.reached);
    consumer.backlog -= group.seen;
  }
  await countThrough(head);
  for (const { consumer, group } of behind) consumer.backlog += group.seen;
  return members.map(({ consumer }) => consumer);
}

/** Sets each group's `lastId`, and gives a scope that covers the topics on which some consumer is behind. */
async function findUnreadTopics(nextReads: ScheduledReads, groups: Groups): Promise<TopicScope> {
  const names = new Set<string>();
  for (let after: string | undefined = ""; after !== undefined; ) {
    const ends: [string, number][] = await (await nextReads()).lastIdsByTopic(after, TOPICS_PER_READ);
    for (const [topic, lastId] of ends) {
      for (const group of groups.matching(topic)) {
        group.lastId = Math.max(group.lastId, lastId);
        if (lastId > group.lowestReached && names.size <= MAX_TOPICS_BY_INDEX) names.add(topic);
      }
    }
    after = ends[TOPICS_PER_READ - 1]?.[0];
  }
  return names.size > MAX_TOPICS_BY_INDEX ? { prefix: "" } : { names: [...names] };
}

class Groups {
  readonly #byKey = new Map<string, Group>();
  readonly #byPattern = new PatternIndex<Group[]>();

  join({ settings: { topics }, reached }: ConsumerRow): Group {
    const key = topics.join(" ");
    const group = this.#byKey.get(key) ?? this.#add(key, topics);
    group.lowestReached = Math.min(group.lowestReached, reached);
    return group;
  }

  /** Each once, however many of its patterns match. */
  matching(topic: string): Iterable<Group> {
    const found = this.#byPattern.matching(topic);
    return found.length > 1 ? new Set(found.flat()) : (found[0] ?? []);
  }

  #add(key: string, patterns: readonly string[]): Group {
    const group = { lowestReached: Number.POSITIVE_INFINITY, lastId: 0, seen: 0 };
    this.#byKey.set(key, group);
    for (const pattern of new Set(patterns)) {
      if (!this.#byPattern.get(pattern)?.push(group)) this.#byPattern.set(pattern, [group]);
    }
    return group;
  }
}
