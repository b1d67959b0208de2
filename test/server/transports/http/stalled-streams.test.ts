import { expect, test } from "vitest";
import { spawnMeasuredBroker } from "../../../support/limits/memory.js";
import { startTap } from "../../../support/network/tap.js";
import { idsOf } from "../../../support/reading.js";
import { untilListeners } from "../../../support/transports/events.js";
import { TRANSPORTS } from "../../../support/transports/transports.js";
import { WITH_ZEROMQ } from "../../../support/transports/zeromq.js";

const MB = 1_000_000;

test("readers on every transport that stall while 24 MB pass cost bounded memory, and then get everything", async () => {
  const { url, zeromq, http, liveBytes } = await spawnMeasuredBroker({
    heartbeat: "1h",
    windowBytes: MB,
    ...WITH_ZEROMQ,
  });
  const taps = [await startTap(url, { records: false }), await startTap(zeromq, { records: false })];
  const readers = TRANSPORTS.map(({ read, urlOf }) => read(urlOf({ url: taps[0].url, zeromq: taps[1].url })));
  await untilListeners(http, readers.length);
  for (const tap of taps) tap.stall();

  const batch = Array.from({ length: 50 }, () => ({ topic: "t", payload: "x".repeat(20_000) }));
  const published = [];
  const after = async (bytes: number) => {
    for (let sent = 0; sent < bytes; sent += MB) published.push(...(await http.publishAll(batch)));
    return liveBytes();
  };
  // By now the kernel's buffers and the broker's caches are full, and each reader holds its one batch.
  const full = await after(12 * MB);
  expect((await after(12 * MB)) - full).toBeLessThan(4 * MB);

  for (const tap of taps) tap.resume();
  for (const reader of readers) expect(idsOf(await reader.take(published.length))).toEqual(published);
});
