import type { PolicyRow } from "../../model/topics/policy.js";
import type { Closing, Mark, Stub, TopicRow } from "../../rules/ports/retention-rows.js";
import type { LogState } from "../../rules/ports/tx.js";
import { unescapeText } from "./columns.js";

/** A table whose columns are a row's properties, one to one, in snake case. */
export class Columns<Row> {
  /** For an insert. */
  readonly names: string;
  /** For a select that gives rows as they are. */
  readonly selected: string;

  constructor(private readonly properties: readonly (keyof Row & string)[]) {
    const snake = (property: string): string => property.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
    this.names = properties.map(snake).join(", ");
    this.selected = properties.map((property) => `${snake(property)} AS "${property}"`).join(", ");
  }

  readonly valuesOf = (row: Row): unknown[] => this.properties.map((property) => row[property]);
}

export const LOG = new Columns<LogState>([
  "head",
  "lastCreatedAt",
  "lastAck",
  "lastClose",
  "lastRemoval",
  "removedThrough",
  "policyRevision",
  "rescanAfter",
]);

export const TOPICS = new Columns<TopicRow>([
  "name",
  "createdId",
  "lastMessageId",
  "messageCount",
  "bytes",
  "closedAt",
  "closeNumber",
  "sweepAt",
  "sweptThrough",
  "compactedThrough",
  "deletingThrough",
]);

export const CLOSINGS = new Columns<Closing>(["closeNumber", "name", "lastMessageId"]);

export const MARKS = new Columns<Mark>(["topic", "removal", "isForced", "fromId", "throughId", "createdAt", "reason"]);

export const STUB_COLUMNS = "id, topic, key, bytes, created_at, expires_at";
export type StubRow = [
  id: number,
  topic: string,
  key: string | null,
  bytes: number,
  createdAt: number,
  expiresAt: number | null,
];

export function fromStubRow([id, topic, key, bytes, createdAt, expiresAt]: StubRow): Stub {
  return { id, topic, key: unescapeText(key), bytes, createdAt, expiresAt };
}

export function fromPolicyRow([pattern, settings]: [string, string]): PolicyRow {
  return { pattern, settings: JSON.parse(settings) };
}
