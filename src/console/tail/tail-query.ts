import { parseFilterTerms } from "../../model/filter/shorthand.js";
import { checkPattern } from "../../model/topics/topics.js";
import { inField } from "../api/problem.js";
import type { Filter } from "../generated/operations.js";
import { readMoment } from "../ui/moment.js";
import type { TailQuery } from "./tail-feed.js";

/** As typed, and as they stand in the URL. */
export interface TailTexts {
  topics: string;
  filter: string;
  since: string;
}

export function readTailQuery(texts: TailTexts, defaultTopics: string[]): TailQuery {
  // A comma can be part of a name, so it separates topics only before a space.
  const topics = texts.topics.split(/,?\s+/).filter((each) => each !== "");
  inField("topics", () => topics.forEach(checkPattern));
  return {
    topics: topics.length > 0 ? topics : defaultTopics,
    filter: inField("filter", () => parseFilterTerms(termsOf(texts.filter.trim())) as Filter | undefined),
    since: texts.since.trim() === "" ? undefined : inField("since", () => readMoment(texts.since)),
  };
}

/** Separated by "and" or "&&" outside quotes. JSON is one term. */
function termsOf(text: string): string[] {
  if (text.startsWith("{")) return [text];
  const terms = [];
  let start = 0;
  for (const { 1: separator, index } of text.matchAll(/"(?:[^"\\]|\\.)*"|'[^']*'|(\s(?:and|&&)\s)/gi)) {
    if (separator === undefined) continue;
    terms.push(text.slice(start, index));
    start = index + separator.length;
  }
  return text === "" ? [] : [...terms, text.slice(start)];
}
