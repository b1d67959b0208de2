import { expect, test } from "vitest";
import { startBroker } from "../../support/broker.js";
import { TestClock } from "../../support/clock.js";
import { history, idsOf, numbered, payloadsOf } from "../../support/reading.js";
import { failSecondRead, getEvents } from "../../support/transports/events.js";
import { toQuery } from "../../support/transports/transports.js";

test("each line is the whole Message, as GraphQL gives it", async () => {
  const { url, http } = await startBroker();
  await http.publish({ topic: "t", key: "k", payload: { a: [1] }, headers: { trace: "a1" }, owner: "ann", ttl: "1h" });
  const fields = "id topic key payload contentType headers owner createdAt expiresAt closesTopic ackedAt ackedBy";

  expect(await getEvents(url)).toEqual((await history(http, {}, `messages { ${fields} }`)).messages);
});

test("topics, positions and times choose the messages", async () => {
  const clock = new TestClock(Date.parse("2030-01-01T00:00:00Z"));
  const { url, http } = await startBroker({ clock });
  const ids = [];
  for (const [payload, topic] of ["a.x", "b", "a.y", "c"].entries()) {
    ids.push(await http.publish({ topic, payload }));
    clock.advance(3_600_000);
  }
  for (const [query, expected] of [
    ["", [0, 1, 2, 3]],
    ["topic=a.*&topic=c", [0, 2, 3]],
    [`lastMessageId=${ids[1]}`, [2, 3]],
    [`lastMessageId=${ids[0]}&since=1h`, [3]],
    ["since=now", []],
    ["since=2h", [2, 3]],
    ["since=3h+ago&until=1h", [1, 2]],
    ["until=+1h", [0, 1, 2, 3]],
    ["since=2030-01-01T03:00:00+01:00", [2, 3]],
    ["since=2030-01-01T03:00:00%2B01:00", [2, 3]],
    ["until=2030-01-01+03:00:00.000+0100", [0, 1]],
    ["since=&until=&lastMessageId=&_=1", [0, 1, 2, 3]],
  ]) {
    expect(payloadsOf(await getEvents(url, query)), query).toEqual(expected);
  }
});

test("filters are JSON or shorthand, and all must hold", async () => {
  const { url, http } = await startBroker();
  const payloads = [
    { state: "done", n: 1, tags: ["x"] },
    { state: "open", n: 2 },
    { state: "done", n: 3 },
  ];
  await http.publishAll(payloads.map((payload) => ({ topic: "t", key: `${payload.n}`, payload })));
  for (const [filter, expected] of [
    [{ path: "payload.n", in: [1, 2] }, [1, 2]],
    ["payload.state=done", [1, 3]],
    [["payload.state=done", "payload.n>1"], [3]],
    ["key=2", [2]],
    ["payload.tags", [1]],
  ]) {
    expect((await getEvents(url, toQuery({ filter }))).map(({ payload }) => payload.n)).toEqual(expected);
  }
});

test("a mistake in the address is a 400 that names it", async () => {
  const { url } = await startBroker();
  for (const [query, cause] of [
    ["topics=t", /"topics.*is not a parameter.*topic, since/],
    ["lastmessageid=1", /lastMessageId/],
    ["since=1h&since=2h", /since is given more than once/],
    ["since=yesterday", /yesterday/],
    ["since=2030-01-01", /time zone/],
    ["stream=maybe", /stream must be true or false/],
    ["format=xml", /format must be/],
    ["filter=state=done", /not a filter path/],
    ["filter={path:1}", /not valid JSON/],
    ["topic=", /empty/],
  ]) {
    await expect(getEvents(url, query), query).rejects.toMatchObject({
      status: 400,
      message: expect.stringMatching(cause),
    });
  }
});

test("NDJSON ends at the head that it began with, though publishing goes on", async () => {
  const { url, http } = await startBroker();
  const stored = await http.publishAll(Array(200).fill({ topic: "t", payload: "x".repeat(20_000) }));
  const response = await fetch(`${url}/events`);
  let isReading = true;
  const publishing = (async () => {
    while (isReading) await http.publishAll(numbered(10));
  })();
  await http.publish({ topic: "t" });
  const lines = (await response.text()).trimEnd().split("\n");
  isReading = false;
  await publishing;

  expect(idsOf(lines.map((line) => JSON.parse(line)))).toEqual(stored);
});

test("an NDJSON answer that is broken off does not pass for a whole one", async () => {
  const { url, http, broker } = await startBroker({ report() {} });
  await http.publishAll(numbered(1001));
  const fail = failSecondRead(broker, new Error("A fault"));
  const response = await fetch(`${url}/events`);

  fail();
  await expect(response.text()).rejects.toThrow("terminated");
});

test("a gap is a line of its own, before the messages that are left", async () => {
  const { url, http } = await startBroker();
  const [seen, lost] = await http.publishAll(numbered(2));
  await http.run('mutation { deleteTopic(name: "t") }');
  const id = await http.publish({ topic: "t" });

  expect(await getEvents(url, `lastMessageId=${seen}`)).toMatchObject([
    { gap: { afterId: seen, throughId: lost, reason: "DELETED" } },
    { id },
  ]);
});
