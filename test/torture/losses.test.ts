import { expect, test } from "vitest";
import { Facts } from "../../torture/check/facts.js";
import { checkLosses } from "../../torture/check/losses.js";

const message = (id) => ({ id, tag: `m${id}` });
const published = (id) => [
  { type: "sent", publisher: "p", messages: [{ tag: `m${id}`, topic: "kept.a", key: "k" }] },
  { type: "confirmed", publisher: "p", messages: [message(id)] },
];
const received = (id) => ({ type: "received", reader: "r", ...message(id) });
const worked = (id) => [
  { type: "leased", worker: "w", consumer: "c", receipt: `r${id}`, attempt: 1, ...message(id) },
  { type: "settling", receipt: `r${id}`, verdict: "ack" },
];

/** The standby has 1 and 2, and lacks 3 and 4. The reader had got 3. */
const soundHistory = () => [
  { type: "reader", reader: "r", topics: ["kept.a", "brief.aged"], mayRepeat: false },
  { type: "consumer", consumer: "c", topics: ["kept.a"], ordering: "NONE" },
  ...[1, 2, 3, 4].flatMap(published),
  ...[1, 2, 3].map(received),
  { type: "promoted", headId: 2, lostBefore: 10 },
  { type: "gap", reader: "r", afterId: 3, throughId: 10, reason: "LOG_REPLACED" },
  { type: "consumer gap", consumer: "c", afterId: 2, throughId: 10 },
  ...published(11),
  received(11),
  ...[1, 2, 11].flatMap(worked),
  { type: "end", throughId: 11, log: [1, 2, 11].map(message) },
];

const change = (type, fields) => (entry) => (entry.type === type ? { ...entry, ...fields } : entry);
const drop = (fields) => (entry) => (Object.entries(fields).every(([name, it]) => entry[name] === it) ? [] : entry);

test.each([
  ["as it is", (entry) => entry, []],
  ["without the reader's gap", drop({ type: "gap" }), ["each loss told"]],
  ["with a gap that begins too late", change("gap", { afterId: 4 }), ["each loss told"]],
  ["with the reader's gap twice", (entry) => (entry.type === "gap" ? [entry, entry] : entry), ["each loss told"]],
  ["without the consumer's gap", drop({ type: "consumer gap" }), ["each loss told"]],
  ["with a survivor that the reader missed", drop({ type: "received", id: 2 }), ["no silent gap"]],
  ["with a survivor that was never acked", drop({ type: "settling", receipt: "r2" }), ["no silent gap"]],
  ["with less than the standby had", change("end", { log: [1, 11].map(message) }), ["no confirmed publish lost"]],
])("a history with a promotion, %s", (_, doctor, rules) => {
  const violations = [...checkLosses(new Facts(soundHistory().flatMap(doctor)))];
  expect([...new Set(violations.map(({ rule }) => rule))]).toEqual(rules);
});
