import { expect, test, vi } from "vitest";
import { BrokerError } from "../../../src/model/errors.js";
import { startBroker } from "../../support/broker.js";
import { history, messages, pages } from "../../support/reading.js";

const FAULTS = [new TypeError("secret"), new RangeError("secret"), new BrokerError("INTERNAL", "secret")];

async function setUp() {
  const reported = [];
  const running = await startBroker({ report: (error) => reported.push(error) });
  const expectMasked = (errors, fault) => {
    const errorId = errors[0].extensions.errorId;
    expect(errors).toMatchObject([{ message: expect.stringContaining(errorId), extensions: { code: "INTERNAL" } }]);
    expect(JSON.stringify(errors)).not.toContain("secret");
    expect(reported.splice(0)).toMatchObject([{ message: expect.stringContaining(errorId), cause: fault }]);
  };
  return { ...running, socket: running.connect(), expectMasked };
}

test.each(FAULTS)("a query that meets %s tells the client only an id, under which it is reported", async (fault) => {
  const { broker, http, socket, expectMasked } = await setUp();
  for (const client of [http, socket]) {
    for (const query of ["{ head }", "{ head __typename }"]) {
      vi.spyOn(broker, "head").mockRejectedValueOnce(fault);
      expectMasked((await client.request(query)).errors, fault);
      expect(await history(client)).toMatchObject({ messages: [] });
    }
  }
});

test("a fault as a subscription starts or reads ends it alone, and is masked", async () => {
  const { broker, socket, expectMasked } = await setUp();
  const [fault] = FAULTS;
  const bystander = pages(socket);
  await bystander.next();
  const subscribe = broker.subscribe.bind(broker);

  vi.spyOn(broker, "subscribe")
    .mockRejectedValueOnce(fault)
    .mockImplementationOnce(async (...args) => {
      const subscription = await subscribe(...args);
      vi.spyOn(subscription.tail, "read").mockRejectedValue(fault);
      return subscription;
    });
  expectMasked(await messages(socket).ended(), fault);
  expectMasked(await messages(socket).ended(), fault);

  const id = await socket.publish({ topic: "t" });
  expect(await bystander.next()).toMatchObject({ messages: [{ id }] });
});
