import { expect, test } from "vitest";
import { startBroker } from "../../support/broker.js";
import { startGuarded } from "../../support/tokens.js";

const OPEN = "mutation ($input: ResumeRecordInput!) { openResumeRecord(input: $input) { lastMessageId } }";
const SAVE = "mutation ($inputs: [ResumeRecordInput!]!) { saveResumeRecords(inputs: $inputs) }";
const DROP = "mutation ($inputs: [ResumeRecordInput!]!) { dropResumeRecords(inputs: $inputs) }";

const record = (name, lastMessageId?, topics = ["t"]) => ({ name, topics, lastMessageId });
const callsOf = (client) => ({
  open: async (input) => (await client.run(OPEN, { input })).lastMessageId,
  save: (...inputs) => client.run(SAVE, { inputs }),
  drop: (...inputs) => client.run(DROP, { inputs }),
});

test("a record starts now, moves only forward, gives way to a later position, and can be dropped", async () => {
  const { http } = await startBroker();
  const { open, save, drop } = callsOf(http);
  const start = await open(record("r"));
  expect(start).toBe(await http.run("{ head }"));
  const [first, second, third] = await http.publishAll(["t", "t", "t"].map((topic) => ({ topic })));
  expect(await open(record("r"))).toBe(start);

  expect(await save(record("r", second), record("r", first))).toBe(1);
  await save(record("r", first));
  expect([await open(record("r", first)), await open(record("r", third))]).toEqual([second, third]);
  expect(await open(record("r", undefined, ["u"]))).toBe(third);
  await drop(record("r"));
  expect(await open(record("r"))).toBe(third);
});

test("each user has its own records, on the topics that it may read, up to the limit", async () => {
  const { as, admin } = await startGuarded({ maxResumeRecords: 2 });
  const [ann, bob] = (await Promise.all(["ann", "bob"].map((user) => as(user, { subscribe: ["t"] })))).map(callsOf);
  const start = await ann.open(record("r"));
  const id = await admin.publish({ topic: "t" });
  await bob.save(record("r", id));
  await bob.drop(record("r"));
  expect(await ann.open(record("r"))).toBe(start);
  for (const call of [ann.open, ann.save, ann.drop])
    await expect(call(record("r", id, ["secret"]))).rejects.toMatchObject({ code: "FORBIDDEN" });

  expect(await ann.save(record("r", id), record("second", id), record("third", id))).toBe(2);
  await expect(ann.open(record("third"))).rejects.toMatchObject({ code: "LIMIT_EXCEEDED" });
  expect(await ann.open(record("r"))).toBe(id);
});

test.each([
  ["an empty name", [record("", "0")], /name must be/],
  ["a long name", [record("x".repeat(513), "0")], /name must be/],
  ["no position", [record("r")], /no lastMessageId/],
  ["a position beyond the head", [record("r", "9000000000000000")], /beyond the head/],
  ["too many records", Array(1001).fill(record("r", "0")), /at most 1000/],
])("a save with %s is refused", async (_, inputs, message) => {
  const { http } = await startBroker();
  await expect(callsOf(http).save(...inputs)).rejects.toMatchObject({
    code: "BAD_USER_INPUT",
    message: expect.stringMatching(message),
  });
});

test("under reportClosed a page names the topics that are closed and read to their end", async () => {
  const { http, connect } = await startBroker();
  await http.publishAll([{ topic: "a" }, { topic: "a", close: true }]);
  const pages = connect().subscribe(`subscription {
    pages(topics: ["a", "b", "c"], lastMessageId: "0", limit: 1, reportClosed: true) { closedTopics } }`);
  expect(await pages.take(2)).toEqual([{ closedTopics: [] }, { closedTopics: ["a"] }]);
  await http.run('mutation { closeTopic(name: "b") { name } }');
  expect(await pages.next()).toEqual({ closedTopics: ["a", "b"] });
});
