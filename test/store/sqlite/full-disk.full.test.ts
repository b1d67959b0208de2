import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { backUp } from "../../../src/store/backup/backup.js";
import { jsonLines } from "../../cli/support.js";
import { newFile } from "../../support/database.js";
import { scrape } from "../../support/features/metrics.js";
import { canPublish, publishUntilFull, smallDisk } from "../../support/limits/small-disk.js";
import { spawnBroker } from "../../support/process.js";
import { messages } from "../../support/reading.js";

const PUT_CONSUMER = 'mutation { putConsumer(input: { name: "c", topics: ["t"] }) { name } }';

/** Leases and acks one message at a time, which writes the most, and gives their ids. */
async function workOff(client, beforeEach = () => {}) {
  const ids = [];
  for (;;) {
    beforeEach();
    const { deliveries } = await client.run(
      'mutation { pull(consumer: "c", limit: 1) { deliveries { receipt message { id } } } }',
    );
    if (deliveries.length === 0) return ids;
    const [{ receipt, message }] = deliveries;
    expect(await client.run(`mutation { ack(receipts: ["${receipt}"]) { ok } }`)).toEqual([{ ok: true }]);
    ids.push(message.id);
  }
}

const idsRead = async (client, count) =>
  (await messages(client, { lastMessageId: "0" }).take(count)).map(({ id }) => id);

test("when the broker fills its disk, reads, acks and a restart go on, and deleting makes room", async (context) => {
  const { folder } = smallDisk(context, 16);
  const first = await spawnBroker({ db: join(folder, "log.db"), diskReserveBytes: "4MiB" });
  const client = first.connect();
  await client.run(PUT_CONSUMER);
  const ids = await publishUntilFull(client);

  expect(ids.length).toBeGreaterThan(20);
  expect(await workOff(client)).toEqual(ids);
  await first.kill();
  const again = (await first.respawn()).connect();
  expect(await idsRead(again, ids.length)).toEqual(ids);
  await publishUntilFull(again);
  await again.run('mutation { deleteTopic(name: "t") }');
  await expect.poll(canPublish(again), { timeout: 10_000 }).toBe(true);
});

test("when another program keeps taking every free byte, reads and acks go on, and publishes resume once it stops", async (context) => {
  const { folder, fill, free } = smallDisk(context, 24);
  const db = join(folder, "log.db");
  const broker = await spawnBroker({ db, diskReserveBytes: "12MiB" });
  const client = broker.connect();
  await client.run(PUT_CONSUMER);
  const ids = await client.publishAll(Array(100).fill({ topic: "t", payload: "x".repeat(5000) }));
  fill();
  ids.push(...(await publishUntilFull(client)));

  expect(await workOff(client, fill)).toEqual(ids);
  expect(await idsRead(client, ids.length)).toEqual(ids);
  expect((await fetch(`${broker.url}/events?topic=t`, { method: "POST", body: "x" })).status).toBe(507);
  expect(() => backUp({ db, file: join(folder, "backup.db"), force: false })).toThrow("no room for the copy");
  expect(readdirSync(folder).filter((name) => name.startsWith("backup"))).toEqual([]);

  expect(await scrape(broker.url)).toMatchObject({ tailwater_storage_full_total: 2 });

  free();
  const hasRecovered = async () => (await canPublish(client)()) && broker.output.stderr.includes("room again");
  await expect.poll(hasRecovered, { timeout: 10_000 }).toBe(true);
  const { code, stderr } = await broker.kill("SIGTERM");
  expect([code, ...jsonLines(stderr).map(({ msg }) => msg)]).toEqual([
    0,
    "The database's disk is full. Publishes are refused until there is room.",
    "The database's disk has room again.",
  ]);
  expect(readdirSync(folder)).toEqual(["log.db"]);
});

test("a limit on the size of files gives STORAGE_FULL too, and loses nothing", async () => {
  const file = newFile();
  const limited = await spawnBroker(file, { wrapper: ["bash", "-c", 'ulimit -f 2048; exec "$@"', "bash"] });
  const ids = await publishUntilFull(limited.connect());
  expect(ids.length).toBeGreaterThan(20);
  await limited.kill();

  expect(await idsRead((await spawnBroker(file)).connect(), ids.length)).toEqual(ids);
});
