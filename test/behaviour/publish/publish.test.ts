import { expect, test } from "vitest";
import { caller, openBroker, startBroker } from "../../support/broker.js";
import { TestClock } from "../../support/clock.js";
import { failure, history, idsOf, messages, numbered, payloadsOf, subscribed } from "../../support/reading.js";

const FIELDS = "id topic key payload payloadText contentType headers createdAt expiresAt";
const PUBLISH = `mutation ($input: PublishInput!) { publish(input: $input) { id duplicate message { ${FIELDS} } } }`;
const MESSAGE = `query ($id: ID!) { message(id: $id) { ${FIELDS} } }`;

test("a message is the same in the answer, live, by id and in history", async () => {
  const socket = (await startBroker({ clock: new TestClock() })).connect();
  const live = messages(socket, {}, FIELDS);
  await subscribed(socket);
  const content = { topic: "orders.créé", key: "o-1", payload: { n: [1] }, contentType: "application/ld+json" };
  const headers = { trace: "a\0\ud800", "": "" };

  const { id, ...result } = await socket.run(PUBLISH, { input: { ...content, headers, ttl: "90s" } });

  const times = { createdAt: "2030-01-01T00:00:00.000Z", expiresAt: "2030-01-01T00:01:30.000Z" };
  const message = { id, ...content, headers, payloadText: '{"n":[1]}', ...times };
  expect(result).toEqual({ duplicate: false, message });
  expect(await live.next()).toEqual(message);
  expect(await socket.run(MESSAGE, { id })).toEqual(message);
  expect(await history(socket, {}, `messages { ${FIELDS} }`)).toEqual({ messages: [message] });
});

test("a topic is all that a message needs, and null means not given", async () => {
  const { http } = await startBroker();
  const names = ["payload", "contentType", "key", "headers", "ttl", "idempotencyKey", "expectedLastId"];
  for (const rest of [{}, Object.fromEntries(names.map((name) => [name, null]))]) {
    const id = await http.publish({ topic: "t", ...rest });
    expect(await http.run(MESSAGE, { id })).toEqual({
      id,
      topic: "t",
      key: null,
      payload: null,
      payloadText: "null",
      contentType: "application/json",
      headers: {},
      createdAt: expect.any(String),
      expiresAt: null,
    });
  }
});

test("a key may be any text", async () => {
  const { http } = await startBroker();
  const keys = ["", " ", "a\0b", "\ud800", "\udc00\ud800", "😀", '"', "\\", "\\u0000", "null", "007", "\n\u2028"];
  const ids = await http.publishAll(keys.map((key) => ({ topic: "t", key })));

  expect((await history(http, {}, "messages { key }")).messages).toEqual(keys.map((key) => ({ key })));
  for (const [index, key] of keys.entries()) {
    expect(idsOf((await history(http, { filter: { path: "key", eq: key } })).messages)).toEqual([ids[index]]);
  }
});

test("text and base64 payloads are kept as they were sent, under their content type", async () => {
  const { http } = await startBroker();
  const contents = [
    { contentType: "text/plain; charset=utf-8", payload: '{"not": "parsed"}' },
    { contentType: "application/octet-stream", payload: "AAEC/w==" },
    { contentType: "image/png", payload: null },
    { contentType: "Application/JSON; v=2", payload: [1] },
  ];
  await http.publishAll(contents.map((content) => ({ topic: "t", ...content })));
  expect((await history(http, {}, "messages { contentType payload }")).messages).toEqual(contents);
});

test("once its ttl has passed a message is given to nobody, from the window or the store", async () => {
  const clock = new TestClock();
  const socket = (await startBroker({ clock })).connect();
  const start = await socket.run("{ head }");
  const keepsWindow = messages(socket, { topics: ["t"] });
  await subscribed(socket);
  const [brief, marker] = await socket.publishAll([{ topic: "t", ttl: "1s" }, { topic: "t" }]);
  expect(idsOf(await keepsWindow.take(2))).toEqual([brief, marker]);

  clock.advance(999);
  expect(await socket.run(MESSAGE, { id: brief })).toMatchObject({ id: brief });
  clock.advance(1);

  expect(await socket.run(MESSAGE, { id: brief })).toBeNull();
  for (const lastMessageId of [start, "0"]) {
    expect(await messages(socket, { topics: ["t"], lastMessageId }).next()).toMatchObject({ id: marker });
  }
  for (const newestFirst of [false, true]) {
    expect(await history(socket, { newestFirst })).toMatchObject({ messages: [{ id: marker }], gap: null });
  }
});

test("a batch is stored in order across topics, and an empty one stores nothing", async () => {
  const { http } = await startBroker();
  const inputs = numbered(20, (index) => `t.${index % 3}`);
  const ids = await http.publishAll(inputs);
  expect(await http.run("mutation { publishBatch(inputs: []) { id } }")).toEqual([]);
  expect((await history(http)).messages).toEqual(inputs.map((input, index) => ({ id: ids[index], ...input })));
});

test.each([
  [{ topic: "a b" }, failure("BAD_USER_INPUT", /^inputs\[1\]: Topic "a b"/)],
  [{ topic: "u", expectedLastId: "7" }, failure("CONFLICT", /"u" is 0, not 7/)],
])("a batch that holds %j leaves no trace", async (bad, error) => {
  const { http } = await startBroker();
  const good = { topic: "t", idempotencyKey: "k", expectedLastId: "0" };
  const head = await http.run("{ head }");

  await expect(http.publishAll([good, bad, { topic: "t" }])).rejects.toMatchObject(error);

  expect(await history(http)).toMatchObject({ messages: [], head });
  expect(await http.run(PUBLISH, { input: good })).toMatchObject({ duplicate: false });
});

test("a refused publish does not fail its neighbours in a commit", async () => {
  // Calls made in one tick share a commit, which a socket cannot promise.
  const broker = await openBroker();
  const inputs = [{ payload: 0 }, { expectedLastId: "7" }, { topic: "" }, { payload: 3 }];
  const outcomes = await Promise.allSettled(inputs.map((input) => broker.publish(caller(), { topic: "t", ...input })));

  expect(outcomes.map(({ reason }) => reason?.code)).toEqual([undefined, "CONFLICT", "BAD_USER_INPUT", undefined]);
  const page = await broker.history(caller(), { topics: ["t"], newestFirst: false, limit: 10, waitMs: 0 });
  expect(page.messages).toEqual([outcomes[0].value.message, outcomes[3].value.message]);
});

test("publishes sent down one socket without waiting are stored in the order sent, around those that fail", async () => {
  const socket = (await startBroker()).connect();
  const inputs = numbered(1000).map((input, index) => (index % 7 === 3 ? { ...input, expectedLastId: "7" } : input));
  const notCompiled = "mutation ($input: PublishInput!) { publish(input: $input) { id } __typename }";
  const ways = [socket.publish, (input) => socket.publishAll([input]), (input) => socket.run(notCompiled, { input })];

  const outcomes = await Promise.allSettled(inputs.map((input, index) => ways[index % 3](input)));

  expect(outcomes.map(({ reason }) => reason?.code)).toEqual(inputs.map((input) => input.expectedLastId && "CONFLICT"));
  expect(payloadsOf((await history(socket, { limit: 1000 })).messages)).toEqual(
    payloadsOf(inputs.filter((input) => !input.expectedLastId)),
  );
});
