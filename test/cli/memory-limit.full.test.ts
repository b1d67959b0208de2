// The broker is shown a limit that nothing enforces, and its peak is read from the system afterwards.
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
  const broker = await spawnBroker(settings, under(context, 256 * MiB));
  const { pid } = broker.child;
  const status = `/proc/${readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").trim()}/status`;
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

test("a container's limit lowers the defaults, and leaves what was set", async (context) => {
  const env = { ...process.env, TAILWATER_MAX_PAGE_BYTES: "4MiB" };
  const broker = await spawnBroker({ windowBytes: "16MiB" }, { ...under(context, 512 * MiB), env });
  expect(sizingOf(broker)).toBe(
    "Memory is sized for a limit of 512MiB: --max-request-bytes 8MiB, --max-request-values 500000, " +
      "--max-result-bytes 16MiB, --max-unconfirmed-publishes 125000.",
  );
  const response = await fetch(`${broker.url}/events?topic=a`, { method: "POST", body: Buffer.alloc(9 * MiB) });
  expect(await response.text()).toContain("the limit is 8388608 (--max-request-bytes)");
});

test("a limit that is too small is refused, unless --memory-limit overrules it", async (context) => {
  const small = under(context, 128 * MiB);
  expect(await spawnCommand(["serve"], small).exited).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("The memory limit is 128MiB, and the broker needs 256MiB."),
  });
  expect(sizingOf(await spawnBroker({ memoryLimit: "none" }, small))).toBeUndefined();
  expect(sizingOf(await spawnBroker({ memoryLimit: "2GiB" }, small))).toBe("Memory is sized for a limit of 2048MiB.");
});

test("large publishes on every transport take turns, and readers that stall are dropped", async (context) => {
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

  const ends = await atOnce(40, (index) =>
    index % 2 === 0
      ? floods.stallOverSocket(broker.url, "scans")
      : floods.stallOverHttp(broker.url, "scans", "text/event-stream"),
  );
  await expect.poll(broker.drops, { timeout: 90_000 }).toBeGreaterThan(dropsOfSenders);
  const id = await broker.http.publish({ topic: "healthy" });
  const inbox = broker.connect().subscribe('subscription { messages(topics: ["healthy"], lastMessageId: "0") { id } }');
  expect(await inbox.next()).toEqual({ id });
  for (const end of ends) end();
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
