import { expect, test } from "vitest";
import { startBroker } from "../../support/broker.js";
import { Inbox } from "../../support/inbox.js";
import { subscribed } from "../../support/reading.js";

test("subscribers with different selections or directive variables never get each other's text", async () => {
  const { connect } = await startBroker();
  const socket = connect();
  const plain = (selection) => `subscription { messages(topics: ["t"]) { ${selection} } }`;
  const optional = 'subscription ($on: Boolean!) { messages(topics: ["t"]) { topic key @include(if: $on) } }';
  const inFragment = `subscription ($on: Boolean!) { messages(topics: ["t"]) { ...F } }
    fragment F on Message { topic @skip(if: $on) key }`;
  const cases = [
    [plain("topic"), {}, '{"messages":{"topic":"t"}}'],
    [plain("topic: key"), {}, '{"messages":{"topic":"k"}}'],
    [plain("key: topic"), {}, '{"messages":{"key":"t"}}'],
    [plain("key topic"), {}, '{"messages":{"key":"k","topic":"t"}}'],
    ['subscription { other: messages(topics: ["t"]) { topic } }', {}, '{"other":{"topic":"t"}}'],
    ['subscription { pages: messages(topics: ["t"]) { topic } }', {}, '{"pages":{"topic":"t"}}'],
    [optional, { on: true }, '{"messages":{"topic":"t","key":"k"}}'],
    [optional, { on: false }, '{"messages":{"topic":"t"}}'],
    [inFragment, { on: true }, '{"messages":{"key":"k"}}'],
    [inFragment, { on: false }, '{"messages":{"topic":"t","key":"k"}}'],
  ];
  const inboxes = cases.map(([query, variables]) => {
    const inbox = new Inbox();
    const next = ({ data }) => inbox.push(JSON.stringify(data));
    socket.client.subscribe({ query, variables }, { next, error: (errors) => inbox.finish(errors), complete() {} });
    return inbox;
  });
  await subscribed(socket);

  await socket.publish({ topic: "t", key: "k" });

  expect(await Promise.all(inboxes.map((inbox) => inbox.next()))).toEqual(cases.map(([, , expected]) => expected));
});
