import fc from "fast-check";
import { filter, map, pipe, Repeater } from "graphql-yoga";
import { expect, test } from "vitest";
import { connect } from "../../client/support.js";
import { startBroker } from "../../support/broker.js";
import { KEEP_RETRYING, webSocketClient } from "../../support/clients.js";
import { startApi } from "../../support/features/own-schema.js";
import { Inbox } from "../../support/inbox.js";
import { startProxy } from "../../support/network/proxy.js";
import { check } from "../../support/properties.js";

const step = fc.oneof(
  { weight: 5, arbitrary: fc.record({ publish: fc.constantFrom("a", "b"), count: fc.integer({ min: 1, max: 4 }) }) },
  { weight: 4, arbitrary: fc.record({ pauseMs: fc.constantFrom(0, 2, 10, 40) }) },
  fc.record({ swallow: fc.constantFrom(["toClient"], ["toServer"], ["toClient", "toServer"]) }),
  { weight: 2, arbitrary: fc.record({ cut: fc.constantFrom("cut", "halfOpen"), api: fc.constantFrom(0, 1) }) },
  fc.constant({ cutBroker: true }),
);
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const isWanted = (n) => n % 5 !== 0;

test("whatever breaks and whenever, a client gets every wanted event, first in the order of its topic", async () => {
  const { url } = await startBroker();
  const toBroker = await startProxy(url);
  const { publish } = connect(url).createPubSub();
  const slowly = (n) => pause(n % 3).then(() => n);
  const field = (pubSub) => ({
    subscribe: (_, { room }) =>
      pipe(Repeater.merge([pubSub.subscribe("a", room), pubSub.subscribe("b", room)]), filter(isWanted), map(slowly)),
    resolve: slowly,
  });
  const started = new Inbox();
  const apis = await Promise.all([0, 1].map(() => startApi(connect(toBroker.url), field, { started })));
  let room = 0;

  await check(
    fc.asyncProperty(fc.array(step, { minLength: 10, maxLength: 30 }), async (steps) => {
      const proxy = await startProxy(apis[0].url);
      const client = webSocketClient(proxy.url, KEEP_RETRYING);
      const startedBefore = started.items.length;
      const inbox = client.subscribe(`subscription { events(room: ${++room}) }`);
      await started.until(() => started.items.slice(startedBefore).filter((args) => args[1] === `${room}`).length >= 2);
      const published = { a: [], b: [] };
      let last = 0;
      const publishTo = (topic) => {
        published[topic].push(++last);
        return publish(topic, room, last);
      };

      for (const { publish: topic, count, pauseMs, swallow, cut, api, cutBroker } of steps) {
        const link = proxy.links.items.at(-1);
        if (topic) await Promise.all(Array.from({ length: count }, () => publishTo(topic)));
        if (pauseMs !== undefined) await pause(pauseMs);
        if (swallow) link.swallow(swallow);
        if (cut) proxy.retarget(apis[api].url);
        if (cut) link[cut]();
        if (cutBroker) toBroker.cut();
      }
      proxy.cut();
      // The last of each topic comes after all that was to come, so a loss shows without a timeout.
      for (const topic of ["a", "b"])
        do await publishTo(topic);
        while (!isWanted(last));
      await inbox.until((items) => items.includes(published.a.at(-1)) && items.includes(published.b.at(-1)));
      for (const sent of Object.values(published))
        expect([...new Set(inbox.items)].filter((n) => sent.includes(n))).toEqual(sent.filter(isWanted));
      await client.close();
    }),
    15,
  );
});
