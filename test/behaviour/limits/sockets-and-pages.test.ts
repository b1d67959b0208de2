import { expect, test } from "vitest";
import { DEFAULT_LIMITS, flagName } from "../../../src/model/limits.js";
import { weightOf } from "../../../src/model/message.js";
import { startBroker } from "../../support/broker.js";
import { textOf, times } from "../../support/limits/small-heap.js";
import {
  allPages,
  failure,
  history,
  messages,
  messagesOf,
  numbered,
  pages,
  subscribed,
} from "../../support/reading.js";

const publish = (client, input) => client.publish({ topic: "t", ...input });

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

test("under a low maxPageMessages, a read that gives no length takes the limit, and one that asks for more fails", async () => {
  const socket = (await startBroker({ maxPageMessages: 3 })).connect();
  await socket.run('mutation { putConsumer(input: { name: "c", topics: [">"] }) { name } }');
  await socket.publishAll(times(5, (index) => ({ topic: `t${index}` })));
  const read = (argument) => `history(topics: [">"], ${argument}) { messages { id } }`;
  for (const query of [
    `{ ${read("")} }`,
    `{ ${read("limit: null")} head }`,
    `query ($n: Int) { ${read("limit: $n")} }`,
  ]) {
    expect((await socket.run(query)).messages).toHaveLength(3);
  }
  expect(await socket.run("{ topics { name } }")).toHaveLength(3);
  expect(await socket.run("{ consumers { deadLetters { attempts } } }")).toHaveLength(1);
  expect((await socket.run('mutation { pull(consumer: "c") { deliveries { attempt } } }')).deliveries).toHaveLength(3);
  expect((await pages(socket, { topics: [">"], lastMessageId: "0" }).next()).messages).toHaveLength(3);
  await expect(socket.run(`{ ${read("limit: 100")} }`)).rejects.toMatchObject(
    exceeded("maxPageMessages", /limit is 100/, 3),
  );
});

test("a costly filter takes short steps, and misses nothing", async () => {
  const { http } = await startBroker();
  const filter = { or: times(200, (index) => ({ path: "payload", contains: `<${index}>` })) };
  const input = { name: "c", topics: ["t"], filter };
  await http.run("mutation ($input: ConsumerInput!) { putConsumer(input: $input) { name } }", { input });
  const ids = await http.publishAll(
    times(4, (index) => ({ topic: "t", payload: textOf(100_000) + (index === 3 ? "<7>" : "") })),
  );
  expect(await history(http, { filter })).toMatchObject({ messages: [], hasMore: true });
  expect(messagesOf(await allPages(http, { filter }))).toMatchObject([{ id: ids[3] }]);
  const { deliveries } = await http.run('mutation { pull(consumer: "c") { deliveries { message { id } } } }');
  expect(deliveries).toEqual([{ message: { id: ids[3] } }]);
});
