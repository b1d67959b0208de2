import type { PolicyRow } from "../../model/topics/policy.js";
import {
  type Closing,
  MAX_SKIPPED_SEGMENTS,
  type MessageSummary,
  type RemovalMark,
  type Removals,
  type TopicRow,
} from "../../rules/ports/retention-rows.js";
import type { LogState, LogTotals } from "../../rules/ports/tx.js";
import { unescapeText } from "./columns.js";

/** A table with a column for each of a row's properties: its name in snake case, unless `storedAs` gives another. */
export class Columns<Row> {
  /** For an insert. */
  readonly names: string;
  /** For a select whose rows have the properties' names. */
  readonly selected: string;

  constructor(
    private readonly properties: readonly (keyof Row & string)[],
    storedAs: Partial<Record<keyof Row, string>> = {},
  ) {
    const columnOf = (property: keyof Row & string): string =>
      storedAs[property] ?? property.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
    this.names = properties.map(columnOf).join(", ");
    this.selected = properties.map((property) => `${columnOf(property)} AS "${property}"`).join(", ");
  }

  readonly valuesOf = (row: Row): unknown[] => this.properties.map((property) => row[property]);
}

export const LOG = new Columns<LogState>([
  "head",
  "lastCreatedAt",
  "lastAck",
  "lastClose",
  "lastAccessChange",
  "lastRemoval",
  "removedThrough",
  "policyRevision",
  "typesRevision",
  "topicCount",
  "messageCount",
  "messageBytes",
  "applyingUntil",
  "lostAfter",
  "lostThrough",
  "lastScheduleId",
  "pendingSchedules",
  "schedulesDueAt",
]);

export const REMOVALS = new Columns<Removals>(["lastRemoval", "removedThrough", "lostAfter", "lostThrough", "head"]);

export const LOG_TOTALS = new Columns<LogTotals>(["topicCount", "messageCount", "messageBytes"]);

export const TOPICS = new Columns<TopicRow>(
  [
    "name",
    "createdId",
    "lastMessageId",
    "messageCount",
    "bytes",
    "closedAt",
    "closeNumber",
    "cleanupAt",
    "cleanedThrough",
    "compactedThrough",
    "deletingThrough",
  ],
  // The stored format says "sweep" for cleanup.
  { cleanupAt: "sweep_at", cleanedThrough: "swept_through" },
);

export const CLOSINGS = new Columns<Closing>(["closeNumber", "name", "lastMessageId"]);

export const MARKS = new Columns<RemovalMark>([
  "topic",
  "removal",
  "isForced",
  "fromId",
  "throughId",
  "createdAt",
  "reason",
]);

/**
 * By number of skipped segments, the test of whether a mark lies between the columns `low` and `high`, exactly as the
 * indexes `marks_by_rest` need it. `find` is the store's function for the place of one text in another.
 */
export function rangeTestsOfMarks(find: "instr" | "strpos"): string[] {
  const tests: string[] = [];
  for (let rest = "topic", skipped = 0; skipped <= MAX_SKIPPED_SEGMENTS; skipped++) {
    tests.push(`${rest} >= low AND ${rest} < high ${skipped > 0 ? `AND topic LIKE '${"%.".repeat(skipped)}%'` : ""}`);
    rest = `substr(${rest}, ${find}(${rest} || '.', '.') + 1)`;
  }
  return tests;
}

export const SELECT_TOPICS = `SELECT ${TOPICS.selected} FROM topics`;
export const SELECT_MARKS = `SELECT ${MARKS.selected} FROM marks`;
export const SELECT_SUMMARIES = "SELECT id, topic, key, bytes, created_at, expires_at FROM messages";

export type SummaryRow = [
  id: number,
  topic: string,
  key: string | null,
  bytes: number,
  createdAt: number,
  expiresAt: number | null,
];

export function fromSummaryRow([id, topic, key, bytes, createdAt, expiresAt]: SummaryRow): MessageSummary {
  return { id, topic, key: unescapeText(key), bytes, createdAt, expiresAt };
}

export function fromPolicyRow([pattern, settings]: [string, string]): PolicyRow {
  return { pattern, settings: JSON.parse(settings) };
}
