import { expect, test } from "vitest";
import { DEFAULT_LIMITS, flagName } from "../../src/model/limits.js";
import { weightOf } from "../../src/model/message.js";
import { startBroker } from "../support/broker.js";
import { failure, history, messages, numbered, pages, subscribed } from "../support/reading.js";

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
/** Two bytes to a character, so that a limit which counted characters would let it pass. */
const textOf = (bytes) => "é".repeat(Math.floor(bytes / 2)) + "x".repeat(bytes % 2);
const nested = (depth) => (depth === 0 ? 1 : { a: nested(depth - 1) });
const publish = (client, input) => client.publish({ topic: "t", ...input });
const BATCH = "mutation ($inputs: [PublishInput!]!) { publishBatch(inputs: $inputs) { id } }";

/** Fields in groups of 20, since a thousand of one name cannot be validated. */
function documentOf(fields) {
  const groups = times(Math.floor(fields / 20), (index) => `a${index}: message(id: "0") { ${"id ".repeat(19)} }`);
  return `{ ${groups} ${"head ".repeat(fields % 20)} }`;
}

/** A limit, what its error must name, and an operation of a given size. */
const CASES = [
  ["maxPayloadBytes", /payload is 1048577 bytes/, (client, size) => publish(client, { payload: textOf(size - 2) })],
  [
    "maxPayloadBytes",
    /filter has too many bytes/,
    (client, size) => history(client, { filter: { path: "key", eq: textOf(size - '{"path":"key","eq":""}'.length) } }),
  ],
  ["maxPayloadDepth", /payload nests too deep/, (client, size) => publish(client, { payload: nested(size) })],
  [
    "maxPayloadDepth",
    /filter nests too deep/,
    (client, size) => history(client, { filter: { path: "payload", eq: nested(size - 1) } }),
  ],
  ["maxKeyBytes", /^key is 4097 bytes/, (client, size) => publish(client, { key: textOf(size) })],
  ["maxKeyBytes", /^idempotencyKey is 4097/, (client, size) => publish(client, { idempotencyKey: textOf(size) })],
  ["maxHeaderBytes", /headers are 65537/, (client, size) => publish(client, { headers: { a: textOf(size - 8) } })],
  ["maxBatchMessages", /batch has 1001 messages/, (client, size) => client.run(BATCH, { inputs: numbered(size) })],
  ["maxPageMessages", /limit is 1001/, (client, limit) => history(client, { limit })],
  ["maxPatterns", /101 patterns/, (client, size) => history(client, { topics: times(size, (index) => `${index}.*`) })],
  [
    "maxFilterTerms",
    /201 terms/,
    (client, size) => history(client, { filter: { not: { or: times(size, (eq) => ({ path: "payload", eq })) } } }),
  ],
  ["maxWait", /wait is 55001 ms/, (client, wait) => history(client, { wait })],
  [
    "maxDocumentTokens",
    /too many tokens/,
    (client, size) =>
      client.run(`mutation { publish(input: {topic: "t", payload: [${"1 ".repeat(size - 20)}]}) { id } }`),
  ],
  [
    "maxDocumentDepth",
    /fields nest too deep/,
    (client, size) => client.run(`{ __type(name: "ID") ${"{ ofType ".repeat(size - 2)}{ name ${"}".repeat(size)}`),
  ],
  ["maxDocumentFields", /too many fields/, (client, size) => client.run(documentOf(size))],
  ["maxAliases", /too many aliases/, (client, size) => client.run(`{ ${times(size, (index) => `a${index}: head`)} }`)],
];

const exceeded = (limit, cause, value = DEFAULT_LIMITS[limit]) => ({
  ...failure("LIMIT_EXCEEDED", new RegExp(`${cause.source}.*the limit is ${value} \\(${flagName(limit)}\\)`)),
  limit: flagName(limit),
});

async function bothClients(settings) {
  const { http, connect } = await startBroker(settings);
  // With a message in the log, a read does not wait.
  await publish(http, {});
  return [http, connect()];
}

test.each(CASES)("one over %s fails alone with %s, and the limit itself passes", async (limit, cause, attempt) => {
  for (const client of await bothClients()) {
    await expect(attempt(client, DEFAULT_LIMITS[limit] + 1)).rejects.toMatchObject(exceeded(limit, cause));
    await expect(attempt(client, DEFAULT_LIMITS[limit])).resolves.toBeDefined();
  }
});

test("one over maxRequestBytes fails alone, and the limit itself passes", async () => {
  const [http, socket] = await bothClients({ maxRequestBytes: 10_000 });
  const payload = { query: "{ head }", variables: {} };
  for (const [client, envelope] of [
    [http, payload],
    [socket, { id: crypto.randomUUID(), type: "subscribe", payload }],
  ]) {
    const attempt = (size) => client.run(payload.query + " ".repeat(size - JSON.stringify(envelope).length));
    await expect(attempt(10_001)).rejects.toMatchObject(exceeded("maxRequestBytes", /too many bytes/, 10_000));
    await expect(attempt(10_000)).resolves.toMatch(/^\d+$/);
  }
});

test("a short document that would be costly to check is refused, with the cause", async () => {
  const socket = (await startBroker()).connect();
  const doubling = times(40, (index) => `fragment F${index} on Query { ...F${index + 1} ...F${index + 1} }`);
  await expect(socket.run(`{ ...F0 } ${doubling} fragment F40 on Query { head }`)).rejects.toMatchObject(
    exceeded("maxDocumentFields", /too many fields/),
  );
  await expect(socket.run(`{ ${"head ".repeat(1000)} }`)).rejects.toMatchObject(
    failure("LIMIT_EXCEEDED", /repeats too many fields/),
  );
});

test("one over maxOperations fails alone, brief operations go on, and ending a subscription makes room", async () => {
  const socket = (await startBroker({ maxOperations: 3 })).connect();
  const open = times(3, () => pages(socket));
  await Promise.all(open.map((inbox) => inbox.next()));

  const [{ message, extensions }] = await messages(socket).ended();
  const error = exceeded("maxOperations", /3 subscriptions and waits/, 3);
  expect({ message, ...extensions }).toMatchObject(error);
  await expect(history(socket, { wait: "1s" })).rejects.toMatchObject(error);

  const id = await publish(socket, {});
  for (const inbox of open) expect(await inbox.next()).toMatchObject({ messages: [{ id }] });
  open[0].stop();
  await subscribed(socket);
});

test("a socket's large subscriptions and waits share maxRequestBytes, and small ones go on", async () => {
  const socket = (await startBroker({ maxRequestBytes: 100_000 })).connect();
  const large = { filter: { path: "key", eq: "x".repeat(40_000) } };
  const open = times(2, () => pages(socket, large));
  await Promise.all(open.map((inbox) => inbox.next()));

  const error = exceeded("maxRequestBytes", /large subscriptions and waits/, 100_000);
  await expect(history(socket, { ...large, wait: "1ms" })).rejects.toMatchObject(error);
  expect(await pages(socket, large).ended()).toMatchObject([{ extensions: { limit: error.limit } }]);
  await Promise.all(times(10, () => pages(socket, { filter: { path: "key", eq: "x".repeat(10_000) } }).next()));

  open[0].stop();
  await pages(socket, large).next();
});

test("a page goes on while it is under maxPageBytes, and ends on reaching it", async () => {
  const maxPageBytes = 5000;
  const socket = (await startBroker({ maxPageBytes })).connect();
  const fullBytes = maxPageBytes - weightOf({ topic: "t", bytes: 0 });
  for (const [bytes, count] of [
    [fullBytes - 1, 2],
    [fullBytes, 1],
  ]) {
    const lastMessageId = await socket.run("{ head }");
    await socket.publishAll([{ topic: "t", payload: textOf(bytes - 2) }, ...numbered(2)]);
    expect((await history(socket, { lastMessageId })).messages).toHaveLength(count);
    expect((await pages(socket, { lastMessageId }).next()).messages).toHaveLength(count);
  }
});

test("pages keeps to maxPageMessages too", async () => {
  const socket = (await startBroker()).connect();
  expect(await pages(socket, { limit: 1001 }).ended()).toMatchObject([{ extensions: { code: "LIMIT_EXCEEDED" } }]);
  expect(await pages(socket, { limit: 1000 }).next()).toMatchObject({ hasMore: false });
});
