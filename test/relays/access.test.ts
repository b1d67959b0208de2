import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { commandFor, fileWith, linesOf, printed } from "../cli/support.js";
import { numbers, sqliteService } from "../support/outbox.js";
import { startGuarded, tokenFor } from "../support/tokens.js";

async function setUp(settings = {}) {
  const { url, admin } = await startGuarded(settings);
  return { url, payloads: commandFor({ url, http: admin }).payloads, service: sqliteService() };
}

test("the outbox waits out a token that allows too little, and then one that expires", async () => {
  const { url, payloads, service } = await setUp();
  await service.insertNumbers(0, 1);
  await service.insert({ topic: "other", payload: "1" });
  await service.insertNumbers(2, 3);
  const file = fileWith(`${await tokenFor("shop", { publish: ["t"] })}\n`);
  const relay = service.relay(url, "--token-file", file);
  await printed(relay, "stderr", '"other"');
  expect([await payloads(), await service.waiting()]).toEqual([["0"], 2]);

  writeFileSync(file, await tokenFor("shop", { publish: [">"] }, { exp: Math.ceil(Date.now() / 1000) + 3 }));
  await service.drained();
  await printed(relay, "stderr", "Reconnecting");
  await service.insertNumbers(3, 4);
  await new Promise((resolve) => setTimeout(resolve, 500));
  expect(await service.waiting()).toBe(1);
  writeFileSync(file, await tokenFor("shop", { publish: [">"] }));
  await service.drained();
  expect([await payloads(), await service.setAside()]).toEqual([numbers(4), []]);
});

test("with a fixed token that has expired, rows stay where they are", async () => {
  const { url, service } = await setUp();
  const token = await tokenFor("shop", { publish: ["t"] }, { exp: Math.ceil(Date.now() / 1000) + 3 });
  const relay = service.relay(url, "--token", token);
  await printed(relay, "stderr", "Reconnecting");
  await service.insertNumbers(0, 1);
  await printed(relay, "stderr", "Retrying");
  const { code, stderr } = await relay.kill("SIGTERM");
  expect([code, await service.waiting(), stderr.includes(token)]).toEqual([0, 1, false]);

  for (const [path, exitCode] of [
    [fileWith(token), 5],
    [token, 2],
  ]) {
    const { code, stderr } = await service.relay(url, "--token-file", path).exited;
    expect([code, linesOf(stderr).length, stderr.includes(token)]).toEqual([exitCode, 1, false]);
  }
});

test("a publish rate only slows the outbox down", async () => {
  const { url, payloads, service } = await setUp({ maxPublishRate: 100 });
  await service.insertNumbers(0, 250);
  const token = await tokenFor("shop", { publish: ["t"] });
  const { stdout, stderr } = await service.relay(url, "--token", token, "--batch", "60", "--until-empty").exited;
  expect([stdout, stderr, await payloads()]).toEqual(["Published 250 rows, and set 0 aside.\n", "", numbers(250)]);
});
