import { copyFileSync } from "node:fs";
import { expect, test } from "vitest";
import { deferred } from "../../../src/client/waiting.js";
import { parseGrants } from "../../../src/model/grants.js";
import { backUp } from "../../../src/store/backup/backup.js";
import { restore } from "../../../src/store/backup/restore.js";
import { connect } from "../../client/support.js";
import { startBroker } from "../../support/broker.js";
import { TestClock } from "../../support/clock.js";
import { newFile } from "../../support/database.js";
import { eventually } from "../../support/eventually.js";
import { consumerApi } from "../../support/features/consumers.js";
import { Inbox } from "../../support/inbox.js";
import { startProxy } from "../../support/network/proxy.js";
import { allPages, history, payloadsOf } from "../../support/reading.js";

const byCopy = (from: string, to: string) => copyFileSync(from, to);
const byBackup = (db: string, file: string) => backUp({ db, file, force: true });
const byRestore = (file: string, db: string) => restore({ file, db, force: true, now: performance.now() });

/** A log with the consumer "workers", saved by `save` and then started again. `proxy` follows it across restarts. */
async function setUp(save) {
  const [{ db }, { db: file }, clock] = [newFile(), newFile(), new TestClock()];
  const start = async () => {
    clock.advance(1000);
    const started = await startBroker({ db, clock });
    const publish = (payload) => started.http.publish({ topic: "jobs", payload });
    return { ...started, ...consumerApi(started.http), publish, head: await started.http.run("{ head }") };
  };
  const first = await start();
  await first.put({ topics: ["jobs"] });
  await first.stop();
  save(db, file);
  let running = await start();
  const proxy = await startProxy(running.url);
  return {
    ...running,
    proxy,
    /** `meanwhile` is done before the proxy's clients come back. */
    async restart(putBack = (_file, _db) => {}, meanwhile = async (_) => {}) {
      await running.stop();
      putBack(file, db);
      running = await start();
      await meanwhile(running);
      proxy.retarget(running.url);
      return { ...running, gap: { afterId: first.head, throughId: running.head, reason: "LOG_REPLACED" } };
    },
  };
}

test.each([
  ["backup and restore", byBackup, byRestore],
  ["backup alone", byBackup, byCopy],
  ["restore alone", byCopy, byRestore],
])("after %s, each consumer from before is told of the gap once", async (_, save, putBack) => {
  const { publish, restart } = await setUp(save);
  await publish("lost");
  const { gap } = await restart(putBack);
  const { http, get, pullResult } = await restart();
  expect(await get()).toMatchObject({ lastGap: gap });
  expect(await pullResult()).toMatchObject({ gap });
  expect(await pullResult()).toMatchObject({ gap: null });
  const later = consumerApi(http, "later");
  await later.put({ topics: ["jobs"], lastMessageId: "0" });
  expect(await later.pullResult()).toMatchObject({ gap: null });
});

test("a reader that had not reached the lost part is told of it once, and one that begins later is not", async () => {
  const { publish, restart } = await setUp(byBackup);
  const [first, second] = [await publish("first"), await publish("second")];
  const running = await restart((file, db) => byBackup(db, file));
  await running.publish("lost");
  const { http, head, publish: publishAgain } = await restart(byRestore);
  await publishAgain("new");
  const read = async (lastMessageId) => {
    const gaps = [];
    for (let page = { lastMessageId, hasMore: true }; page.hasMore; ) {
      page = await history(http, { lastMessageId: page.lastMessageId, limit: 1 });
      if (page.gap !== null) gaps.push(page.gap);
    }
    return gaps;
  };

  for (const afterId of [first, second])
    expect(await read(afterId)).toEqual([{ afterId, throughId: head, reason: "LOG_REPLACED" }]);
  for (const position of ["0", head]) expect(await read(position)).toEqual([]);
  const since = (instant) => history(http, { lastMessageId: null, since: new Date(instant).toISOString() });
  expect(await since(head / 1000 - 1)).toMatchObject({ gap: { reason: "LOG_REPLACED" } });
  expect(await since(head / 1000)).toMatchObject({ gap: null });
});

/** A log with "a" and "b", a loss, and then "c" and "d". */
async function withLossInTheMiddle() {
  const { publish, restart, head: start } = await setUp(byBackup);
  const ids = [await publish("a"), await publish("b")];
  await (await restart((file, db) => byBackup(db, file))).publish("lost");
  const restored = await restart(byRestore);
  for (const payload of ["c", "d"]) await restored.publish(payload);
  return { ...restored, start, ids };
}

test("a reader that pages backwards is told once, on the page that passes the lost part", async () => {
  const { http, start } = await withLossInTheMiddle();
  const toldWith = async (range) => {
    const found = await allPages(http, { ...range, newestFirst: true, limit: 1 });
    return found.filter(({ gap }) => gap?.reason === "LOG_REPLACED").map(({ messages }) => payloadsOf(messages));
  };
  expect(await toldWith({ lastMessageId: start })).toEqual([["b"]]);
  expect(await toldWith({ since: new Date(start / 1000).toISOString() })).toEqual([["b"]]);
  expect(await toldWith({})).toEqual([]);
});

test("a consumer that is made again from a position before the lost part is told of it once", async () => {
  const { http, ids, head } = await withLossInTheMiddle();
  const { put, pullResult } = consumerApi(http, "again");
  await put({ topics: ["jobs"], lastMessageId: ids[0] });
  expect(await pullResult()).toMatchObject({ gap: { afterId: ids[1], throughId: head, reason: "LOG_REPLACED" } });
  expect(await pullResult()).toMatchObject({ gap: null });
});

test("a reply to a request from before the loss, or from after it, is waited for", async () => {
  const { http, ids, publish } = await withLossInTheMiddle();
  for (const id of [ids[0], await publish("request")]) {
    expect(await history(http, { topics: [`$replies.${id}`] })).toMatchObject({ gap: null });
    const waiting = http.run(`{ replyTo(id: "${id}", wait: "50s") { payload } }`);
    await http.run(`mutation { reply(to: "${id}", payload: 1) { id } }`);
    expect(await waiting).toEqual({ payload: 1 });
  }
});

test("a reader is told of a restore although the clock is behind the last removal that it saw", async () => {
  const [{ db }, { db: file }, clock] = [newFile(), newFile(), new TestClock()];
  const first = await startBroker({ db, clock });
  const [, id] = await first.http.publishAll([{ topic: "t" }, { topic: "t" }, { topic: "t" }]);
  clock.advance(2000);
  await first.http.run(`mutation { deleteMessage(id: "${id}") }`);
  const { lastMessageId } = await history(first.http, { limit: 1 });
  await first.stop();
  byBackup(db, file);
  const { http } = await startBroker({ db: file, clock: new TestClock(clock.now() - 1000) });
  expect(await history(http, { lastMessageId })).toMatchObject({ gap: { reason: "LOG_REPLACED" } });
});

test("a consumer that is away during two losses is told of both, and one that saw the first of only the second", async () => {
  const { publish, restart } = await setUp(byBackup);
  await publish("lost");
  const first = await restart(byRestore);
  const present = consumerApi(first.http, "present");
  await present.put({ topics: ["jobs"] });
  const afterId = await first.publish("kept");
  await present.pull();
  await (await restart((file, db) => byBackup(db, file))).publish("lost too");
  const { http, gap, pullResult } = await restart(byRestore);
  expect(await pullResult()).toMatchObject({ gap: { ...gap, afterId: first.gap.afterId } });
  expect(await consumerApi(http, "present").pullResult()).toMatchObject({ gap: { ...gap, afterId } });
});

test("a restore of all that the replaced database had is no gap, and nor is a seek after one that lost some", async () => {
  const { publish, restart } = await setUp(byBackup);
  const kept = await publish("kept");
  const whole = await restart((file, db) => {
    byBackup(db, file);
    byRestore(file, db);
  });
  expect(await whole.pullResult()).toMatchObject({ gap: null });
  const { seek, pullResult } = await restart(byRestore);
  expect(await seek({ lastMessageId: kept })).toMatchObject({ lastGap: null });
  expect(await pullResult()).toMatchObject({ gap: null });
});

test("after a copied file is put back, a receipt for a lost message shows the gap, once", async () => {
  const { publish, pull, restart } = await setUp(byCopy);
  await publish("lost");
  const held = await pull();
  const { ack, pullResult, gap } = await restart(byCopy);
  expect(await pullResult()).toMatchObject({ gap: null });
  for (const expected of [gap, null]) {
    await ack(held);
    expect(await pullResult()).toMatchObject({ gap: expected });
  }
});

test("that receipt also shows the gap if its worker has only a work grant", async () => {
  const { publish, pull, restart } = await setUp(byCopy);
  await publish("lost");
  const [{ receipt }] = await pull();
  const { broker, pullResult, gap } = await restart(byCopy);
  await broker.settlements.settle({ user: "ann", grants: parseGrants({ work: "workers" }) }, [receipt], {
    kind: "ack",
  });
  expect(await pullResult()).toMatchObject({ gap });
});

test.each([
  ["was in the copy", "workers", byCopy],
  ["was in the backup", "workers", byRestore],
  ["is gone", "newer", byCopy],
])("a worker whose consumer %s hears of the gap once, and misses nothing after it", async (_, name, putBack) => {
  const { http, proxy, publish, restart } = await setUp(byCopy);
  const [gaps, handled] = [new Inbox(), new Inbox()];
  const options = { topics: "jobs", onGap: (gap) => gaps.push(gap), onError() {} };
  connect(proxy.url)
    .consume(name, ({ message }) => handled.push(message.payload), options)
    .catch((error) => handled.finish(error));
  await eventually(() => http.run('{ listeners(topic: "jobs") }')).toBe(1);
  const lost = await publish("lost");
  await eventually(consumerApi(http, name).get).toMatchObject({ lastMessageId: lost });

  const restored = await restart(putBack, (started) => started.publish("while away"));
  expect(await gaps.next()).toMatchObject({ throughId: restored.head, reason: "LOG_REPLACED" });
  await restored.publish("later");
  expect(await handled.take(3)).toEqual(["lost", "while away", "later"]);
  expect(gaps.items).toHaveLength(1);
});

test("a worker that is busy throughout a restore makes its consumer again, though it had nothing that was lost", async () => {
  const { proxy, publish, restart } = await setUp(byCopy);
  await publish("kept");
  await restart((file, db) => byCopy(db, file));
  const [handled, restored] = [new Inbox(), deferred()];
  const handle = ({ message }) => {
    handled.push(message.payload);
    return restored.promise;
  };
  connect(proxy.url)
    .consume("newer", handle, { topics: "jobs", lastMessageId: "0", onError() {} })
    .catch((error) => handled.finish(error));
  expect(await handled.next()).toBe("kept");
  await restart(byCopy);
  restored.resolve();
  expect(await handled.next()).toBe("kept");
});
