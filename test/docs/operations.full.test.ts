import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import WebSocket from "ws";
import { printed } from "../cli/support.js";
import { startBroker } from "../support/broker.js";
import { webSocketClient } from "../support/clients.js";
import { newFolder, runSql } from "../support/database.js";
import { ownPostgres } from "../support/postgres/cluster.js";
import { findPostgres } from "../support/postgres/server.js";
import { spawnProgram } from "../support/process.js";
import { newCertificate } from "../support/programs/certificates.js";
import { runNginx } from "../support/programs/nginx.js";
import { history, messages } from "../support/reading.js";
import { bearer, startGuarded } from "../support/tokens.js";
import { findOnPath, requireTool } from "../support/tools.js";
import { blocksIn } from "./runner.js";

const blocks = ["deploying", "backup", "upgrading"].flatMap((name) =>
  blocksIn(readFileSync(`docs/guides/operations/${name}.md`, "utf8")),
);
const blockWith = (text: string) => blocks.find(({ code }) => code.includes(text)).code;

test("the nginx example carries WSS and SSE from the broker's own origin, and logs no token", async (context) => {
  const { url, admin } = await startGuarded();
  const { tlsCert, tlsKey } = newCertificate(context);
  const accessLog = join(newFolder(), "access.log");
  const address = await runNginx(context, (free) =>
    blockWith("proxy_pass")
      .replace("443", free)
      .replace(/\S+fullchain.pem/, tlsCert)
      .replace(/\S+privkey.pem/, tlsKey)
      .replace(/\S+tailwater.log/, accessLog)
      .replace("http://127.0.0.1:4000", url),
  );
  const ca = readFileSync(tlsCert);
  class Trusting extends WebSocket {
    constructor(target, protocol) {
      super(target, protocol, { ca });
    }
  }
  const socket = webSocketClient(`https://${address}`, {
    webSocketImpl: Trusting,
    connectionParams: bearer(admin.token),
  });
  const headers = ["Accept: text/event-stream", "Host: events.example.com", "Origin: https://events.example.com"];
  const events = spawnProgram([
    ...["curl", "-sN", "--noproxy", "*", "--cacert", tlsCert, ...headers.flatMap((header) => ["-H", header])],
    `https://${address}/events?access_token=${admin.token}`,
  ]);
  await printed(events, "stdout", "id:");

  await socket.publish({ topic: "t", payload: "through" });
  expect(await messages(socket, { lastMessageId: "0" }).next()).toMatchObject({ payload: "through" });
  await printed(events, "stdout", '"through"');
  await events.kill();
  await expect.poll(() => readFileSync(accessLog, "utf8"), { timeout: 10_000 }).toContain("GET /events 200");
  expect(readFileSync(accessLog, "utf8")).not.toContain(admin.token);
});

test("systemd finds no fault in the unit", (context) => {
  requireTool(context, "systemd-analyze", findOnPath("systemd-analyze"));
  const unit = join(newFolder(), "tailwater.service");
  writeFileSync(unit, blockWith("[Service]"));
  const { status, stderr } = spawnSync("systemd-analyze", ["verify", unit], { encoding: "utf8" });
  expect(status, stderr).toBe(0);
  expect(stderr).not.toContain("tailwater");
});

test("pg_dump and pg_restore bring an older log back, and a reader ahead of it is told", async (context) => {
  const { url: db } = await ownPostgres(context);
  const env = { ...process.env, TAILWATER_DB: db, PATH: findPostgres() + delimiter + process.env.PATH };
  const cwd = newFolder();
  const [dump, restore] = blockWith("pg_dump").split("\n");
  const first = await startBroker({ db });
  await first.http.publish({ topic: "t", payload: "kept" });
  execFileSync("bash", ["-c", dump], { env, cwd });
  const lost = await first.http.publish({ topic: "t", payload: "lost" });
  await first.stop();
  execFileSync("bash", ["-c", restore], { env, cwd });

  const { http } = await startBroker({ db });
  expect(await history(http)).toMatchObject({ messages: [{ payload: "kept" }] });
  expect(await history(http, { lastMessageId: lost })).toMatchObject({ gap: { reason: "LOG_REPLACED" } });
});

test("a dump of the first release can be restored after an upgrade, and upgraded again", async (context) => {
  const { url: db } = await ownPostgres(context);
  const env = { ...process.env, TAILWATER_DB: db, PATH: findPostgres() + delimiter + process.env.PATH };
  const cwd = newFolder();
  await runSql({ db }, `CREATE SCHEMA tailwater; ${readFileSync("test/store/postgres/fixtures/format-4.sql", "utf8")}`);
  execFileSync("bash", ["-c", blockWith("pg_dump").split("\n")[0]], { env, cwd });
  const upgraded = await startBroker({ db });
  const { messages: kept } = await history(upgraded.http);
  await upgraded.http.publish({ topic: "t", payload: "lost" });
  await upgraded.stop();

  execFileSync("bash", ["-ec", blockWith("ALTER SCHEMA")], { env, cwd });

  expect(await runSql({ db }, "SELECT version FROM tailwater_format")).toEqual([{ version: 4 }]);
  expect((await history((await startBroker({ db })).http)).messages).toEqual(kept);
});
