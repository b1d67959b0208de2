import fc from "fast-check";
import { naiveMatch } from "../properties.js";

const TOPICS = ["a", "a.x", "a.y", "a.x.z", "b.x", "b.y", "c"];
const PATTERNS = [...TOPICS, ">", "*", "a.>", "a.*", "*.x", "*.*.z", "many.>", "none"];

export const anyTopic = fc.constantFrom(...TOPICS);

/** Topics and a filter, for messages whose payloads are numbers below 10. */
export const anySelection = fc.record({
  topics: fc.array(fc.constantFrom(...PATTERNS), { minLength: 1, maxLength: 3 }),
  filter: fc.option(fc.record({ path: fc.constant("payload"), lt: fc.nat(10) }), { freq: 2 }),
});

export function isSelected({ topics, filter }, { topic, payload }) {
  return topics.some((pattern) => naiveMatch(pattern, topic)) && (filter === null || payload < filter.lt);
}
