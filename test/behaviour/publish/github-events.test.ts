import { createRequire } from "node:module";
import { expect, test } from "vitest";
import { startBroker } from "../../support/broker.js";
import { TestClock } from "../../support/clock.js";
import { newDatabase } from "../../support/database.js";
import { allPages, messages, messagesOf, subscribed } from "../../support/reading.js";

const events = createRequire(import.meta.url)("@octokit/webhooks-examples").flatMap(({ name, examples }) =>
  examples.map((payload) => ({ name, payload })),
);
const toInput = ({ name, payload }) => ({ topic: ["github", name, payload.action ?? []].flat().join("."), payload });

/** What to ask the broker, and the same choice made from the events themselves. */
const READERS = [
  [{ topics: ["github.>"] }, () => true],
  [{ topics: ["github.*"] }, ({ payload }) => payload.action === undefined],
  [{ topics: ["github.issues.*"] }, ({ name }) => name === "issues"],
  [{ topics: ["github.*.created"] }, ({ payload }) => payload.action === "created"],
  [
    { topics: ["github.pull_request.>", "github.*.opened", "github.push"] },
    ({ name, payload }) => name === "pull_request" || name === "push" || payload.action === "opened",
  ],
  [
    { filter: { path: "payload.sender.login", eq: "Codertocat" } },
    ({ payload }) => payload.sender?.login === "Codertocat",
  ],
  [{ filter: { path: "payload.installation", exists: false } }, ({ payload }) => !("installation" in payload)],
  [
    { filter: { path: "payload.repository.open_issues", gte: 2 } },
    ({ payload }) => payload.repository?.open_issues >= 2,
  ],
  [
    { filter: { path: "payload.issue.labels[0].name", in: ["bug", "question"] } },
    ({ payload }) => ["bug", "question"].includes(payload.issue?.labels?.[0]?.name),
  ],
  [
    { filter: { path: "topic", prefix: "github.check_", not: { path: "payload.action", contains: "request" } } },
    ({ name, payload }) => name.startsWith("check_") && !payload.action.includes("request"),
  ],
];

test("GitHub's 329 example events come out as they went in, live and on replay, by wildcard and by filter", async () => {
  expect(events).toHaveLength(329);
  const expected = READERS.map(([, isWanted]) => events.filter(isWanted).map(toInput));
  for (const list of expected) expect(list.length).toBeGreaterThan(0);
  // Compared as text, which is quicker and also holds the order of keys.
  const expectAll = (found) => {
    expect(found.map((list) => list.length)).toEqual(expected.map((list) => list.length));
    expect(found.flat().map((one) => JSON.stringify(one))).toEqual(expected.flat().map((one) => JSON.stringify(one)));
  };
  const until = Date.parse("2030-01-01T00:00:01Z");
  const toEnd = (inbox) => inbox.ended().then((errors) => errors ?? inbox.items);
  const clock = new TestClock();
  const settings = { ...newDatabase(), clock };

  const first = await startBroker(settings);
  const socket = first.connect();
  const live = READERS.map(([args]) => messages(socket, { ...args, until }, "topic payload"));
  await subscribed(socket);
  await Promise.all(events.map((event) => socket.publish(toInput(event))));
  clock.advance(1000);
  expectAll(await Promise.all(live.map(toEnd)));
  await first.stop();

  const { http, connect } = await startBroker(settings);
  const replay = ([args]) => toEnd(messages(connect(), { ...args, lastMessageId: "0", until }, "topic payload"));
  expectAll(await Promise.all(READERS.map(replay)));
  const read = ([args]) => allPages(http, args, "messages { topic payload } lastMessageId hasMore").then(messagesOf);
  expectAll(await Promise.all(READERS.map(read)));
});
