import { startBroker } from "../broker.js";
import { TestClock } from "../clock.js";
import { allPages, messagesOf, payloadsOf } from "../reading.js";
import { consumerApi } from "./consumers.js";

export const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
/** So long that cleanup runs only when a test calls for it. */
export const NO_TIMED_CLEANUP = { cleanupInterval: 10_000 * DAY };

const POLICY =
  "pattern maxAge keepUnacked deleteWhenAcked compact maxMessages maxBytes whenFull deleteAfterClose dedupeWindow";
const TOPIC = `name messageCount bytes firstMessageId lastMessageId closedAt policy { ${POLICY} }`;

/** The API of policies and topics over one client. */
export function retentionApi(client) {
  return {
    putPolicy: (input) =>
      client.run(`mutation ($input: PolicyInput!) { putPolicy(input: $input) { ${POLICY} } }`, { input }),
    deletePolicy: (pattern: string) =>
      client.run("mutation ($pattern: String!) { deletePolicy(pattern: $pattern) }", { pattern }),
    policies: () => client.run(`{ policies { ${POLICY} } }`),
    topic: (name = "t") => client.run(`query ($name: String!) { topic(name: $name) { ${TOPIC} } }`, { name }),
    async topicNames(args = {}) {
      const query = `query ($pattern: String, $closed: Boolean, $first: Int, $after: String) {
        topics(pattern: $pattern, closed: $closed, first: $first, after: $after) { name }
      }`;
      return (await client.run(query, args)).map(({ name }) => name);
    },
    closeTopic: (name = "t") => client.run("mutation ($name: String!) { closeTopic(name: $name) { name } }", { name }),
    deleteTopic: (name = "t") => client.run("mutation ($name: String!) { deleteTopic(name: $name) }", { name }),
    deleteMessage: (id: string) => client.run("mutation ($id: ID!) { deleteMessage(id: $id) }", { id }),
    /** Publishes each payload to the topic "t", and gives their ids. */
    publish: (...payloads) => client.publishAll(payloads.map((payload) => ({ topic: "t", payload }))),
    /** The payloads that a read from the start finds. */
    kept: async (topics = [">"]) => payloadsOf(messagesOf(await allPages(client, { topics, limit: 1000 }))),
  };
}

/** A served broker on a test clock. `policy`, if given, is for the topic "t" unless it has a pattern. */
export async function startRetention(policy?, settings = {}) {
  const clock = settings.clock ?? new TestClock();
  const started = await startBroker({ clock, ...NO_TIMED_CLEANUP, ...settings });
  const client = started.connect();
  const api = retentionApi(client);
  if (policy) await api.putPolicy({ pattern: "t", ...policy });
  return {
    ...started,
    ...api,
    clock,
    client,
    /** The head before any message. */
    start: await client.run("{ head }"),
    cleanUpAfter(ms: number) {
      clock.advance(ms);
      return started.broker.cleanup.run();
    },
    /** Makes a consumer, of "t" unless told otherwise, and gives its API. */
    async consumer(input = {}) {
      const consumer = consumerApi(client, input.name);
      await consumer.put({ topics: ["t"], ackTimeout: "1000d", ...input });
      return consumer;
    },
  };
}
