import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { startNodeServer } from "../../bench/servers/node-server.js";
import { makeCluster } from "../../bench/servers/postgres-process.js";
import { createClient } from "../../src/client/index.js";
import { deferred } from "../../src/client/waiting.js";
import { canCutPower, Disk } from "../../torture/world/disk.js";
import { Postgres } from "../../torture/world/postgres.js";

import { findPostgres } from "../support/postgres/server.js";
import { requireTool } from "../support/tools.js";
import { commandThatDoesNotSync } from "./support.js";

vi.setConfig({ testTimeout: 200_000 });
const COMMAND = "dist/cli/main.js";

async function serve(command, db) {
  const broker = await startNodeServer("Tailwater", [command, "serve", "--port", "0", "--db", db]);
  const client = createClient({ url: broker.urls[0].origin });
  const kill = async () => {
    process.kill(broker.pid, "SIGKILL");
    await Promise.all([broker.stop(), client.close()]);
  };
  return { client, kill };
}

/** Publishes until 200 are confirmed and `crash` has struck, and gives how many of those a new broker lacks. */
async function lostIn({ command = COMMAND, db, settle, crash }) {
  const first = await serve(command, db());
  await settle();
  const confirmed = [];
  const { promise: isBusy, resolve } = deferred();
  const publishers = Array.from({ length: 8 }, async () => {
    for (;;) if (confirmed.push((await first.client.publish({ topic: "t" })).id) >= 200) resolve();
  });
  const ended = Promise.allSettled(publishers);
  await isBusy;
  await first.kill();
  await Promise.all([crash(), ended]);

  const second = await serve(COMMAND, db());
  const stored = new Set();
  for await (const page of second.client.pages("t", { lastMessageId: "0" })) {
    for (const { id } of page.messages) stored.add(id);
    if (!page.hasMore) break;
  }
  await second.kill();
  return confirmed.filter((id) => !stored.has(id)).length;
}

test.for([
  ["loses nothing", false, () => COMMAND],
  ["loses messages if syncing is off", true, commandThatDoesNotSync],
])("a power cut under SQLite %s", async ([, loses, command], context) => {
  requireTool(context, "root and loop devices", canCutPower);
  const disk = await Disk.make();
  onTestFinished(() => disk.remove());
  const db = () => join(disk.path, "log.db");
  const lost = await lostIn({ command: command(), db, settle: () => syncAll(disk), crash: () => disk.cutPower() });
  expect(lost > 0).toBe(loses);
});

test.for([
  // The broker overrides that setting.
  ["loses nothing", false, "synchronous_commit=off"],
  ["loses messages if syncing is off", true, "fsync=off"],
])("a power cut under Postgres %s", async ([, loses, setting], context) => {
  requireTool(context, "root and loop devices", canCutPower);
  requireTool(context, "Postgres's server programs", findPostgres());
  const disk = await Disk.make();
  const postgres = new Postgres(await makeCluster([setting], { directory: disk }));
  onTestFinished(() => postgres.close());
  await postgres.start();
  const crash = async () => {
    await postgres.stop("SIGKILL");
    await disk.cutPower();
    await postgres.start();
  };
  expect((await lostIn({ db: () => postgres.url, settle: () => syncAll(disk), crash })) > 0).toBe(loses);
});

/** So that even with syncing off the empty log is on the disk, and opens. */
function syncAll(disk) {
  execFileSync("sync", ["--file-system", disk.path]);
}
