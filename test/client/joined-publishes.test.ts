import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { Client, RawJson, variablesToJson } from "../../src/client/index.js";
import { SocketTransport } from "../../src/client/socket/socket-transport.js";
import { valueToJson } from "../../src/client/variables.js";
import { startBroker } from "../support/broker.js";
import { TestClock } from "../support/clock.js";
import { check } from "../support/properties.js";
import { payloadsOf } from "../support/reading.js";
import { startGuarded, tokenFor } from "../support/tokens.js";
import { connect, inputs, loseAnswer, setUp, upTo } from "./support.js";

const stored = async (client, topic = "t") => payloadsOf((await client.history(topic, { limit: 1000 })).messages);

/** A client, with the operations that it has sent. */
async function watchedClient() {
  const transport = new SocketTransport({ url: (await startBroker()).url });
  const sent = [];
  const client = new Client({
    send(operation, sink) {
      sent.push(operation);
      return transport.send(operation, sink);
    },
    close: () => transport.close(),
  });
  onTestFinished(() => client.close());
  return { client, sent };
}

test("the publishes of one turn share a request, and a later call of another kind does not overtake them", async () => {
  const { client, sent } = await watchedClient();
  await Promise.all([...inputs([0, 1, 2]).map((input) => client.publish(input)), client.closeTopic("t")]);
  expect(sent.map(({ query }) => /\{ (\w+)/.exec(query)[1])).toEqual(["publishBatch", "closeTopic"]);
  expect(await stored(client)).toEqual([0, 1, 2]);
});

test("changes and publishes are each sent once, in the order of the calls", async () => {
  const { client, sent } = await watchedClient();
  const publish = (topic: string) => client.publishBatch([{ topic }]);
  const close = (topic: string) => client.closeTopic(topic);
  await Promise.all([publish("a"), publish("b"), close("a"), close("b"), publish("c"), publish("d"), close("d")]);
  const names = sent.map(({ variables }) => /"(name|topic)":"(.)"/.exec(variablesToJson(variables)).slice(1).join(" "));
  expect(names).toEqual(["topic a", "topic b", "name a", "name b", "topic c", "topic d", "name d"]);
});

test("publishes of one turn fare as they would one after another, whatever is refused", async () => {
  const { url } = await startBroker({ maxPayloadBytes: 400, maxBatchMessages: 5, maxRequestBytes: 1500 });
  const kinds = {
    plain: {},
    keyed: { idempotencyKey: "k" },
    first: { expectedLastId: "0" },
    long: { headers: { pad: "x".repeat(600) } },
    overPayload: { payload: "x".repeat(500) },
    overRequest: { payload: "x".repeat(1600) },
    wrongType: { ttl: "soon" },
  };
  const kind = fc.oneof(
    fc.constant("plain"),
    fc.constant("batch"),
    fc.constantFrom(...Object.keys(kinds)),
    fc.constant("plain"),
  );
  let runs = 0;
  const run = async (names, isAwaited) => {
    const [client, topic, outcomes] = [connect(url), `t${runs++}`, []];
    for (const [payload, name] of names.entries()) {
      const input = { topic, payload, ...kinds[name] };
      const answer = name === "batch" ? client.publishBatch([input]).then(([only]) => only) : client.publish(input);
      outcomes.push(answer.catch((error) => error));
      if (isAwaited) await outcomes.at(-1);
    }
    const answers = await Promise.all(outcomes);
    const { messages } = await client.history(topic);
    await client.close();
    const payloadOf = (id) => messages.find((message) => message.id === id)?.payload;
    return [
      payloadsOf(messages),
      answers.map(({ id, duplicate, code, details }) => [payloadOf(id), duplicate, code, details?.limit]),
    ];
  };
  const property = fc.asyncProperty(fc.array(kind, { maxLength: 25, size: "max" }), async (names) => {
    expect(await run(names, false)).toEqual(await run(names, true));
  });
  await check(property, 20);
});

test("when the answers to stored and refused publishes are lost together, each still gets its own", async () => {
  const { client, direct, proxy } = await setUp();
  await client.head();
  const signal = new AbortController().signal;
  const outcomes = await loseAnswer(proxy, '"publishBatch"', () =>
    Promise.allSettled([
      client.publish({ topic: "t", payload: 0 }),
      client.publish({ topic: "t", payload: 1 }, { signal }),
      client.publishBatch([{ topic: "t", expectedLastId: "0" }]),
      client.publish({ topic: "t", payload: 2 }),
    ]),
  );
  const { messages } = await direct.history("t");
  const [a, b, c] = messages.map(({ id }) => ({ value: { id, duplicate: false } }));
  expect(payloadsOf(messages)).toEqual([0, 1, 2]);
  expect(outcomes).toMatchObject([a, b, { reason: { code: "CONFLICT" } }, c]);
});

test("a publish rate admits as many of one turn's publishes as it has room for", async () => {
  const { url } = await startGuarded({ clock: new TestClock(), maxPublishRate: 3 });
  const client = connect(url, { token: await tokenFor("ann", { publish: ["t"], subscribe: ["t"] }) });
  const outcomes = await Promise.allSettled(inputs(upTo(5)).map((input) => client.publish(input)));
  expect(outcomes.map(({ reason }) => reason?.details.limit)).toEqual([
    ...Array(3).fill(undefined),
    ...Array(2).fill("--max-publish-rate"),
  ]);
  expect(await stored(client)).toEqual([0, 1, 2]);
});

test("a publish that is aborted while its request waits for a link is withdrawn alone", async () => {
  const { client } = await setUp();
  const giveUp = new AbortController();
  const publish = (payload, signal?) => client.publish({ topic: "t", payload }, { signal }).catch(() => {});
  const answers = [publish(0), publish("a", giveUp.signal), publish("b", giveUp.signal), publish(1)];
  await undefined;
  giveUp.abort();
  await Promise.all(answers);
  expect(await stored(client)).toEqual([0, 1]);
});

test.each([
  ["withdrawn", { isShared: true }],
  ["refused", { isShared: false }],
])("aborting a joined request that is then %s costs the publishes behind it nothing", async (_, { isShared }) => {
  const { client } = await setUp();
  if (!isShared) await client.head();
  const first = new AbortController();
  const second = isShared ? first : new AbortController();
  for (const { signal } of [first, second]) client.publish({ topic: "not a topic" }, { signal }).catch(() => {});
  await undefined;
  const before = client.publish({ topic: "t", payload: 0 });
  await undefined;
  first.abort();
  second.abort();
  await Promise.all([before, client.publish({ topic: "t", payload: 1 })]);
  expect(await stored(client)).toEqual([0, 1]);
});

test("when many publishes are refused, none is sent more than twice", async () => {
  const { client, sent } = await watchedClient();
  await client.publish({ topic: "t", close: true });
  sent.length = 0;
  const outcomes = await Promise.allSettled(inputs(upTo(300)).map((input) => client.publish(input)));
  expect(new Set(outcomes.map(({ reason }) => reason.code))).toEqual(new Set(["CONFLICT"]));
  const sentCount = sent.flatMap(({ variables }) => variablesToJson(variables).match(/"topic"/g)).length;
  expect(sentCount).toBe(600);
});

test("a broker that knows no producers is named as the cause", async () => {
  const errors = ['Unknown type "ProducerInput".', 'Unknown argument "producer" on field "Mutation.publish".'].map(
    (message) => ({ message, extensions: { code: "BAD_USER_INPUT" } }),
  );
  const client = new Client({
    send(_, sink) {
      queueMicrotask(() => sink.fail(errors));
      return () => {};
    },
    close: async () => {},
  });
  const outcomes = await Promise.allSettled(inputs([0, 1]).map((input) => client.publish(input)));
  const reason = {
    code: "BAD_USER_INPUT",
    message: "The broker is older than this client, and cannot take its publishes. Upgrade the broker.",
  };
  expect(outcomes).toMatchObject([{ reason }, { reason }]);
});

test("more publishes than may be in flight all arrive in order, and fail if the client closes", async () => {
  const client = connect((await startBroker()).url);
  const publishAll = () => inputs(upTo(5000)).map((input) => client.publish(input));
  const ids = (await Promise.all(publishAll())).map(({ id }) => Number(id));
  expect(ids.map((id) => id - ids[0])).toEqual(upTo(5000));
  const outcomes = Promise.allSettled(publishAll());
  await client.close();
  expect((await outcomes).at(-1)).toMatchObject({ reason: { code: "UNAVAILABLE" } });
});

test("a value is written as the replacer would write it", () => {
  const special = fc.constantFrom(new RawJson("1e400"), 2n ** 70n, new Date(0), undefined, {
    toJSON: () => new RawJson("1.0"),
  });
  const value = fc.anything({ key: fc.constantFrom("text", "a"), values: [special, fc.jsonValue()], maxDepth: 2 });
  check(fc.property(value, (v) => `{"v":[${valueToJson(v)}]}` === variablesToJson({ v: [v] })));
});
