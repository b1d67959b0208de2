import { HttpLink } from "@apollo/client";
import { RetryLink } from "@apollo/client/link/retry";
import { createClient } from "graphql-sse";
import { describe, expect, onTestFinished, test } from "vitest";
import { startBroker } from "../../support/broker.js";
import { Inbox } from "../../support/inbox.js";
import { startTap } from "../../support/network/tap.js";
import { spawnBroker } from "../../support/process.js";
import { numbered } from "../../support/reading.js";
import { EVENT_SOURCE_PATHS, failSecondRead, listenTo, untilListeners } from "../../support/transports/events.js";
import { throughLink } from "../../support/transports/transports.js";

const EVENT_STREAM = { accept: "text/event-stream" };
const resumeFrom = (address: string, id: string) =>
  fetch(address, { headers: { ...EVENT_STREAM, "last-event-id": id } });
const lastIdIn = (text: string) => [...text.matchAll(/^id: (.*)$/gm)].at(-1)[1];

async function readUntil(response: Response, part: string) {
  let text = "";
  for await (const chunk of response.body) {
    text += Buffer.from(chunk);
    if (text.includes(part)) return text;
  }
  throw new Error(`The stream ended without ${part}: ${text}`);
}

test("an EventSource loses and repeats nothing across a cut, SIGKILL and SIGTERM", async () => {
  let broker = await spawnBroker();
  const tap = await startTap(broker.url);
  const sources = EVENT_SOURCE_PATHS.map(({ fromNow }) => listenTo(tap.url + fromNow));
  await untilListeners(broker.http, sources.length);
  const restart = (signal) => async () => {
    await broker.kill(signal);
    broker = await broker.respawn();
  };

  for (const [payload, interrupt] of [() => {}, tap.cut, restart("SIGKILL"), restart("SIGTERM"), () => {}].entries()) {
    await interrupt();
    await broker.http.publish({ topic: "t", payload });
    for (const source of sources) expect(await source.next()).toBe(payload);
  }
});

describe.each(EVENT_SOURCE_PATHS)("an EventSource on $name", ({ fromOldest, fromNow }) => {
  test("is told its position before any message, and Last-Event-ID beats the URL", async () => {
    const { url, http } = await startBroker();
    const head = await http.publish({ topic: "t", payload: "old" });
    await readUntil(await fetch(url + fromNow, { headers: EVENT_STREAM }), `id: ${head}\n\n`);

    await http.publish({ topic: "t", payload: "missed", close: true });
    for (const path of [fromNow, fromOldest]) {
      expect((await (await resumeFrom(url + path, head)).text()).match(/old|missed/g)).toEqual(["missed"]);
    }
  });

  test("comes back after a fault of the broker's own", async () => {
    const { url, http, broker } = await startBroker({ report() {} });
    await http.publish({ topic: "t", payload: "before" });
    const fail = failSecondRead(broker, new Error("A fault"));
    const source = listenTo(url + fromOldest);
    expect(await source.next()).toBe("before");

    fail();
    await http.publish({ topic: "t", payload: "after" });
    expect(await source.next()).toBe("after");
  });

  test("gets 204 when it comes back to a stream that has finished", async () => {
    const { url, http } = await startBroker();
    await http.publish({ topic: "t", payload: "last", close: true });
    const text = await (await fetch(url + fromOldest, { headers: EVENT_STREAM })).text();

    expect((await resumeFrom(url + fromOldest, lastIdIn(text))).status).toBe(204);
  });
});

test("a resumed stream's position moves past what its filter skips", async () => {
  const { url, http } = await startBroker({ heartbeat: 20 });
  const ids = await http.publishAll(numbered(3));
  const response = await resumeFrom(`${url}/events?filter=payload=none`, ids[0]);

  expect(await readUntil(response, `id: ${ids[2]}\n`)).not.toContain("data:");
});

test("a stream that ends with a gap does not tell of it again", async () => {
  const { url, http } = await startBroker();
  const address = `${url}/events?topic=t`;
  await http.run('mutation { closeTopic(name: "t") { name } }');
  const text = await (await resumeFrom(address, "5")).text();
  expect(text).toContain("LOG_REPLACED");

  expect((await resumeFrom(address, lastIdIn(text))).status).toBe(204);
});

test("graphql-sse, and Apollo with RetryLink, subscribe again after a stop", async () => {
  const first = await spawnBroker();
  const request = { query: 'subscription { messages(topics: ["t"]) { payload } }' };
  const results = new Inbox();
  const sink = {
    next: (result) => results.push(result),
    error: (error) => results.finish(error),
    complete: () => results.finish(),
  };
  const retry = () => new Promise((resolve) => setTimeout(resolve, 50));
  onTestFinished(
    createClient({ url: `${first.url}/graphql`, retryAttempts: Infinity, retry }).subscribe(request, sink),
  );
  const link = new RetryLink({ delay: () => 50, attempts: () => true }).concat(
    new HttpLink({ uri: `${first.url}/graphql` }),
  );
  const subscription = throughLink(link, request).subscribe(sink);
  onTestFinished(() => subscription.unsubscribe());
  await untilListeners(first.http, 2);

  await first.kill("SIGTERM");
  const { http } = await first.respawn();
  expect(results.end).toBeUndefined();
  await untilListeners(http, 2);
  await http.publish({ topic: "t", payload: "after" });
  expect(await results.take(2)).toEqual(Array(2).fill({ data: { messages: { payload: "after" } } }));
});
