import { expect, test, vi } from "vitest";
import { RawJson } from "../../../src/client/index.js";
import { deferred } from "../../../src/client/waiting.js";
import { printed } from "../../cli/support.js";
import { connect, setUp, upTo } from "../../client/support.js";
import { TestClock } from "../../support/clock.js";
import { eventually } from "../../support/eventually.js";
import { outlastLease } from "../../support/features/consumers.js";
import { spawnProgram } from "../../support/process.js";

/** A worker on `count` numbers, three to a page, which notes what it fetches and processes. */
function crawler(count: number, options = {}) {
  const [tokens, items] = [[], []];
  return {
    tokens,
    items,
    backoff: [1],
    onError() {},
    fetch(token) {
      tokens.push(token);
      const from = token ?? 0;
      return { items: upTo(count).slice(from, from + 3), next: from + 3 < count ? from + 3 : null };
    },
    process: (page) => items.push(...page),
    ...options,
  };
}

const sorted = (items) => [...items].sort((a, b) => a - b);
const fail = () => Promise.reject(new Error("Broken."));
const DONE = { state: "done", deadPages: [], reason: null };

test("workers that all start it at once share one crawl, and each hears that it is done, as does a late one", async () => {
  const { url, client } = await setUp();
  expect((await client.catchUp("c").status()).state).toBe("unstarted");
  const worker = crawler(30, { concurrency: 2 });
  await Promise.all(upTo(3).map(() => connect(url).catchUp("c").work(worker)));
  await client.catchUp("c").work(worker);
  expect(worker.tokens).toEqual([undefined, 3, 6, 9, 12, 15, 18, 21, 24, 27]);
  expect([sorted(worker.items), await client.catchUp("c").status()]).toEqual([upTo(30), DONE]);
});

test("later pages go on while an early one is processed, on an extended lease, and it is not done until that is", async () => {
  const { url, client, direct } = await setUp();
  const firstPage = deferred();
  const pages = [];
  const process = (_, { page }) => pages.push(page) && page === 1 && firstPage.promise;
  const done = client.catchUp("c").work(crawler(9, { process, concurrency: 3, ackTimeout: "3s" }));
  await eventually(() => sorted(pages)).toEqual([1, 2, 3]);
  await outlastLease(url, "3s");
  expect((await direct.catchUp("c").status()).state).toBe("running");
  expect(await direct.catchUp("c").restart()).toBe(false);
  firstPage.resolve();
  await done;
  expect(pages).toHaveLength(3);
});

/** Its pages are two long, where those of the worker that takes over are three: a page fetched again ends elsewhere. */
const DYING_WORKER = `
  import { createClient } from "tailwater/client";
  const [url, moment] = process.argv.slice(1);
  const client = createClient({ url });
  const dieAt = (now, page) => now === moment && page === 2 && process.kill(process.pid, "SIGKILL");
  const publishBatch = client.publishBatch.bind(client);
  client.publishBatch = (inputs) => publishBatch(inputs).finally(() => dieAt("after recording", inputs[0].payload?.page));
  await client.catchUp("c").work({
    ackTimeout: "2s",
    fetch: (from = 0, { page }) => dieAt("before recording", page) || { items: [from, from + 1], next: from + 2 },
    process: (items, { page }) => dieAt("while processing", page) || console.log(items.join("\\n")),
  });`;

test.each([
  ["before recording", [2, 5, 8]],
  ["after recording", [4, 7]],
  ["while processing", [4, 7]],
])("a worker that is killed %s loses and forks nothing", async (moment, tokens) => {
  const { url, client } = await setUp();
  const dying = spawnProgram([process.execPath, "--input-type=module", "-e", DYING_WORKER, url, moment]);
  await printed(dying, "stdout", "0\n1\n");
  expect((await dying.exited).signal).toBe("SIGKILL");
  const worker = crawler(10);
  await client.catchUp("c").work(worker);
  expect([worker.tokens, [...new Set([0, 1, ...sorted(worker.items)])]]).toEqual([tokens, upTo(10)]);
});

test("of two fetches of one page with different next tokens, one counts, with its own items", async () => {
  const { client, direct } = await setUp();
  const items = [];
  const process = (page) => items.push(...page);
  const slowFetch = deferred();
  const fetch = vi.fn(() => slowFetch.promise);
  const slow = client.catchUp("c").work({ fetch, process });
  await eventually(() => fetch.mock.calls.length).toBe(1);
  // Voids the lease, as a long pause would.
  await direct.seekConsumer("catchup.c", { lastMessageId: "0" });
  await direct.catchUp("c").work(crawler(9, { process }));
  slowFetch.resolve({ items: upTo(5), next: 5 });
  await slow;
  expect([sorted(items), await client.catchUp("c").status()]).toEqual([upTo(9), DONE]);
});

test.each(["fetch", "process"])("a page that dies in %s means not done, says so, and can be retried", async (step) => {
  const { client, direct } = await setUp();
  const worker = crawler(9, { maxAttempts: 2 });
  const broken = { ...worker, [step]: (input, context) => (context.page === 2 ? fail() : worker[step](input)) };
  const deadPages = [{ page: 2, step, reason: "Broken." }];
  const reason = 'The crawl "c" is not done: it gave up on page 2, with "Broken.". Call retry() or restart().';
  for (const each of [client, direct]) {
    await expect(each.catchUp("c").work(broken)).rejects.toMatchObject({
      code: "CONFLICT",
      message: reason,
      details: { deadPages },
    });
  }
  expect(await direct.catchUp("c").status()).toEqual({ state: "failed", deadPages, reason });
  expect(await direct.catchUp("c").retry()).toBe(1);
  await client.catchUp("c").work(worker);
  expect(sorted(worker.items)).toEqual(upTo(9));
});

test("a restart runs it again once, however many ask, after a success or a failure", async () => {
  const { client, direct } = await setUp();
  const crawl = client.catchUp("c");
  await expect(crawl.work(crawler(6, { process: fail, maxAttempts: 1 }))).rejects.toThrow("not done");
  for (const count of [4, 7]) {
    expect((await Promise.all([crawl.restart(), direct.catchUp("c").restart()])).sort()).toEqual([false, true]);
    expect(await crawl.status()).toEqual({ ...DONE, state: "running" });
    const worker = crawler(count);
    await crawl.work(worker);
    expect(worker.items).toEqual(upTo(count));
  }
});

test("done outlives the messages, and a dead page that is discarded or expires never becomes done", async () => {
  const clock = new TestClock();
  const { client } = await setUp({ clock, heartbeat: 2 ** 31 - 1 });
  await client.catchUp("done").work(crawler(6));
  await expect(client.catchUp("expired").work(crawler(6, { process: fail, maxAttempts: 1 }))).rejects.toThrow();
  await expect(client.catchUp("discarded").work(crawler(6, { fetch: fail, maxAttempts: 1 }))).rejects.toThrow();
  await client.discardDeadLetters("catchup.discarded");
  await expect(client.catchUp("skipped").work(crawler(6, { process: fail, maxAttempts: 1 }))).rejects.toThrow();
  await client.discardDeadLetters("catchup.skipped");
  clock.step(9 * 86_400_000);
  await eventually(async () => {
    await clock.advance(10_000);
    return (await client.history(">")).messages;
  }).toEqual([]);

  await client.catchUp("done").work(crawler(6, { fetch: fail }));
  for (const name of ["expired", "discarded", "skipped"]) {
    await expect(client.catchUp(name).work(crawler(6))).rejects.toThrow("discarded or removed");
    await client.catchUp(name).restart();
    await client.catchUp(name).work(crawler(6));
  }
});

test("pages may be empty, exact or larger than a payload, and a token may be any JSON", async () => {
  const { client } = await setUp({ maxPayloadBytes: 200 });
  const pages = [
    { items: [], next: 0 },
    { items: [2n ** 64n], next: { after: ["a"] } },
    { items: upTo(200), next: "" },
  ];
  const worker = crawler(0, { fetch: (token, { page }) => worker.tokens.push(token) && pages[page - 1] });
  await client.catchUp("c").work(worker);
  expect(worker.tokens).toEqual([undefined, 0, { after: ["a"] }]);
  expect(worker.items).toEqual([new RawJson("18446744073709551616"), ...upTo(200)]);

  const giving = (page) => crawler(0, { maxAttempts: 1, fetch: () => page });
  await expect(client.catchUp("a").work(giving({ items: ["x".repeat(200)] }))).rejects.toThrow("--max-payload-bytes");
  await expect(client.catchUp("b").work(giving([1]))).rejects.toThrow("an array of items");
  expect(() => client.catchUp("a.*")).toThrow('"a.*"');
});

test("a signal or a closed client ends the work with an error, and the next worker goes on across cut links", async () => {
  const { url, client, proxy } = await setUp();
  const worker = crawler(30, { ackTimeout: "500ms" });
  const [stopping, closing] = [new AbortController(), connect(url)];
  const andThen = (action) => ({ ...worker, process: (page) => void [worker.process(page), action()] });
  const stopped = client.catchUp("c").work({ ...andThen(() => stopping.abort("Enough.")), signal: stopping.signal });
  await expect(stopped).rejects.toBe("Enough.");
  await expect(closing.catchUp("c").work(andThen(() => closing.close()))).rejects.toThrow("has been closed");
  await client.catchUp("c").work(andThen(proxy.cut));
  expect(sorted(new Set(worker.items))).toEqual(upTo(30));
});
