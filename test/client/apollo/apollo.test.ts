import fc from "fast-check";
import { parse } from "graphql";
import { describe, expect, test } from "vitest";
import { buildSchema } from "../../../src/graphql/schema/schema.js";
import { eventually } from "../../support/eventually.js";
import { conditions, documents } from "../../support/features/selections.js";
import { spawnBroker } from "../../support/process.js";
import { check } from "../../support/properties.js";
import { connect, inputs, loseAnswer, setUp, statesOf, upTo } from "../support.js";
import { connectApollo, VERSIONS } from "./support.js";

const schema = buildSchema();

describe.each(VERSIONS)("Apollo Client $version", ({ load }) => {
  const apolloAt = (url: string) => connectApollo(load, url);

  test("the link gives this version's own Observable", async () => {
    const { core, link } = await apolloAt((await setUp()).url);
    expect(link.request({ query: parse("{ head }"), variables: {} })).toBeInstanceOf(core.Observable);
  });

  test.each([
    ["no id", 'subscription { m: messages(topics: ["t"]) { n: payload } }'],
    ["an inline position", 'subscription { m: messages(topics: "t", lastMessageId: "0") { n: payload id: topic } }'],
    [
      "variables and defaults",
      `subscription S($topics: [String!]!, $after: ID = "0", $gaps: OnGap = SKIP) {
        m: messages(topics: $topics, lastMessageId: $after, onGap: $gaps) { n: payload } }`,
    ],
    [
      "fragments, and names like the link's own",
      `subscription { ...Root } fragment Body on Message { n: payload tailwater_gap: key }
       fragment Root on Subscription { m: messages(topics: ["t"], since: 0) { ...Body } }`,
    ],
  ])("a subscription with %s resumes exactly, even if cut before its first message", async (_, text) => {
    const { direct, proxy } = await setUp();
    const received = (await apolloAt(proxy.url)).subscribe(text, { topics: ["t"] });
    await eventually(() => direct.listeners("t")).toBe(1);
    (await proxy.links.next()).swallow();
    await direct.publishBatch(inputs(upTo(250)));
    proxy.cut();
    await received.take(1);
    proxy.cut();
    await direct.publish({ topic: "t", payload: 250, close: true });
    expect(await received.ended()).toBeUndefined();
    expect(received.items.map(({ m }) => m.n)).toEqual(upTo(251));
    expect(received.items[0].m.__typename).toBe("Message");
  });

  test.each(["messages", "pages"])("any selection on %s gives what the broker would give", async (field) => {
    const server = await setUp();
    await server.direct.publishBatch([...inputs([{ a: 1 }]), { topic: "t", key: "k", close: true }]);
    const { request } = await apolloAt(server.url);
    const { client: stock } = server.connect();
    const type = schema.getType(field === "pages" ? "Page" : "Message");
    const texts = documents("subscription", `${field}(topics: ["t"], lastMessageId: "0")`, type);
    const property = fc.asyncProperty(texts, conditions, async (query, variables) => {
      const expected = [];
      for await (const { data } of stock.iterate({ query, variables })) expected.push(data);
      const received = request(query, variables);
      expect(await received.ended()).toBeUndefined();
      expect(JSON.stringify(received.items)).toBe(JSON.stringify(expected));
    });
    await check(property, 40);
  });

  test("pages resume with no extra empty page", async () => {
    const { direct, proxy } = await setUp();
    const { subscribe, link, apollo } = await apolloAt(proxy.url);
    const received = subscribe('subscription { pages(topics: ["t"]) { messages { payload } } }');
    expect(await received.next()).toEqual({ pages: { __typename: "Page", messages: [] } });
    proxy.cut();
    await statesOf(link).until((states) => states.at(-1)?.status === "connected");
    await eventually(() => direct.listeners("t")).toBe(1);
    await apollo.query({ query: parse("{ head }") });
    await direct.publish({ topic: "t", payload: 1 });
    expect((await received.next()).pages.messages).toEqual([{ __typename: "Message", payload: 1 }]);
    received.stop();
    await eventually(() => direct.listeners("t")).toBe(0);
  });

  test("a gap fails with the broker's own error, unless onGap is SKIP", async () => {
    const server = await setUp();
    const after = await server.direct.head();
    await server.direct.publish({ topic: "t", payload: "lost" });
    await server.direct.deleteTopic("t");
    await server.direct.publish({ topic: "t", payload: "kept" });
    const { subscribe } = await apolloAt(server.url);
    const text = `subscription ($after: ID, $gaps: OnGap) {
      messages(topics: ["t"], lastMessageId: $after, onGap: $gaps) { payload } }`;

    const [{ message, extensions }] = await server.connect().subscribe(text, { after }).ended();
    expect(extensions.code).toBe("GAP");
    expect(await subscribe(text, { after }).ended()).toMatchObject([{ message, extensions }]);
    expect((await subscribe(text, { after, gaps: "SKIP" }).next()).messages.payload).toBe("kept");
  });

  test.each([
    'subscription { messages(topics: ["t"]) { nothing } }',
    'subscription { messages(topics: ["t"], onGap: MAYBE) { id } }',
    'subscription { messages(topics: ["t"], lastMessageId: "soon") { id } }',
    'subscription ($after: ID!) { messages(topics: ["t"], lastMessageId: $after) { id } }',
  ])("%s fails as it would without the link", async (text) => {
    const server = await setUp();
    const [{ message, extensions }] = await server.connect().subscribe(text).ended();
    expect(await (await apolloAt(server.url)).subscribe(text).ended()).toMatchObject([{ message, extensions }]);
  });

  test("other operations pass through, and only a mutation that does more than publish is not sent again", async () => {
    const { direct, proxy } = await setUp();
    const { apollo, subscribe } = await apolloAt(proxy.url);
    const counts = subscribe('subscription { listeners(topic: "t") }');
    expect(await counts.next()).toEqual({ listeners: 0 });
    const mutation = parse('mutation { publish(input: { topic: "t" }) { id } deleteConsumer(name: "c") }');
    const { data } = await apollo.mutate({ mutation });
    const read = await loseAnswer(proxy, '"head"', () => apollo.query({ query: parse("{ head }") }));
    expect(read.data).toEqual({ head: data.publish.id });
    await expect(loseAnswer(proxy, '"publish"', () => apollo.mutate({ mutation }))).rejects.toThrow("link");
    direct.subscribe("t");
    await counts.until((items) => items.at(-1).listeners === 1);
    expect((await direct.topic("t")).messageCount).toBe(2);
  });

  test("a subscription goes on across a killed broker", async () => {
    const broker = await spawnBroker();
    const direct = connect(broker.url);
    await direct.publishBatch(inputs(upTo(500)));
    const { subscribe } = await apolloAt(broker.url);
    const received = subscribe('subscription { messages(topics: ["t"], lastMessageId: "0") { payload } }');
    await received.next();
    await broker.kill();
    await broker.respawn();
    await direct.publish({ topic: "t", payload: 500, close: true });
    expect(await received.ended()).toBeUndefined();
    expect(received.items.map(({ messages }) => messages.payload)).toEqual(upTo(501));
  });
});
