import { expect, test } from "vitest";
import { commandFor, linesOf, printed } from "../cli/support.js";
import { startOwnServer } from "../support/embedded.js";
import { sqliteService } from "../support/features/outbox.js";
import { Inbox } from "../support/inbox.js";
import { spawnBroker, spawnCommand } from "../support/process.js";

test("relays that start before their broker wait for it, and can be stopped meanwhile", async () => {
  const broker = await spawnBroker();
  await broker.kill();
  const posts = new Inbox();
  const endpoint = await startOwnServer((request, response) => {
    posts.push(request.headers["webhook-id"]);
    response.end();
  });
  const service = sqliteService();
  await service.insertNumbers(0, 1);
  const flags = ["--consumer", "c", "--topics", "t", "--from-start", "--to", endpoint.url, "--secret", "a".repeat(32)];
  const startBoth = () => [
    service.relay(broker.url),
    spawnCommand(["relay", "webhook", "--url", broker.url, ...flags]),
  ];
  const [patient, stopped] = [startBoth(), startBoth()];
  for (const relay of [...patient, ...stopped]) await printed(relay, "stderr", "Waiting for it");
  for (const relay of stopped) expect((await relay.kill("SIGTERM")).code).toBe(0);
  expect((await service.relay(broker.url, "--until-empty").exited).code).toBe(3);

  const { payloads } = commandFor(await broker.respawn());
  await posts.next();
  expect(await payloads()).toEqual(["0"]);
  for (const relay of patient) {
    const { code, stderr } = await relay.kill("SIGTERM");
    expect([code, linesOf(stderr)]).toEqual([0, [expect.stringContaining("check --url"), "tailwater: Connected."]]);
  }
});
