import { expect, test } from "vitest";
import { startBroker } from "../../support/broker.js";
import { TestClock } from "../../support/clock.js";
import { someoneWaitsOn } from "../../support/features/presence.js";
import { startPair } from "../../support/nodes.js";
import { pull, putConsumer } from "../../support/postgres/cluster.js";
import { failure, history, idsOf, messages, subscribed } from "../../support/reading.js";
import { verbatimClients } from "../../support/transports/verbatim.js";

const REPLY = `mutation ($to: ID!, $payload: JSON, $headers: JSON) {
  reply(to: $to, payload: $payload, headers: $headers) { id duplicate message { topic } }
}`;
const reply = (client, to: string, payload?, headers?) => client.run(REPLY, { to, payload, headers });
const replyTo = (client, id: string, wait?: string) =>
  client.run("query ($id: ID!, $wait: Duration) { replyTo(id: $id, wait: $wait) { id payload headers } }", {
    id,
    wait,
  });

async function setUp(input = {}) {
  const clock = new TestClock();
  const server = await startBroker({ clock, cleanupInterval: 1e9 });
  return { ...server, clock, id: await server.http.publish({ topic: "commands", ...input }) };
}

test("a reply that came first is there to be read, as often as wanted", async () => {
  const { http, id } = await setUp();
  const sent = await reply(http, id, { ok: true }, { trace: "a1" });
  const expected = { id: sent.id, payload: { ok: true }, headers: { trace: "a1" } };
  expect([await replyTo(http, id), await replyTo(http, id, "50s")]).toEqual([expected, expected]);
});

test("a reply on any node ends the waits for its message, and no other", async () => {
  const [node, other] = await startPair({ clock: new TestClock() });
  const ids = await node.http.publishAll([{ topic: "commands" }, { topic: "commands" }]);
  const socket = other.connect();
  const waits = ids.map((id) => Promise.all([other.http, socket].map((client) => replyTo(client, id, "50s"))));
  for (const id of ids) await someoneWaitsOn(socket, `$replies.${id}`);

  for (const index of [1, 0]) {
    await reply(node.http, ids[index], index);
    expect(await waits[index]).toMatchObject([{ payload: index }, { payload: index }]);
  }
});

test("a socket can answer the very messages whose replies it is waiting for", async () => {
  const { connect } = await setUp();
  const socket = connect();
  const ids = await socket.publishAll(Array.from({ length: 50 }, () => ({ topic: "commands" })));
  const waits = ids.map((id) => replyTo(socket, id, "50s"));
  await Promise.all(ids.map((id) => reply(socket, id, id)));
  expect(await Promise.all(waits)).toMatchObject(ids.map((payload) => ({ payload })));
});

test("of several replies, every reader gets the one that was stored first", async () => {
  const nodes = await startPair();
  const id = await nodes[0].http.publish({ topic: "commands" });
  const waits = nodes.map(({ http }) => replyTo(http, id, "50s"));
  const sent = await Promise.all([0, 1, 2, 3].map((payload) => reply(nodes[payload % 2].http, id, payload)));
  const [first] = idsOf(sent).sort();
  expect(idsOf([...(await Promise.all(waits)), await replyTo(nodes[1].http, id)])).toEqual([first, first, first]);
});

test("with no reply, replyTo is null: at once, or when its wait runs out", async () => {
  const { http, connect, clock, id } = await setUp();
  expect([await replyTo(http, id), await replyTo(http, "1")]).toEqual([null, null]);
  const waiting = replyTo(http, id, "5s");
  await someoneWaitsOn(connect(), `$replies.${id}`);
  clock.advance(5000);
  expect(await waiting).toBeNull();
});

test("a reply with no payload is still a reply", async () => {
  const { http, id } = await setUp();
  await reply(http, id);
  expect(await replyTo(http, id)).toMatchObject({ payload: null, headers: {} });
});

test.each(Object.keys(verbatimClients))("a reply's JSON is kept exactly over %s", async (transport) => {
  const { url, id } = await setUp();
  const send = await verbatimClients[transport](url);
  const payload = '{"n":9007199254740993,"big":1e400,"text":"\\u0000\\ud800","__proto__":1}';
  await send(`{"query":${JSON.stringify(REPLY)},"variables":{"to":"${id}","payload":${payload}}}`);
  expect(await send(JSON.stringify({ query: `{ replyTo(id: "${id}") { payload } }` }))).toBe(
    `{"data":{"replyTo":{"payload":${payload}}}}`,
  );
});

test("a reply to no message, or with bad input, is refused and stores nothing", async () => {
  const { http, id } = await setUp();
  await expect(reply(http, "12")).rejects.toMatchObject(failure("NOT_FOUND", /no message 12/));
  await expect(reply(http, "twelve")).rejects.toMatchObject(failure("BAD_USER_INPUT", /^to "twelve"/));
  await expect(reply(http, id, 1, { a: 1 })).rejects.toMatchObject(failure("BAD_USER_INPUT", /header "a"/));
  await expect(replyTo(http, "*")).rejects.toMatchObject(failure("BAD_USER_INPUT", /^id "\*"/));
  await expect(replyTo(http, id, "1h")).rejects.toMatchObject(failure("LIMIT_EXCEEDED", /--max-wait/));
  expect(await http.run("{ head }")).toBe(id);
});

test("a message can be answered after its ttl has passed and its topic has closed, and the reply outlasts it", async () => {
  const { http, broker, clock, id } = await setUp({ ttl: "1s", close: true });
  clock.advance(1000);
  await reply(http, id, "late");
  await broker.cleanup.run();
  await expect(reply(http, id)).rejects.toMatchObject({ code: "NOT_FOUND" });
  expect(await replyTo(http, id)).toMatchObject({ payload: "late" });
});

test.each([0, 200])("among %d other topics, no wildcard or listing sees a reply", async (count) => {
  const { http, connect, id } = await setUp();
  await http.publishAll(Array.from({ length: count }, (_, index) => ({ topic: `other.${index}` })));
  const topics = [">", "*.*", "$replies.*", "$replies.>"];
  const lastMessageId = await http.run("{ head }");
  await putConsumer(http, { name: "c", topics });
  const socket = connect();
  const live = messages(socket, { topics });
  await subscribed(socket);
  await reply(http, id);
  const marker = await http.publish({ topic: "marker" });

  expect((await live.next()).id).toBe(marker);
  expect(idsOf((await history(http, { topics, lastMessageId })).messages)).toEqual([marker]);
  expect(await http.run('{ consumer(name: "c") { backlog } }')).toEqual({ backlog: 1 });
  expect(await pull(http, "c")).toMatchObject([{ message: { id: marker } }]);
  for (const pattern of topics) {
    const listed = await http.run(`{ topics(pattern: "${pattern}") { name } }`);
    expect(listed.filter(({ name }) => name.startsWith("$"))).toEqual([]);
  }
});

test("nobody can publish to the topic of a reply", async () => {
  const { http, id } = await setUp();
  const { topic } = (await reply(http, id)).message;
  for (const publish of [() => http.publish({ topic }), () => http.publishAll([{ topic: "t" }, { topic }])]) {
    await expect(publish()).rejects.toMatchObject(failure("BAD_USER_INPUT", /reserved/));
  }
});

test("cleanup collects a reply and its topic after a day, whatever the policies say", async () => {
  const { http, broker, clock, connect, id } = await setUp();
  await http.run('mutation { putPolicy(input: { pattern: ">", maxAge: null }) { pattern } }');
  const { topic } = (await reply(http, id, "first")).message;
  clock.advance(86_400_000 - 1);
  await broker.cleanup.run();
  expect(await replyTo(http, id)).toMatchObject({ payload: "first" });

  clock.advance(1);
  await broker.cleanup.run();
  expect([await replyTo(http, id), await http.run(`{ topic(name: "${topic}") { name } }`)]).toEqual([null, null]);
  const waiting = replyTo(http, id, "50s");
  await someoneWaitsOn(connect(), topic);
  await reply(http, id, "second");
  expect(await waiting).toMatchObject({ payload: "second" });
});
