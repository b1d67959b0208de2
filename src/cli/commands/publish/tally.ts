import { counted } from "../../output/output.js";

/** What has become of the input so far. `--json` prints it. */
export interface Tally {
  topic: string;
  /** Messages that are on disk, duplicates included. */
  published: number;
  /** Those of them that an earlier use of the idempotency key had stored. */
  duplicates: number;
  firstId: string | null;
  lastId: string | null;
  /** Where the last published message begins. */
  lastLine: number | null;
  /** The messages after those, which were sent but never answered. The broker has all of them or none. */
  unconfirmed: { count: number; firstLine: number | null; lastLine: number | null } | null;
  closed: boolean;
}

export function describeTally(tally: Tally, extent: "whole" | "partial"): string {
  const { topic, published, duplicates, firstId, lastId, lastLine, unconfirmed, closed } = tally;
  const ids = published === 1 ? `id ${lastId}` : `ids ${firstId} to ${lastId}`;
  const reach = extent === "partial" && lastLine !== null ? `, through line ${lastLine}` : "";
  const sentences = [`Published ${counted(published, "message")} to ${topic}${published ? `${reach} (${ids})` : ""}.`];
  if (duplicates > 0) sentences.push(`${duplicates} of them had been stored before.`);
  if (unconfirmed !== null) {
    const { count, firstLine: from, lastLine: to } = unconfirmed;
    const place = from === null ? "" : from === to ? ` (line ${from})` : ` (lines ${from} to ${to})`;
    sentences.push(`${count} more${place} got no answer, and may or may not be stored.`);
  }
  if (closed) sentences.push("The topic is closed.");
  return sentences.join(" ");
}
