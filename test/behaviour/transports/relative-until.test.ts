import { expect, test } from "vitest";
import { startBroker } from "../../support/broker.js";
import { TestClock } from "../../support/clock.js";
import { getEvents } from "../../support/transports/events.js";

test.each(["now", "1s", "%2B10s", "+10s"])("until=%s means the same instant after a reconnect", async (until) => {
  const clock = new TestClock();
  const { url, http } = await startBroker({ clock });
  await http.publish({ topic: "t", payload: "before" });
  clock.advance(5000);
  const open = (headers = {}) => fetch(`${url}/events?until=${until}&stream=true`, { headers });
  const first = await open();
  clock.advance(60_000);
  const lastEventId = [...(await first.text()).matchAll(/^id: (.*)$/gm)].at(-1)[1];
  await http.publish({ topic: "t", payload: "after" });
  clock.advance(60_000);

  expect((await open({ "last-event-id": lastEventId })).status).toBe(204);
  expect(await getEvents(url, `lastMessageId=${lastEventId}`)).toMatchObject([{ payload: "after" }]);
});
