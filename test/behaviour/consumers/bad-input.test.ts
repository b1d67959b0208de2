import { expect, test } from "vitest";
import { caller } from "../../support/broker.js";
import { consumerApi, receiptsOf, startConsumer } from "../../support/features/consumers.js";

/** Each call must fail with its code and words, and leave a consumer with one lease just as it was. */
async function expectRefusals(callsFor) {
  const api = await startConsumer();
  await api.publish(1, 2);
  const [held] = await api.pull({ limit: 1 });
  const before = await api.broker.consumers.list(caller(), 100, null);
  api.clock.advance(2000);
  for (const [call, code, words] of callsFor(api, held)) {
    await expect(call(), String(call)).rejects.toMatchObject({ code, message: expect.stringContaining(words) });
    expect(await api.broker.consumers.list(caller(), 100, null), String(call)).toEqual(before);
  }
}

const failureOf = async (inbox) => {
  const [{ message, extensions }] = await inbox.ended();
  throw { message, ...extensions };
};

test("a made-up or altered receipt, or a message id, fails the whole call", () =>
  expectRefusals((api, held) => {
    const { receipt, message } = held;
    const wrong = [
      ["made-up", "not a receipt"],
      ["", "not a receipt"],
      [receipt.slice(0, -1), "not a receipt"],
      [receipt.replace(message.id, String(Number(message.id) + 1)), "not a receipt"],
      [message.id, "ackMessage"],
    ];
    const calls = [api.ack, api.nack, api.release, api.extend, (ack) => api.pull({ ack })];
    return wrong.flatMap(([text, words]) =>
      calls.map((call) => [() => call([receipt, text]), "BAD_USER_INPUT", words]),
    );
  }));

test("an unknown consumer is NOT_FOUND by name, and receipts sent along are not acked", () =>
  expectRefusals(({ client }, held) => {
    const nobody = consumerApi(client, "nobody");
    return [
      () => nobody.pull(),
      () => nobody.pull({ wait: "50s" }),
      () => nobody.pull({ ack: receiptsOf(held) }),
      () => nobody.seek({ lastMessageId: "0" }),
      () => nobody.redrive(),
      () => nobody.discard(),
      () => failureOf(nobody.subscribe()),
    ].map((call) => [call, "NOT_FOUND", '"nobody"']);
  }));

test("an impossible setting is refused, along with the possible ones beside it", () =>
  expectRefusals(({ client, put }) => [
    ...[
      [{ topics: [] }, "topics"],
      [{ topics: ["a.>.b"] }, "a.>.b"],
      [{ filter: { path: "payload" } }, "payload"],
      [{ ackTimeout: 0 }, "ackTimeout"],
      [{ ackTimeout: "soon" }, "soon"],
      [{ maxAttempts: 0 }, "maxAttempts"],
      [{ maxInFlight: -1 }, "maxInFlight"],
      [{ backoff: [] }, "backoff"],
      [{ backoff: [-1] }, "-1"],
      [{ deleteWhenIdle: 0 }, "deleteWhenIdle"],
      [{ name: "a b", topics: ["jobs"] }, "white space"],
      [{ name: "a.*", topics: ["jobs"] }, "a.*"],
      [{ name: "new" }, "needs topics"],
      [{ name: "new", topics: ["jobs"], lastMessageId: "9000000000000000" }, "beyond the head"],
    ].map(([input, words]) => [() => put({ ordering: "ALL", ...input }), "BAD_USER_INPUT", words]),
    [
      () => failureOf(consumerApi(client, "new").subscribe({ topics: ["jobs"], prefetch: 0 })),
      "BAD_USER_INPUT",
      "prefetch",
    ],
  ]));

test("an impossible argument is refused before anything is acked or moved", () =>
  expectRefusals(({ pull, ack, extend, seek, redrive, deadLetters }, held) => [
    [() => pull({ limit: 0, ack: receiptsOf(held) }), "BAD_USER_INPUT", "limit"],
    [() => pull({ limit: 1001, ack: receiptsOf(held) }), "LIMIT_EXCEEDED", "--max-page-messages"],
    [() => pull({ wait: "1h", ack: receiptsOf(held) }), "LIMIT_EXCEEDED", "--max-wait"],
    [() => ack(Array(1001).fill(held)), "LIMIT_EXCEEDED", "--max-batch-messages"],
    [() => extend(held, { by: 0 }), "BAD_USER_INPUT", "by"],
    [() => seek(), "BAD_USER_INPUT", "lastMessageId"],
    [() => seek({ lastMessageId: "9000000000000000" }), "BAD_USER_INPUT", "beyond the head"],
    [() => redrive(["first"]), "BAD_USER_INPUT", "messageIds"],
    [() => deadLetters({ first: 0 }), "BAD_USER_INPUT", "first"],
  ]));

test("ackMessage refuses a receipt, and an id that names no message", () =>
  expectRefusals(({ client }, held) => {
    const ackMessage = (id) => () => client.run("mutation ($id: ID!) { ackMessage(id: $id) { won } }", { id });
    return [
      [ackMessage(held.receipt), "BAD_USER_INPUT", "Pass it to ack"],
      [ackMessage("12"), "NOT_FOUND", "12"],
    ];
  }));
