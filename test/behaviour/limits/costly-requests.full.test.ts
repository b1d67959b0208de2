import { once } from "node:events";
import { createRequire } from "node:module";
import { connect } from "node:net";
import { getIntrospectionQuery } from "graphql";
import { describe, expect, onTestFinished, test } from "vitest";
import { aliased, spawnSmallBroker, times } from "../../support/limits/small-heap.js";
import { history, pages } from "../../support/reading.js";
import { bearer } from "../../support/tokens.js";

const MiB = 1024 * 1024;
const FULL = "x".repeat(MiB - 2);
const BATCH = "mutation ($inputs: [PublishInput!]!) { publishBatch(inputs: $inputs) { id } }";
const listOf = (item: string, count: number) => `[${`${item},`.repeat(count - 1)}${item}]`;
const over = (limit: string) => ({ code: "LIMIT_EXCEEDED", limit });

async function start() {
  const broker = await spawnSmallBroker();
  const user = await broker.as("careless");
  const post = async (body: string, type = "application/json") => {
    const headers = { "content-type": type, ...bearer(user.token) };
    const { errors, results } = await (
      await fetch(`${broker.url}/events?topic=t`, { method: "POST", headers, body })
    ).json();
    return errors?.[0].extensions ?? results.length;
  };
  /** A connection on which the test writes HTTP itself. */
  const open = () => {
    const socket = connect(Number(new URL(broker.url).port), "127.0.0.1").setEncoding("utf8");
    onTestFinished(() => void socket.destroy());
    const head = (target: string, ...lines: string[]) =>
      [`${target} HTTP/1.1`, "Host: localhost", `Authorization: Bearer ${user.token}`, ...lines, "", ""].join("\r\n");
    return { socket, head, everything: async () => (await socket.toArray()).join("") };
  };
  return { ...broker, user, post, open };
}

describe("under a 256 MB heap", { timeout: 120_000 }, () => {
  test("ordinary use at its largest passes: 1,000 GitHub events, and 1 MiB payloads of any shape", async () => {
    const { user, post } = await start();
    const events = createRequire(import.meta.url)("@octokit/webhooks-examples").flatMap(({ examples }) => examples);
    const inputs = times(1000, (index) => ({ topic: "github", payload: events[index % events.length] }));
    for (const client of [user, user.connect()]) expect(await client.run(BATCH, { inputs })).toHaveLength(1000);

    const deep = `${"[".repeat(63)}1.0${"]".repeat(63)}`;
    const members = `{${times(104_000, (index) => `"${index.toString(36)}_":0`)}}`;
    for (const text of [listOf("0", MiB / 2 - 1), listOf("{}", 349_525), listOf(deep, 8065), members]) {
      const lastMessageId = await user.run("{ head }");
      expect(await post(text)).toBe(1);
      const filter = { not: { path: "payload", contains: "absent" } };
      const { messages } = await history(user, { lastMessageId, filter }, "messages { payloadText }");
      expect(messages[0].payloadText === text).toBe(true);
    }
    expect((await user.run(getIntrospectionQuery({ specifiedByUrl: true }))).types.length).toBeGreaterThan(30);
  });

  test("requests that would fill it together wait their turn, and not for one that is sent slowly", async () => {
    const { user, post, open, expectHealthy } = await start();
    for (const { socket, head } of times(8, open)) {
      socket.write(`${head("POST /events?topic=t", `Content-Length: ${16 * MiB}`)}${" ".repeat(MiB)}`);
    }
    const payload = JSON.parse(listOf("{}", 330_000));
    const inputs = times(3, () => ({ topic: "t", payload }));
    const counts = await Promise.all([
      ...times(6, async (index) => (await (index % 2 ? user : user.connect()).run(BATCH, { inputs })).length),
      ...times(2, () => post(`${JSON.stringify(payload)}\n`.repeat(3))),
      expectHealthy().then(() => 3),
    ]);
    expect(counts).toEqual(Array(9).fill(3));
  });

  test("tiny values are counted in each form that POST /events takes", async () => {
    const { post, open, expectHealthy } = await start();
    const tiny = listOf("[]", 3_000_000);
    const event = { specversion: "1.0", id: "1", source: "/s", type: "t", datacontenttype: "application/json" };
    for (const [body, type] of [
      [tiny, "application/json"],
      [`${listOf("[]", 5000)}\n`.repeat(1000), "application/x-ndjson"],
      [tiny, "application/cloudevents-batch+json"],
      [JSON.stringify({ ...event, data_base64: btoa(tiny) }), "application/cloudevents+json"],
    ]) {
      expect(await post(body, type), type).toMatchObject(over("--max-request-values"));
    }
    const { socket, head, everything } = open();
    socket.write(head("POST /events?topic=t", "Transfer-Encoding: chunked", "Connection: close"));
    socket.write(`1\r\n[\r\n${"1\r\n7\r\n1\r\n,\r\n".repeat(1000)}2\r\n7]\r\n0\r\n\r\n`);
    expect(await everything()).toMatch(/^HTTP\/1.1 200/);
    await expectHealthy();
  });

  test("a request that multiplies itself is refused before anything is done", async () => {
    const { user, expectHealthy } = await start();
    const id = await user.publish({ topic: "t", payload: FULL });
    await user.run('mutation { putConsumer(input: { name: "c", topics: ["t"], lastMessageId: "0" }) { name } }');
    const many = `message { ${aliased(100, "payload")} }`;
    const input = { topic: "t", payload: FULL };
    const introspection = `fields { args { type { fields { name args { ${aliased(60, "description")} } } } } }`;
    const socket = user.connect();
    for (const [limit, query, variables] of [
      [
        "request-bytes",
        `mutation ($input: PublishInput!) { publishBatch(inputs: [${"$input ".repeat(1000)}]) { id } }`,
        { input },
      ],
      [
        "request-values",
        `mutation ($a: JSON = [${"0 ".repeat(1000)}]) { publish(input: { topic: "t", payload: [${"$a ".repeat(1000)}] }) { id } }`,
      ],
      [
        "request-values",
        'mutation ($filter: Filter) { putConsumer(input: { name: "d", topics: ["t"], filter: $filter }) { name } }',
        { filter: { and: Array(900_000).fill({}) } },
      ],
      ["document-tokens", `{ ${`history(topics: [${'"a" '.repeat(400)}]) { head } `.repeat(100)} }`],
      ["result-bytes", `mutation ($input: PublishInput!) { publish(input: $input) { ${many} } }`, { input }],
      ["result-bytes", `mutation { pull(consumer: "c", autoAck: true) { deliveries { ${many} } } }`],
      ["result-bytes", `subscription { deliveries(consumer: "c", autoAck: true) { ${many} } }`],
      ["result-bytes", `mutation { ackMessage(id: "${id}") { ${many} } }`],
      ["result-fields", `{ ${aliased(100, "topics(first: 1000) { policy { maxAge } }")} }`],
      ["result-fields", "{ consumers(first: 1000) { deadLetters(first: 1000) { attempts } } }"],
      ["result-fields", `{ __schema { types { ${introspection} } } }`],
      ["result-fields", `{ history(topics: ["t"], limit: 1000) { messages { ${"a".repeat(MiB)}: id } } }`],
    ]) {
      await expect(socket.run(query, variables), query.slice(0, 80)).rejects.toMatchObject(over(`--max-${limit}`));
    }
    expect(await user.run("{ head }")).toBe(id);
    expect(await user.run(`{ message(id: "${id}") { ackedAt } }`)).toEqual({ ackedAt: null });
    expect(await user.run('{ consumer(name: "c") { backlog } }')).toEqual({ backlog: 1 });
    await expectHealthy();
  });

  test("a read that turns out too large fails, a subscription says so, and a write is still answered", async () => {
    const { user, expectHealthy } = await start();
    const input = { topic: "t", idempotencyKey: "once" };
    const id = await user.publish({ ...input, payload: FULL });
    const socket = user.connect();
    const copies = aliased(99, "payloadText");
    await user.run(`mutation { putConsumer(input: { name: "c", topics: ["t"], lastMessageId: "0" }) { name } }`);
    const { deliveries } = await user.run('mutation { pull(consumer: "c") { deliveries { receipt } } }');
    await user.run(`mutation { nack(receipts: "${deliveries[0].receipt}", retry: false) { ok } }`);
    const letters = aliased(99, "deadLetters { message { payload } }");
    for (const query of [
      `{ message(id: "${id}") { ${copies} } }`,
      `{ ${aliased(100, `message(id: "${id}") { payload }`)} }`,
      `{ consumers(first: 1) { ${letters} } }`,
      `subscription { messages(topics: ["t"], lastMessageId: "0") { ${copies} } }`,
    ]) {
      await expect(socket.run(query), query.slice(0, 40)).rejects.toMatchObject(over("--max-result-bytes"));
    }
    const crowd = times(12, () => user.request(`{ ${aliased(100, `message(id: "${id}") { payload }`)} }`));
    for (const { errors } of await Promise.all(crowd)) expect(errors[0].extensions.code).toBe("LIMIT_EXCEEDED");

    const carriedOut = [{ extensions: { ...over("--max-result-bytes"), carriedOut: true } }];
    const { data, errors } = await socket.request(
      `mutation ($inputs: [PublishInput!]!) { publishBatch(inputs: $inputs) { id message { ${aliased(99, "payload")} } } }`,
      { inputs: [input, { topic: "t", payload: 1 }] },
    );
    expect(errors).toMatchObject(carriedOut);
    expect(data.publishBatch.map((result) => result.id)).toEqual([id, await user.run("{ head }")]);
    expect(data.publishBatch.map(({ message }) => message.a98)).toEqual([null, 1]);

    const changed = await socket.request(
      `mutation { putConsumer(input: { name: "c", maxInFlight: 7 }) { maxInFlight ${letters} } }`,
    );
    expect(changed.errors).toMatchObject(carriedOut);
    expect(changed.data.putConsumer.maxInFlight).toBe(7);
    await expectHealthy();
  });

  test("a huge mistake gets a short error that says where it is", async () => {
    const { user, expectHealthy } = await start();
    for (const [inputs, cause] of [
      [[{ topic: "t", ["x".repeat(15 * MiB)]: 1 }], /at "inputs\[0\]"; Field "x+…" is not defined/],
      [[{ topic: { a: "x".repeat(15 * MiB) } }], /at "inputs\[0\].topic"; String cannot represent/],
      [Array(900_000).fill({}), /Field "topic" of required type/],
    ]) {
      await expect(user.run(BATCH, { inputs })).rejects.toMatchObject({ message: expect.stringMatching(cause) });
    }
    const { errors } = await user.request(`{\n  message(${"id: 1\n".repeat(16_000)}) { id } }`);
    expect(errors[0].locations).toHaveLength(10);
    expect(errors[0].locations[0]).toEqual({ line: 2, column: 11 });
    await expectHealthy();
  });

  test("one user's large subscriptions cannot fill it, or keep another's out", async () => {
    const { user, as, expectHealthy } = await start();
    const large = { filter: { path: "payload", in: times(100_000, (index) => index) } };
    const socket = user.connect();
    const first = pages(socket, large);
    await Promise.all([first.next(), pages(socket, large).next()]);
    expect(await pages(user.connect(), large).ended()).toMatchObject([{ extensions: over("--max-old-space-size") }]);
    await pages((await as("another")).connect(), large).next();
    first.stop();
    await socket.run("{ head }");
    await pages(socket, large).next();
    await expectHealthy();
  });

  test("pipelined requests run one after another", async () => {
    const { user, open } = await start();
    const lastMessageId = await user.run("{ head }");
    const { socket, head, everything } = open();
    const wait = `{ history(topics: ["t"], lastMessageId: "${lastMessageId}", wait: "50ms") { messages { id } } }`;
    socket.write(
      head(`GET /graphql?query=${encodeURIComponent(wait)}`) +
        times(200, (n) => `${head("POST /events?topic=t", "Content-Length: 3")}${100 + n}`).join("") +
        head("GET /graphql?query={head}", "Connection: close"),
    );
    await once(socket, "readable");
    const answers = await everything();
    expect(answers.match(/HTTP\/1.1 200/g)).toHaveLength(202);
    expect(answers).toContain('{"messages":[]}');
    const { messages } = await history(user, { lastMessageId, limit: 1000 }, "messages { payload }");
    expect(messages).toEqual(times(200, (n) => ({ payload: 100 + n })));
  });
});
