// The broker is given a limit that nothing enforces, and its peak is read from the system afterwards.
import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { Dealer } from "zeromq";
import { showMemoryLimit } from "../support/limits/cgroup.js";
import * as floods from "../support/limits/floods.js";
import { spawnBroker, spawnCommand } from "../support/process.js";
import { findOnPath, requireTool } from "../support/tools.js";

const MiB = 2 ** 20;
const { atOnce, batchOf, frameOf, openSocket } = floods;

function under(context, bytes: number) {
  requireTool(context, "bwrap", findOnPath("bwrap"));
  return { wrapper: ["bwrap", "--dev-bind", "/", "/", "--die-with-parent", ...showMemoryLimit(bytes)] };
}

async function spawnSmallest(context, settings = {}) {
  context.skip(process.platform !== "linux", "It reads /proc.");
  const broker = await spawnBroker({ memoryLimit: "256MiB", ...settings });
  const status = `/proc/${broker.child.pid}/status`;
  const bytesOf = (name: string) => 1024 * new RegExp(`${name}:\\s+(\\d+)`).exec(readFileSync(status, "utf8"))[1];
  return {
    ...broker,
    // The system can take back the pages of programs' files, so a limit never kills for those.
    expectToHaveFitted: () => expect((bytesOf("VmHWM") - bytesOf("RssFile")) / MiB).toBeLessThan(256),
    async drops() {
      const metrics = await (await fetch(`${broker.url}/metrics`)).text();
      return Number(/^tailwater_memory_drops_total (\d+)/m.exec(metrics)[1]);
    },
  };
}

const sum = (counts) => counts.reduce((total, count) => total + Number(count), 0);
const sizingOf = ({ output }) => /Memory is sized[^"]*/.exec(output.stdout)?.[0];

test("--memory-limit lowers the defaults, and leaves what was set", async () => {
  const env = { ...process.env, TAILWATER_MAX_PAGE_BYTES: "4MiB" };
  const broker = await spawnBroker({ memoryLimit: "512MiB", windowBytes: "16MiB" }, { env });
  expect(sizingOf(broker)).toBe(
    "Memory is sized for a limit of 512MiB: --max-request-bytes 8MiB, --max-request-values 500000, " +
      "--max-result-bytes 16MiB, --max-unconfirmed-publishes 125000.",
  );
  const response = await fetch(`${broker.url}/events?topic=a`, { method: "POST", body: Buffer.alloc(9 * MiB) });
  expect(await response.text()).toContain("the limit is 8388608 (--max-request-bytes)");
});

test("a --memory-limit that is too small is refused, and none overrules the container's", async (context) => {
  expect(await spawnCommand(["serve", "--port", "0", "--memory-limit", "128MiB"]).exited).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("The memory limit is 128MiB, and the broker needs 256MiB."),
  });
  expect(sizingOf(await spawnBroker({ memoryLimit: "none" }, under(context, 128 * MiB)))).toBeUndefined();
});

test("a small container gets a warning, and takes the requests that it would take with no limit", async (context) => {
  const broker = await spawnBroker({}, under(context, 128 * MiB));
  await expect.poll(() => broker.output.stderr).toContain("The memory limit is 128MiB, and the broker needs 256MiB.");
  expect(sizingOf(broker)).toMatch(/^Memory is sized for a limit of 244MiB: --window-bytes \w+\.$/);
  // The largest payload, and the longest batch at nearly the largest size.
  for (const batch of [batchOf("scans", MiB + 50, MiB - 11), batchOf("scans", 16_050_000, 16_000)])
    expect(await floods.post(broker.url, Buffer.from(JSON.stringify(batch)))).toBe(true);
});

test("readers that stall make pages smaller, keep nobody waiting, and lose nothing", async (context) => {
  const broker = await spawnSmallest(context);
  const inputs = Array(100).fill({ topic: "scans", payload: "x".repeat(30_000) });
  const published = [];
  for (let round = 0; round < 3; round++) published.push(...(await broker.http.publishAll(inputs)));
  const pageLength = async () => {
    const history = await broker.http.run('{ history(topics: ["scans"], limit: 100) { messages { id } } }');
    return history.messages.length;
  };
  const fullLength = await pageLength();

  // A full page for each would be more than the budget.
  const query = 'subscription { pages(topics: ["scans"], lastMessageId: "0") { messages { id payload } } }';
  const stalled = await atOnce(24, () => openSocket(broker.url));
  const idsOfEach = stalled.map((socket) => {
    onTestFinished(() => socket.terminate());
    socket.send(frameOf(1, { query }));
    socket.pause();
    const ids = [];
    return new Promise((resolve) => {
      socket.closed.then(() => resolve(ids));
      socket.on("message", (data) => {
        for (const { id } of JSON.parse(data).payload?.data.pages.messages ?? []) ids.push(id);
        if (ids.length >= published.length) resolve(ids);
      });
    });
  });
  await expect.poll(pageLength, { timeout: 60_000 }).toBeLessThan(fullLength);
  const inbox = broker.connect().subscribe('subscription { messages(topics: ["healthy"], lastMessageId: "0") { id } }');
  const id = await broker.http.publish({ topic: "healthy" });
  expect(await inbox.next()).toEqual({ id });

  for (const socket of stalled) socket.resume();
  for (const ids of await Promise.all(idsOfEach)) expect(ids).toEqual(published);
  expect(await broker.drops()).toBe(0);
  await expect.poll(pageLength, { timeout: 60_000 }).toBe(fullLength);
  broker.expectToHaveFitted();
}, 180_000);

test("large publishes on every transport take turns", async (context) => {
  const broker = await spawnSmallest(context, { zeromq: "tcp://127.0.0.1:*" });
  const batch = batchOf("scans", 4_000_000, 500_000);
  const [body, frame] = [Buffer.from(JSON.stringify(batch)), Buffer.from(frameOf(1, batch))];
  const overZeroMQ = async () => {
    const dealer = new Dealer({ linger: 0 });
    onTestFinished(() => dealer.close());
    dealer.connect(broker.zeromq);
    await dealer.send('{"type":"connection_init"}');
    for await (const [message] of dealer) {
      const { type, payload } = JSON.parse(message);
      if (type === "connection_ack") await dealer.send(frame);
      else if (type !== "ping") return payload?.data !== undefined;
    }
  };
  const ways = [() => floods.post(broker.url, body), () => floods.sendOverSocket(broker.url, [frame]), overZeroMQ];
  const stored = sum(await atOnce(60, (index) => ways[index % 3]()));
  const dropsOfSenders = await broker.drops();
  // A sender loses its turn only if the machine keeps it from sending for seconds.
  expect(stored).toBeGreaterThan(Math.max(30, 59 - dropsOfSenders));
  broker.expectToHaveFitted();
}, 180_000);

test("a crowd is turned away once its memory is taken, and some of its uploads are refused", async (context) => {
  const broker = await spawnSmallest(context, { authTimeout: "2m", heartbeat: "2m" });
  const sockets = [];
  for (let round = 0; round < 11; round++) sockets.push(...(await atOnce(200, () => openSocket(broker.url))));
  const admitted = sockets.filter(Boolean);
  onTestFinished(() => {
    for (const socket of admitted) socket.terminate();
  });
  expect(admitted).toHaveLength(2048);
  const refusal = await fetch(`${broker.url}/events?topic=a`);
  expect([refusal.status, await refusal.text()]).toEqual([503, expect.stringContaining("--memory-limit")]);
  expect((await fetch(`${broker.url}/healthz`)).status).toBe(200);

  // Each sends most of a message, and never the rest.
  const start = Buffer.alloc(200_000, " ");
  for (const socket of admitted) socket.send(start, { binary: false, fin: false });
  await new Promise((resolve) => {
    let closed = 0;
    for (const socket of admitted) socket.closed.then(() => ++closed === 1500 && resolve());
  });
  expect(await broker.http.publish({ topic: "healthy" })).toMatch(/^\d+$/);
  broker.expectToHaveFitted();
}, 180_000);
