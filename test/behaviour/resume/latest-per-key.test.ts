import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { startBroker } from "../../support/broker.js";
import { KEEP_RETRYING, webSocketClient } from "../../support/clients.js";
import { newDatabase } from "../../support/database.js";
import { latestMessages, latestPages, stateAfter, values, written } from "../../support/features/latest.js";
import { startProxy } from "../../support/network/proxy.js";
import { rawSocket } from "../../support/transports/raw-socket.js";

test("a stock client that is cut off in the middle of the state ends with the right one", async () => {
  const { url, http } = await startBroker();
  const keys = Array.from({ length: 100 }, (_, index) => `k${index}`);
  await http.publishAll(keys.map((key) => ({ topic: "t", key, payload: 1 })));
  const proxy = await startProxy(url);
  let changed: Promise<unknown> | undefined;
  const socket = webSocketClient(proxy.url, { ...KEEP_RETRYING, retryWait: () => changed });
  const reader = latestPages(socket, { limit: 1 });
  await reader.take(2);
  proxy.cut();
  changed = http.publishAll(values("k0=null k1=2 k98=null k99=2 end=3"));
  expect(reader.items.at(-1).hasMore).toBe(true);

  await reader.until((found) => "t/end" in stateAfter(found));
  const unchanged = Object.fromEntries(keys.slice(2, 98).map((key) => [`t/${key}`, 1]));
  expect(stateAfter(reader.items)).toEqual({ ...unchanged, "t/k1": 2, "t/k99": 2, "t/end": 3 });
  expect(proxy.links.items).toHaveLength(2);
});

test("a client that confirmed nothing hears, after a restart, that a key which it was given is gone", async () => {
  const database = newDatabase();
  const id = randomUUID();
  const subscribe = async ({ url }) => {
    const socket = await rawSocket(url);
    socket.start(id, 'subscription { messages(topics: ["t"], latestPerKey: true) { key payload } }');
    return socket;
  };
  const first = await startBroker(database);
  await first.http.publishAll(values("a=1 b=2 b=null"));
  const before = await subscribe(first);
  expect(written([await before.nextValue()])).toBe("a=1");
  before.socket.terminate();
  await first.stop();

  const second = await startBroker(database);
  await second.http.publishAll(values("a=null"));
  const after = await subscribe(second);
  expect(written([await after.nextValue(), await after.nextValue()])).toBe("a=1 a=null");
});

test("a client that resumes from a message in the middle of the state gets the rest, and the removals", async () => {
  const { http, connect } = await startBroker();
  await http.publishAll(values("a=1 b=2 c=3"));
  const { id } = await latestMessages(connect()).next();
  await http.publishAll(values("a=null b=4"));
  expect(written(await latestMessages(connect(), { lastMessageId: id }).take(3))).toBe("c=3 a=null b=4");
});
