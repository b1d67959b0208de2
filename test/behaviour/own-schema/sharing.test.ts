import { expect, test } from "vitest";
import { collect, connect, setUp, upTo } from "../../client/support.js";
import { nextOf } from "../../support/embedded.js";
import { eventually } from "../../support/eventually.js";
import { startProxy } from "../../support/network/proxy.js";
import { startGuarded, tokenFor } from "../../support/tokens.js";

const all = (events) => collect(events, (payload) => payload);
const untilListening = (client, topic, count = 1) => eventually(() => client.listeners(topic)).toBe(count);

test("subscribers outnumber the limits on operations, on one topic and on many", async () => {
  const { url } = await startGuarded({ maxOperations: 8, maxOperationsPerUser: 8 });
  const pubSub = connect(url, { token: await tokenFor("api", { subscribe: [">"], publish: [">"] }) }).createPubSub();
  const subscriptions = upTo(300).flatMap((id) => [pubSub.subscribe("room", id), pubSub.subscribe("all")]);
  await Promise.all(subscriptions.map(({ live }) => live));
  const inboxes = subscriptions.map(all);
  for (const round of ["first", "second"]) {
    await Promise.all([
      ...upTo(300).map((id) => pubSub.publish("room", id, [id, round])),
      pubSub.publish("all", round),
    ]);
    expect(await Promise.all(inboxes.map((inbox) => inbox.next()))).toEqual(
      upTo(300).flatMap((id) => [[id, round], round]),
    );
  }
});

test("it keeps within a broker's lower limits on patterns and pages", async () => {
  const { client } = await setUp({ maxPatterns: 3, maxPageMessages: 2 });
  const pubSub = client.createPubSub();
  for (const n of upTo(5)) await pubSub.publish("room", 0, n);
  const inboxes = upTo(20).map((id) => all(pubSub.subscribe("room", id, { lastMessageId: "0" })));
  expect(await inboxes[0].take(5)).toEqual(upTo(5));
  for (const id of upTo(20)) await untilListening(client, `room.${id}`);
  for (const id of upTo(20)) await pubSub.publish("room", id, "live");
  expect(await Promise.all(inboxes.map((inbox) => inbox.next()))).toEqual(upTo(20).map(() => "live"));
});

test("a reader that stops delays no other, and later gets what the buffer has had to let go", async () => {
  const { client } = await setUp();
  const pubSub = client.createPubSub();
  const [slow, quick] = [pubSub.subscribe("n"), collect(pubSub.subscribe("n"), ({ n }) => n)];
  const first = slow.next();
  await untilListening(client, "n");
  const padding = "x".repeat(500_000);
  for (const n of upTo(40)) await pubSub.publish("n", { n, padding });
  expect(await quick.take(40)).toEqual(upTo(40));
  expect([(await first).value.n, ...(await collect(slow, ({ n }) => n).take(39))]).toEqual(upTo(40));
});

test("a late reader is not given a message that was deleted after others had it", async () => {
  const { client } = await setUp();
  const pubSub = client.createPubSub();
  const lastMessageId = await client.head();
  const early = all(pubSub.subscribe("n"));
  await untilListening(client, "n");
  const { id } = await pubSub.publish("n", "withdrawn");
  await early.next();
  await client.deleteMessage(id);
  await pubSub.publish("n", "kept");
  expect(await nextOf(pubSub.subscribe("n", { lastMessageId }))).toBe("kept");
});

test("a topic that is closed ends its own subscribers, and no others", async () => {
  const { client } = await setUp();
  const pubSub = client.createPubSub();
  const [closing, staying] = ["a", "b"].map((topic) => all(pubSub.subscribe(topic)));
  for (const topic of ["a", "b"]) await untilListening(client, topic);
  await pubSub.publish("a", 1);
  await client.closeTopic("a");
  expect([await closing.ended(), closing.items]).toEqual([undefined, [1]]);

  const late = all(pubSub.subscribe("a", { lastMessageId: "0" }));
  expect([await late.ended(), late.items]).toEqual([undefined, [1]]);
  await pubSub.publish("b", 2);
  expect(await staying.next()).toBe(2);
});

test("a gap on one topic, while the link to the broker is down, is told only to that topic's subscribers", async () => {
  const { client, direct, proxy } = await setUp();
  const pubSub = client.createPubSub();
  const [losing, keeping] = ["a", "b"].map((topic) => all(pubSub.subscribe(topic)));
  for (const topic of ["a", "b"]) await untilListening(direct, topic);
  const link = await proxy.links.next();
  link.swallow();
  await direct.publishBatch(["a", "b"].map((topic) => ({ topic, payload: topic })));
  await direct.deleteTopic("a");
  link.cut();
  expect(await losing.ended()).toMatchObject({ code: "GAP" });
  expect(await keeping.next()).toBe("b");
});

test("a topic that is refused, at once or by a later token, fails only its own subscribers", async () => {
  const { url, admin } = await startGuarded();
  const proxy = await startProxy(url);
  let subscribe = ["a", "b", "c"];
  const pubSub = connect(proxy.url, { token: () => tokenFor("api", { subscribe }) }).createPubSub();
  const [a, b, c, never, invalid] = ["a", "b", "c", "d", "e..f"].map((topic) => all(pubSub.subscribe(topic)));
  expect(await never.ended()).toMatchObject({ code: "FORBIDDEN" });
  expect(await invalid.ended()).toMatchObject({ code: "BAD_USER_INPUT" });
  for (const topic of subscribe) await eventually(() => admin.run(`{ listeners(topic: "${topic}") }`)).toBe(1);

  subscribe = ["a", "c"];
  proxy.cut();
  await admin.publishAll(["a", "b", "c"].map((topic) => ({ topic, payload: topic })));
  expect(await b.ended()).toMatchObject({ code: "FORBIDDEN" });
  expect([await a.next(), await c.next()]).toEqual(["a", "c"]);
});

test("the broker stops sending a topic once its last subscriber has left", async () => {
  const { client } = await setUp();
  const pubSub = client.createPubSub();
  const subscriptions = ["a", "a", "b"].map((topic) => pubSub.subscribe(topic));
  const inboxes = subscriptions.map(all);
  for (const topic of ["a", "b"]) await untilListening(client, topic);
  await Promise.all([subscriptions[0].return(), subscriptions[2].return()]);
  await untilListening(client, "b", 0);
  await pubSub.publish("a", 1);
  expect(await inboxes[1].next()).toBe(1);
  await subscriptions[1].return();
  await untilListening(client, "a", 0);
});
