import { parse } from "graphql";
import { describe, expect, test } from "vitest";
import { storedIds } from "../../support/features/repeats.js";
import { loseAnswer, setUp, upTo } from "../support.js";
import { connectApollo, VERSIONS } from "./support.js";

const PUBLISH = "mutation ($input: PublishInput!) { a: publish(input: $input) { id duplicate } }";
const input = { topic: "t" };

describe.each(VERSIONS)("Apollo Client $version", ({ load }) => {
  async function start(settings = {}) {
    const server = await setUp(settings);
    const client = await connectApollo(load, server.proxy.url);
    await client.apollo.query({ query: parse("{ head }") });
    const mutate = async (text: string, variables = {}) =>
      (await client.apollo.mutate({ mutation: parse(text), variables, fetchPolicy: "no-cache" })).data;
    return { ...server, ...client, mutate };
  }

  test.each([
    ["a variable", PUBLISH, { input }],
    ["a literal", 'mutation { a: publish(input: { topic: "t" }) { id duplicate } }', {}],
    [
      "a default",
      'mutation ($i: PublishInput = { topic: "t" }) { a: publish(input: $i) { id duplicate } b: publish(input: $i) { id duplicate } }',
      {},
    ],
    [
      "a key that is null, and a sequence",
      'mutation ($k: String, $s: ID) { a: publish(input: { topic: "t", idempotencyKey: $k }, sequence: $s) { id duplicate } }',
      { k: null, s: "mine" },
    ],
    [
      "lists, and a variable that is used twice",
      `mutation P($input: PublishInput!, $all: [PublishInput!]!) {
        a: publishBatch(inputs: [$input, { topic: "t" }, $input]) { id duplicate }
        b: publishBatch(inputs: $all) { id duplicate }
        c: publishBatch(inputs: { topic: "t" }) { id duplicate } }`,
      { input, all: [input, input] },
    ],
    [
      "fragments that merge",
      `mutation ($input: PublishInput!) { a: publish(input: $input) { id } ...Root }
       fragment Root on Mutation { a: publish(input: $input) { ... on PublishResult { duplicate } } }`,
      { input },
    ],
  ])("a publish with %s is sent again and stored once", async (_, text, variables) => {
    const { http, proxy, mutate } = await start();
    const given = structuredClone(variables);
    const results = [
      await loseAnswer(proxy, '"complete"', () => mutate(text, variables)),
      await mutate(text, variables),
    ];

    const answers = results.flatMap(({ __typename, ...fields }) => Object.values(fields).flat());
    expect(answers).toMatchObject((await storedIds(http)).map((id) => ({ id, duplicate: false })));
    expect(variables).toEqual(given);
  });

  test("a key of the user's is kept, and its duplicate is reported", async () => {
    const { http, proxy, mutate } = await start();
    const keyed = { topic: "t", idempotencyKey: "k" };
    const id = await http.publish(keyed);
    const text = "mutation ($inputs: [PublishInput!]!) { publishBatch(inputs: $inputs) { id again: duplicate } }";
    const data = await loseAnswer(proxy, '"complete"', () => mutate(text, { inputs: [input, keyed] }));
    expect(data.publishBatch).toMatchObject([{ again: false }, { id, again: true }]);
    expect(await storedIds(http)).toHaveLength(2);
  });

  test("publishes keep their order across a broken link", async () => {
    const { http, proxy, mutate } = await start();
    const results = await loseAnswer(proxy, '"complete"', () =>
      Promise.all(upTo(50).map((payload) => mutate(PUBLISH, { input: { topic: "t", payload } }))),
    );
    expect(results.map(({ a }) => a.id)).toEqual(await storedIds(http));
  });

  test("a reply is sent again", async () => {
    const { http, proxy, mutate } = await start();
    const to = await http.publish(input);
    const { reply } = await loseAnswer(proxy, '"complete"', () => mutate(`mutation { reply(to: "${to}") { id } }`));
    expect(reply.id).toBe(await http.run("{ head }"));
  });

  test("a refusal reaches the caller in the broker's words, and is not retried", async () => {
    const { http, mutate } = await start();
    await expect(mutate(PUBLISH, { input: { topic: "t", expectedLastId: "5" } })).rejects.toThrow("last message id");
    await expect(mutate(PUBLISH, { input: {} })).rejects.toThrow("$input");
    await expect(mutate(PUBLISH)).rejects.toThrow("$input");
    const clashing = 'mutation { publish(input: { topic: "t" }) { id } publish(input: { topic: "u" }) { id } }';
    await expect(mutate(clashing)).rejects.toThrow("conflict");
    expect(await storedIds(http)).toEqual([]);
  });

  describe("two workers with the same subscription to deliveries", () => {
    async function jobsOfWorkers(context: object) {
      const { http, subscribe } = await start();
      await http.run('mutation { putConsumer(input: { name: "c", topics: ["t"], ackTimeout: "1h" }) { name } }');
      const text = 'subscription { deliveries(consumer: "c", prefetch: 1) { message { payload } } }';
      const workers = [subscribe(text, {}, context), subscribe(text, {}, context)];
      await http.publishAll([1, 2].map((payload) => ({ topic: "t", payload })));
      const jobs = await Promise.all(workers.map((worker) => worker.next()));
      return jobs.map(({ deliveries }) => deliveries.message.payload).sort();
    }

    test("by default get the same job", async () => {
      expect(await jobsOfWorkers({})).toEqual([1, 1]);
    });

    test("get a job each with queryDeduplication: false", async () => {
      expect(await jobsOfWorkers({ queryDeduplication: false })).toEqual([1, 2]);
    });
  });
});
