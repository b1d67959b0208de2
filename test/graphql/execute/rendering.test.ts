import fc from "fast-check";
import { execute, GraphQLSchema, parse } from "graphql";
import { expect, onTestFinished, test, vi } from "vitest";
import { Executor } from "../../../src/graphql/execute/executor.js";
import { buildSchema } from "../../../src/graphql/schema/schema.js";
import { stringifyJson } from "../../../src/model/json/json.js";
import { parseJson } from "../../../src/model/json/parse.js";
import { caller, openBroker } from "../../support/broker.js";
import { TestClock } from "../../support/clock.js";
import { conditions, documents } from "../../support/features/selections.js";
import { check } from "../../support/properties.js";

const schema = buildSchema();

const RUNS = 20;

async function setUp() {
  const clock = new TestClock();
  const broker = await openBroker({ clock, maxAliases: 10_000, maxDocumentFields: 10_000 });
  const context = { ...caller(), broker };
  const start = await broker.head();
  // While someone watches, messages stay in the window, from which readers share their text.
  const { tail } = await broker.subscribe(context, { topics: ["t"] });
  onTestFinished(() => tail.close());
  const [first] = await broker.publishBatch(context, [
    { topic: "t", key: 'k"\0\ud800', headers: { a: "é" }, payload: parseJson('{"n":1.50}'), idempotencyKey: "kept" },
    { topic: "t", contentType: "text/plain", payload: "😀\n", ttl: 60_000 },
    { topic: "t", ttl: 1, idempotencyKey: "gone" },
    { topic: "t" },
    { topic: "state", key: 'k"\0\ud800' },
    { topic: "state", key: "kept", payload: 1, close: true },
  ]);
  await broker.reply(context, { to: String(first.id), payload: parseJson("1.50") });
  clock.advance(1);
  return { broker, context, start, id: first.id, executor: new Executor(broker.settings, broker.report) };
}

async function byGraphQLJs(executor, args) {
  const { errors, data } = await execute({ schema, ...args });
  return stringifyJson({ errors: errors?.flatMap(executor.formatErrors), data });
}

/** Several sets of variables for each document, since a plan keeps what it compiled for the earlier ones. */
const requests = (...args) => fc.tuple(documents(...args), fc.array(conditions, { minLength: 2, maxLength: 3 }));

test.each([
  ["query", 'message(id: "ID")', "Message"],
  ["query", 'message(id: "1")', "Message"],
  ["query", 'message(id: "bad")', "Message"],
  ["query", 'history(topics: ["t"])', "Page"],
  ["query", 'history(topics: ["t"], lastMessageId: "1", limit: 2)', "Page"],
  ["query", 'history(topics: ["none"])', "Page"],
  ["query", "history(topics: [])", "Page"],
  ["query", 'history(topics: ["state"], lastMessageId: "ID", latestPerKey: true)', "Page"],
  ["query", 'replyTo(id: "ID")', "Message"],
  ["query", 'replyTo(id: "1")', "Message"],
  ["mutation", 'reply(to: "1")', "PublishResult"],
  ["mutation", 'publish(input: {topic: "t", idempotencyKey: "kept"})', "PublishResult"],
  ["mutation", 'publish(input: {topic: "t", expectedLastId: "0"})', "PublishResult"],
  [
    "mutation",
    'publishBatch(inputs: [{topic: "t", idempotencyKey: "kept"}, {topic: "t", idempotencyKey: "gone"}])',
    "PublishResult",
  ],
])("any selection on the %s %s gives the text that graphql-js would", async (operation, call, type) => {
  const { context, executor, id } = await setUp();
  await check(
    fc.asyncProperty(requests(operation, call.replace("ID", id), schema.getType(type)), async ([query, sets]) => {
      for (const variables of sets) {
        expect(await executor.prepare({ query, variables }).execute(context)).toBe(
          await byGraphQLJs(executor, { document: parse(query), variableValues: variables, contextValue: context }),
        );
      }
    }),
    RUNS,
  );
});

/** The same schema, but that a subscription field gives the event that it is executed on. */
function schemaForEvents() {
  const subscription = schema.getSubscriptionType();
  const config = subscription.toConfig();
  for (const field of Object.values(config.fields)) field.resolve = (event) => event;
  return new GraphQLSchema({ query: schema.getQueryType(), subscription: new subscription.constructor(config) });
}

test.each([
  ["messages", "Message", "the shared window"],
  ["messages", "Message", "the store"],
  ["pages", "Page", "the shared window"],
  ["pages", "Page", "the store"],
])("any selection on %s (%s) from %s gives the text that graphql-js would", async (field, type, source) => {
  const { broker, context, executor, start } = await setUp();
  const lastMessageId = source === "the store" ? "0" : String(start);
  const { tail } = await broker.subscribe(context, { topics: ["t"], lastMessageId });
  const page = await tail.read({ limit: 100, maxBytes: 1e6 });
  tail.close();
  expect(page.messages).toHaveLength(3);
  const reference = schemaForEvents();
  const call = `${field}(topics: ["t"], lastMessageId: "${lastMessageId}")`;

  await check(
    fc.asyncProperty(requests("subscription", call, schema.getType(type)), async ([query, sets]) => {
      for (const variables of sets) {
        const feed = await executor.prepare({ query, variables }).subscribe(context);
        const { events, isShared } = await feed.take();
        feed.close();
        const args = { schema: reference, document: parse(query), variableValues: variables };
        const expected = (field === "pages" ? [page] : page.messages).map((rootValue) =>
          byGraphQLJs(executor, { ...args, rootValue }),
        );
        expect(isShared).toBe(source !== "the store");
        expect(events.map(String)).toEqual(await Promise.all(expected));
      }
    }),
    3 * RUNS,
  );
});

test.each([
  "{ head }",
  "{ __typename }",
  '{ listeners(topic: "t") }',
  '{ listeners(topic: "t.*") }',
  "{ connections { id transport topics } }",
  '{ history(topics: ["state"], lastMessageId: "1", latestPerKey: true) { removed { topic key __typename } } }',
  "{ a: head b: head __typename }",
  "{ head @skip(if: true) }",
  '{ head message(id: "bad") { id } }',
  '{ ...F ...F } fragment F on Query { history(topics: ["t"]) { head } history(topics: ["t"]) { hasMore } }',
  '{ history(topics: ["t"]) { messages { payload headers } } __type(name: "Gap") { name } }',
  'query ($topics: [String!] = ["t"]) { history(topics: $topics) { head } }',
])("%s gives the text that graphql-js would", async (query) => {
  const { context, executor } = await setUp();
  for (const variables of [{}, { topics: null }]) {
    expect(await executor.prepare({ query, variables }).execute(context)).toBe(
      await byGraphQLJs(executor, { document: parse(query), variableValues: variables, contextValue: context }),
    );
  }
});

test("variables reach a resolver alike, whether or not the operation is compiled", async () => {
  const { broker, context, executor } = await setUp();
  const history = vi.spyOn(broker, "history");
  const declared = '$__proto__: [String!]!, $limit: Int, $since: DateTime, $until: DateTime = "2100-01-01T00:00:00Z"';
  const call = "history(topics: $__proto__, limit: $limit, since: $since, until: $until) { head }";
  for (const others of ["", "__typename"]) {
    const variables = parseJson('{"__proto__":"t","limit":2.0,"since":"1970-01-01T00:00:01Z"}');
    await executor.prepare({ query: `query (${declared}) { ${call} ${others} }`, variables }).execute(context);
  }
  const expected = { topics: ["t"], limit: 2, since: 1000, until: Date.UTC(2100, 0) };
  expect(history.mock.calls.map(([, request]) => request)).toMatchObject([expected, expected]);
});

test("a subscription to a scalar gives the text that graphql-js would", async () => {
  const { context, executor } = await setUp();
  const query = 'subscription { count: listeners(topic: "t") }';
  const feed = await executor.prepare({ query }).subscribe(context);
  const { events } = await feed.take();
  feed.close();
  const reference = { schema: schemaForEvents(), document: parse(query), rootValue: 1 };
  expect(events.map(String)).toEqual([await byGraphQLJs(executor, reference)]);
});
