import { expect, test } from "vitest";
import { Facts } from "../../torture/check/facts.js";
import { checkDeadLetters } from "../../torture/check/trials/dead-letters.js";
import { checkLatestValues } from "../../torture/check/trials/latest-values.js";
import { checkRevocations } from "../../torture/check/trials/revocations.js";
import { checkSeeks } from "../../torture/check/trials/seeks.js";
import { checkTypes } from "../../torture/check/trials/types.js";

/** Each row is a history, and what its one finding must say, if it has one. */
function judge(check, rows) {
  test.each(rows)(`${check.name}: %s`, (_, history, finding = undefined) => {
    const found = [...check(new Facts([history].flat(2)))].map(({ rule, text }) => `${rule}: ${text}`);
    expect(found).toEqual(finding === undefined ? [] : [expect.stringMatching(finding)]);
  });
}

const [REVOKING, REVOKED] = ["revoking", "revoked"].map((type) => ({ type, token: "t" }));
const request = (outcome, more = {}) => [
  { type: "guest asked", token: "t", tag: "r", isGranted: true, ...more },
  { type: "guest answered", tag: "r", outcome },
];
const STORED = { type: "trial log", of: "revocations", log: [{ id: 1, tag: "r" }] };
const SHOWN = { type: "guest received", token: "t", tag: "r" };

judge(checkRevocations, [
  ["a revoked token is refused", [REVOKING, REVOKED, request("UNAUTHENTICATED")]],
  ["a token works in the second after its revocation", [REVOKING, request("accepted"), REVOKED, SHOWN, STORED]],
  ["a revoked token works", [REVOKING, REVOKED, request("accepted")], /^revoked.*carried out/],
  ["its publish is stored with no answer", [REVOKING, REVOKED, request("unanswered"), STORED], /^revoked.*carried out/],
  ["it is sent a new message", [REVOKING, REVOKED, request("accepted", { token: "u" }), SHOWN], /^revoked.*was sent/],
  ["a token is refused too soon", [request("UNAUTHENTICATED"), REVOKING], /^grants kept.*refused/],
  ["a request with no grant is refused", request("FORBIDDEN", { isGranted: false })],
  ["a request with no grant works", request("accepted", { isGranted: false }), /^grants kept.*no grant/],
]);

const job = (id, more = {}) => ({ id, epoch: 1, attempt: 1, verdict: "ack", ok: true, isInTime: true, ...more });
const moved = (...ids) => ids.map((id) => job(id, { epoch: 2 }));
const seek = (after, more = {}) => {
  const trial = { ids: [1, 2, 3, 4], before: [job(1), job(2)], position: 1, wasAnswered: true, tookOldAck: false };
  return { type: "seek trial", ...trial, after, ...more };
};
const UNANSWERED = { wasAnswered: false, tookOldAck: true };

judge(checkSeeks, [
  ["a seek back repeats what follows it", seek(moved(2, 3, 4))],
  ["an answered seek does nothing", seek([job(3), job(4)]), /2 was skipped/],
  ["a seek forward falls short", seek(moved(3, 4), { position: 3 }), /3 was given/],
  ["a lease outlives a seek", seek(moved(2, 3, 4), { tookOldAck: true }), /outlived/],
  ["a seek with no answer does nothing", seek([job(3), job(4)], UNANSWERED)],
  ["a seek with no answer comes late", seek([job(3), ...moved(2, 3, 4)], UNANSWERED)],
  ["a seek with no answer voids the leases, and moves nothing", seek(moved(3, 4), UNANSWERED), /2 was skipped/],
]);

const nacks = (...attempts) => attempts.map((attempt) => job(1, { attempt, verdict: "nack" }));
const letter = (before, attempts, after = [job(1)]) => {
  const letters = attempts === undefined ? [] : [{ id: 1, attempts }];
  return { type: "dead letter trial", ids: [1], maxAttempts: 2, before, letters, after };
};

judge(checkDeadLetters, [
  ["a job fails twice, and is redriven", letter(nacks(1, 2), 2)],
  ["a lapse is excused", letter([job(1, { verdict: "nack", isInTime: false }), ...nacks(2, 3)], 3)],
  ["a job has an attempt too few", letter(nacks(1), 1), /after 1 of 2/],
  ["a job has an attempt too many", letter(nacks(1, 2), 3), /tried again/],
  ["a dead letter is lost", letter(nacks(1, 2), undefined, []), /neither acked nor/],
  ["an acked job is a dead letter", letter([...nacks(1), job(1, { attempt: 2 })], 2), /though it was acked/],
  ["an acked job is redriven", letter([job(1)], undefined), /was redriven/],
  ["a redrive loses a job", letter(nacks(1, 2), 2, []), /lost by its redrive/],
]);

const set = (id, value) => [
  { type: "setting value", write: id, key: "k", value },
  { type: "value set", write: id, id },
];
const COPY = { type: "new copy", reader: "r", least: 10 };
const page = (position, values, more = {}) => {
  const content = { values: values.map((value) => ({ key: "k", value })), removed: [], hasMore: false };
  return { type: "values", reader: "r", position, ...content, ...more };
};
const HAS_11 = [COPY, ...set(1, 11), page(1, [11])];

judge(checkLatestValues, [
  [
    "a copy follows a key to its removal",
    [HAS_11, set(2, 12), page(2, [12]), set(3, null), page(3, [], { removed: ["k"] })],
  ],
  ["a copy is behind, and says so", [HAS_11, set(2, 12), page(1, []), page(2, [], { hasMore: true })]],
  ["a copy misses a value", [HAS_11, set(2, 12), page(2, [])], /has 11 for k.*not 12/],
  ["a copy keeps a removed key", [HAS_11, set(2, null), page(2, [])], /has 11 for k.*not nothing/],
  ["a copy keeps a key that fails its filter", [HAS_11, set(2, 9), page(2, [])], /has 11 for k.*not nothing/],
  ["a new copy lacks a key that has been written since", [HAS_11, COPY, set(2, 12), page(1, [])], /has nothing for k/],
  ["a new copy lacks a key", [HAS_11, COPY, page(1, [])], /has nothing for k/],
]);

const published = (fits, outcome, tag = "a") => ({ type: "typed publish", tag, fits, outcome, selected: tag });
const log = (...tags) => ({ type: "trial log", of: "types", log: tags.map((tag, id) => ({ id, tag, topic: "t" })) });
const TWO = [
  { type: "typed reader", reader: "r", topics: ["t"] },
  published(true, "accepted"),
  published(true, "accepted", "b"),
  log("a", "b"),
];
const got = (id, selected) => ({ type: "typed received", reader: "r", id, selected });

judge(checkTypes, [
  ["a reader gets each event, and a repeat", [TWO, got(0, "a"), got(1, "b"), got(0, "a")]],
  ["a reader misses an event", [TWO, got(1, "b")], /was owed 0/],
  ["a reader gets other fields", [TWO, got(0, "a"), got(1, "c")], /was owed 1/],
  ["a misfit is stored with no answer", [published(false, "unanswered"), log("a")], /misfit/],
  ["an event that fits is refused", [published(true, "BAD_USER_INPUT"), log()], /fits, and was refused/],
  ["an event is lost", [published(true, "accepted"), log()], /stored 0 times/],
  ["a refused event is stored", [published(null, "BAD_USER_INPUT"), log("a")], /stored 1 times/],
]);

test.each([
  ["revocations", checkRevocations],
  ["seeks", checkSeeks],
  ["dead letters", checkDeadLetters],
  ["latest values", checkLatestValues],
  ["types", checkTypes],
])("a run that plans trials of %s, and has none, proves too little", (of, check) => {
  expect([...check(new Facts([{ type: "trials", of }]))]).toContainEqual(
    expect.objectContaining({ rule: "enough happened" }),
  );
});
