import { badInput, quote } from "../../model/errors.js";
import type { Caller } from "../../model/grants.js";
import { ABOVE_ALL_NAMES, compareNames, laterName, skipAhead } from "../../model/topics/name-order.js";
import {
  checkPattern,
  checkTopic,
  hasWildcard,
  isBranch,
  isReserved,
  literalPrefixOf,
  PatternSet,
} from "../../model/topics/topics.js";
import type { TopicRow } from "../../rules/ports/retention-rows.js";
import type { RangeTotals, TopicTotals } from "../../rules/ports/topic-reads.js";
import type { Scheduler } from "../../runtime/scheduler.js";
import { prefixBounds } from "../../store/columns/columns.js";
import { authorizeInspection } from "../access/caller-hook.js";
import { checkLimit, searchFor } from "../arguments.js";
import type { BrokerDeps } from "../deps.js";

export interface TopicsRequest {
  pattern: string;
  contains?: string | null;
  closed?: boolean | null;
  first: number;
  after?: string | null;
}

export interface LevelRequest {
  branch: string;
  first: number;
  after?: string | null;
}

/** A topic, or a branch such as "orders.>", whose `topic` is null. */
export interface TopicNode {
  name: string;
  topic: TopicRow | null;
}

/** A few milliseconds of work. Each step then waits for the scheduler. */
const TOPICS_PER_STEP = 2000;

/** Finds, lists and adds up topics in short steps, so that no number of them holds up the broker. */
export class TopicBrowser {
  constructor(
    private readonly deps: BrokerDeps,
    private readonly scheduler: Scheduler,
  ) {}

  /** In order of name. */
  async find(caller: Caller, { pattern, contains, closed = null, first, after }: TopicsRequest): Promise<TopicRow[]> {
    const { store, settings } = this.deps;
    checkPattern(pattern);
    await authorizeInspection(caller, pattern);
    if (after) checkTopic(after);
    checkLimit(first, settings, "first");
    const patterns = new PatternSet([pattern]);
    const holdsText = searchFor(contains);
    const isWanted = (name: string, closedAt: number | null): boolean =>
      (closed === null || closed === (closedAt !== null)) && holdsText([name]) && patterns.matches(name);

    if (!hasWildcard(pattern)) {
      const topics = compareNames(pattern, after ?? "") > 0 ? await store.reads.topics([pattern]) : [];
      return topics.filter(({ name, closedAt }) => isWanted(name, closedAt));
    }
    const { low, high } = prefixBounds(literalPrefixOf(pattern));
    const found: TopicRow[] = [];
    for (let position = laterName(low, after ?? ""), limit = first; ; limit = TOPICS_PER_STEP) {
      const batch = await store.reads.topicNames({ after: position, before: high, limit });
      const names = batch.filter((row) => isWanted(...row)).map(([name]) => name);
      // A topic can be deleted between the two reads. Refill, since a short page would look like the last one.
      while (names.length > 0 && found.length < first) {
        found.push(...(await this.#rowsOf(names.splice(0, first - found.length))));
      }
      const last = batch[limit - 1];
      const next = last === undefined ? null : skipAhead(pattern, last[0]);
      if (next === null || found.length === first) return found;
      position = next;
      await this.scheduler.next();
    }
  }

  /** The topics and branches directly under a branch, in order of name. */
  async level(caller: Caller, { branch, first, after }: LevelRequest): Promise<TopicNode[]> {
    const { store, settings } = this.deps;
    checkBranch(branch);
    await authorizeInspection(caller, branch);
    if (after) (hasWildcard(after) ? checkBranch : checkTopic)(after);
    checkLimit(first, settings, "first");
    const prefix = literalPrefixOf(branch);
    const { low, high } = prefixBounds(prefix);
    // To continue after a branch, start just above all the names in it.
    const start = after && hasWildcard(after) ? literalPrefixOf(after) + ABOVE_ALL_NAMES : (after ?? "");
    // Read one extra, since the reserved "$" topics may take up one row.
    const range = { after: laterName(low, start), before: high, limit: first + 1 };
    const names = (await store.reads.topicsOnLevel(prefix, range)).filter((name) => !isReserved(name)).slice(0, first);
    const rows = new Map((await store.reads.topics(names)).map((topic) => [topic.name, topic]));
    const nodes = names.flatMap((name): TopicNode[] => {
      const dot = name.indexOf(".", prefix.length);
      if (dot !== -1) return [{ name: `${name.slice(0, dot)}.>`, topic: null }];
      const topic = rows.get(name);
      return topic === undefined ? [] : [{ name, topic }];
    });
    // A topic was deleted between the two reads. Read again, since a short page would look like the last one.
    return nodes.length < names.length ? this.level(caller, { branch, first, after }) : nodes;
  }

  async totalsOf({ name, topic }: TopicNode): Promise<TopicTotals> {
    if (topic !== null) return { topicCount: 1, messageCount: topic.messageCount, bytes: topic.bytes };
    const { low, high } = prefixBounds(literalPrefixOf(name));
    const totals = { topicCount: 0, messageCount: 0, bytes: 0 };
    for (let after: string | null = low; after !== null; ) {
      await this.scheduler.next();
      const step: RangeTotals = await this.deps.store.reads.topicTotals({
        after,
        before: high,
        limit: TOPICS_PER_STEP,
      });
      totals.topicCount += step.topicCount;
      totals.messageCount += step.messageCount;
      totals.bytes += step.bytes;
      after = step.topicCount === TOPICS_PER_STEP ? step.lastName : null;
    }
    return totals;
  }

  async #rowsOf(names: readonly string[]): Promise<TopicRow[]> {
    const rows = new Map((await this.deps.store.reads.topics(names)).map((topic) => [topic.name, topic]));
    return names.flatMap((name) => rows.get(name) ?? []);
  }
}

function checkBranch(branch: string): void {
  checkPattern(branch);
  if (!isBranch(branch)) throw badInput(`${quote(branch)} is not a branch. Write ">", or one such as "orders.>".`);
}
