import { expect, onTestFinished, test, vi } from "vitest";
import { openEmbedded } from "../support/embedded.js";

test("an embedded broker opens, publishes, delivers and closes while the timers are fake", async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const broker = await openEmbedded();

  const { id } = await broker.publish({ topic: "jobs", payload: 1 });
  const messages = broker.subscribe("jobs", { lastMessageId: "0" });
  expect((await messages.next()).value.id).toBe(id);
  await messages.return();

  const deliveries = broker.consume("workers", { topics: ["jobs"], lastMessageId: "0" });
  for await (const delivery of deliveries) {
    expect(await delivery.ack()).toBe(true);
    break;
  }
  await broker.close();
});
