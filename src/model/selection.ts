import { badInput } from "./errors.js";
import { checkFilterSize, compileFilter, type Filter, type MessageTest } from "./filter.js";
import { parseJson } from "./json-parse.js";
import { type Limits, limitExceeded } from "./limits.js";
import { hasExpired, type Message } from "./message.js";
import { checkPattern, PatternSet } from "./topics.js";

export interface SelectionInput {
  topics: readonly string[];
  filter?: Filter | null;
}

/** A selection as plain data, to be stored or sent to another thread. */
export interface SelectionSpec {
  topics: readonly string[];
  filterText: string | null;
}

/** Which messages a reader wants, wherever they are in the log. */
export class Selection {
  readonly patterns: PatternSet;
  readonly #filter: MessageTest | undefined;

  constructor(readonly spec: SelectionSpec) {
    this.patterns = new PatternSet(spec.topics);
    this.#filter = spec.filterText === null ? undefined : compileFilter(parseJson(spec.filterText) as Filter);
  }

  /** Equal for selections that were written alike, whatever the order of their topics. */
  get identity(): SelectionSpec {
    return { ...this.spec, topics: this.patterns.patterns };
  }

  /** Takes a message that is on one of its topics. */
  accepts(message: Message, now: number): boolean {
    return !hasExpired(message, now) && (this.#filter === undefined || this.#filter(message));
  }
}

export function toSelection({ topics, filter }: SelectionInput, limits: Limits): Selection {
  if (topics.length === 0) throw badInput('topics is empty. Name at least one topic, or ">" for all of them.');
  if (topics.length > limits.maxPatterns) {
    throw limitExceeded(limits, "maxPatterns", `topics has ${topics.length} patterns`, "A wildcard can cover many.");
  }
  for (const pattern of topics) checkPattern(pattern);
  return new Selection({ topics, filterText: filter == null ? null : checkFilterSize(filter, limits) });
}
