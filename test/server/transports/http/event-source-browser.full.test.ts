import { expect, test } from "vitest";
import { startBroker } from "../../../support/broker.js";
import { startOwnServer } from "../../../support/embedded.js";
import { eventually } from "../../../support/eventually.js";
import { startTap } from "../../../support/network/tap.js";
import { launchChromium } from "../../../support/programs/chromium.js";
import { EVENT_SOURCE_PATHS, payloadIn } from "../../../support/transports/events.js";

const [OPEN, CLOSED] = [1, 2];

async function pageOnAnotherOrigin(context) {
  const site = await startOwnServer((_, response) =>
    response.setHeader("content-type", "text/html").end("<title>App</title>"),
  );
  const browser = await launchChromium(context);
  const page = await browser.newPage();
  await page.goto(site.url);
  return page;
}

test("Chromium's EventSource, from another origin, survives a cut before its first message and stops at the end", {
  timeout: 120_000,
}, async (context) => {
  const page = await pageOnAnotherOrigin(context);
  const { url, http } = await startBroker();
  const tap = await startTap(url);
  await page.evaluate(
    (addresses) => {
      globalThis.readers = addresses.map((address) => {
        const reader = { source: new EventSource(address), seen: [] };
        for (const name of ["message", "next"])
          reader.source.addEventListener(name, ({ data }) => reader.seen.push(data));
        return reader;
      });
    },
    EVENT_SOURCE_PATHS.map(({ fromNow }) => tap.url + fromNow),
  );
  const states = () => page.evaluate(() => readers.map(({ source }) => source.readyState));
  await tap.saw("\nid: ", 2);
  await eventually(states).toEqual([OPEN, OPEN]);

  tap.cut();
  await http.publishAll([
    { topic: "t", payload: "missed" },
    { topic: "t", payload: "last", close: true },
  ]);

  await eventually(states).toEqual([CLOSED, CLOSED]);
  const seen = await page.evaluate(() => readers.map((reader) => reader.seen));
  expect(seen.map((list) => list.map(payloadIn))).toEqual(Array(2).fill(["missed", "last"]));
  expect(tap.text().match(/HTTP\/1.1 204/g).length).toBeGreaterThanOrEqual(2);
});

test("a page that is not let in cannot take jobs by a GET to which Chromium adds no Origin", {
  timeout: 120_000,
}, async (context) => {
  const page = await pageOnAnotherOrigin(context);
  const { url, http } = await startBroker({ origin: ["https://app.example.com"] });
  await http.run('mutation { putConsumer(input: { name: "c", topics: ["t"] }) { name } }');
  await http.publishAll([{ topic: "t", payload: "job" }]);
  const query = encodeURIComponent('subscription { deliveries(consumer: "c", autoAck: true) { attempt } }');

  const tap = await startTap(url);
  await page.evaluate(
    (address) => void fetch(address, { mode: "no-cors", headers: { accept: "text/event-stream" } }).catch(() => {}),
    `${tap.url}/graphql?query=${query}`,
  );

  await tap.saw("HTTP/1.1 403");
  expect(await http.run('{ consumer(name: "c") { backlog } }')).toEqual({ backlog: 1 });
});
