import { parse } from "graphql";
import { expect, test, vi } from "vitest";
import { BrokerError } from "../../src/client/index.js";
import { deferred } from "../../src/client/waiting.js";
import { payloadsOf } from "../support/reading.js";
import { connectApollo, VERSIONS } from "./apollo/support.js";
import { inputs, setUp, statesOf, upTo } from "./support.js";

const stored = async (client, topic = "t") => payloadsOf((await client.history(topic, { limit: 1000 })).messages);

/** A broker that answers its first single publish with UNAVAILABLE, so that the client sends it again. */
async function setUpFailingOnce() {
  const started = await setUp();
  vi.spyOn(started.broker, "publish").mockRejectedValueOnce(new BrokerError("UNAVAILABLE", "The database is away."));
  return started;
}

test("closeTopic does not overtake publishes that are sent again after a reconnect", async () => {
  const { client, direct, proxy } = await setUp();
  await client.head();
  const states = statesOf(client);
  proxy.links.items[0].swallow();
  const calls = [...inputs(upTo(50)).map((input) => client.publish(input)), client.closeTopic("t")];
  proxy.cut();
  await Promise.all(calls);
  expect(states.items.map(({ status }) => status)).toContain("waiting");
  expect(await stored(direct)).toEqual(upTo(50));
  expect(await direct.topic("t")).toMatchObject({ closedAt: expect.any(String) });
});

test("closeTopic does not overtake publishes that wait for room, or whose batch is refused", async () => {
  const { client } = await setUp();
  const refused = client.publish({ topic: "not a topic" }).catch(({ code }) => code);
  await Promise.all([...inputs(upTo(4200)).map((input) => client.publish(input)), client.closeTopic("t")]);
  expect(await refused).toBe("BAD_USER_INPUT");
  expect(await client.topic("t")).toMatchObject({ messageCount: 4200 });
});

const TYPES = 'type T @topic(name: "t") { n: Int! }';
test.each([
  ["putTypes", (client) => client.putTypes(TYPES, { force: true })],
  ["apply", (client) => client.apply({ types: TYPES }, { force: true })],
  ["putPolicy", (client) => client.putPolicy({ pattern: "t", requireOwner: true })],
])("%s does not refuse an earlier publish that is sent again", async (_, change) => {
  const { client } = await setUpFailingOnce();
  await Promise.all([client.publish({ topic: "t", payload: 0 }), change(client)]);
  expect(await stored(client)).toEqual([0]);
  await expect(client.publish({ topic: "t", payload: 1 })).rejects.toThrow();
});

test("deleteTopic takes the publishes before it, and none of those after it", async () => {
  const { client } = await setUpFailingOnce();
  const [before, after] = inputs([0, 1]);
  const [, wasThere] = await Promise.all([client.publish(before), client.deleteTopic("t"), client.publish(after)]);
  expect([wasThere, await stored(client)]).toEqual([true, [1]]);
});

test("a new consumer starts after the publishes before it", async () => {
  const { client } = await setUpFailingOnce();
  await Promise.all([client.publish({ topic: "t" }), client.putConsumer({ name: "c", topics: ["t"] })]);
  expect(await client.consumer("c")).toMatchObject({ backlog: 0 });
});

test("closeTopic waits for no other topic's publish, and one that waits can be aborted or closed", async () => {
  const { client, direct, broker } = await setUp();
  await client.publishBatch([{ topic: "t" }, { topic: "other" }]);
  const { promise: never, resolve: release } = deferred();
  vi.spyOn(broker, "publish").mockReturnValueOnce(never);
  const unanswered = client.publish({ topic: "t" });
  await client.closeTopic("other");

  const giveUp = new AbortController();
  const aborted = client.closeTopic("t", { signal: giveUp.signal });
  giveUp.abort("changed my mind");
  await expect(aborted).rejects.toBe("changed my mind");

  const outcomes = Promise.allSettled([unanswered, client.closeTopic("t")]);
  await client.close();
  release({ id: 1, duplicate: false });
  expect(await outcomes).toMatchObject(Array(2).fill({ reason: { code: "UNAVAILABLE" } }));
  expect(await direct.topic("t")).toMatchObject({ closedAt: null });
});

test("the Apollo link keeps a change between the publishes around it", async () => {
  const { url, direct } = await setUpFailingOnce();
  const { apollo } = await connectApollo(VERSIONS[1].load, url);
  const mutate = (field: string) => apollo.mutate({ mutation: parse(`mutation { ${field} }`) });
  const publish = (payload: number) => mutate(`publish(input: { topic: "t", payload: ${payload} }) { id }`);
  const [, { data }] = await Promise.all([publish(0), mutate('deleteTopic(name: "t")'), publish(1)]);
  expect([data.deleteTopic, await stored(direct)]).toEqual([true, [1]]);
});
