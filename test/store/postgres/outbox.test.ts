import { expect, test } from "vitest";
import { linesOf, printed, setUp } from "../../cli/support.js";
import { eventually } from "../../support/eventually.js";
import { numbers, postgresService } from "../../support/features/outbox.js";
import { startProxy } from "../../support/network/proxy.js";
import { ownPostgres } from "../../support/postgres/cluster.js";
import { PASSWORD } from "../../support/postgres/server.js";
import { spawnCommand } from "../../support/process.js";

test("a row that commits after higher ids is published, holds nobody up, and is not swept away with them", async () => {
  const [{ url, payloads }, service] = [await setUp(), await postgresService()];
  const [slow, undone] = [await service.session(), await service.session()];
  for (const session of [slow, undone]) await session.sql("BEGIN");
  await slow.insert({ payload: "2" });
  await undone.insert({ payload: '"rolled back"' });
  await service.insertNumbers(0, 2);
  service.relay(url);
  await service.drained();
  await undone.sql("ROLLBACK");
  await slow.sql("COMMIT");
  await service.drained();
  expect(await payloads()).toEqual(numbers(3));
});

test("with four writers and two relays, each record's changes arrive once and in order", async () => {
  const [{ url, stored }, service] = [await setUp(), await postgresService()];
  await service.sql("CREATE TABLE records AS SELECT n AS id, 0 AS version FROM generate_series(0, 2) AS n");
  for (const size of ["2", "50"]) service.relay(url, "--batch", size);
  await service.insert({ key: "ready" });
  await service.drained();
  const write = async (writer: number) => {
    const session = await service.session();
    for (let turn = 0; turn < 60; turn++) {
      const key = (writer + turn) % 3;
      await session.sql("BEGIN");
      const [{ version }] = await session.sql(`UPDATE records SET version = version + 1 WHERE id = ${key} RETURNING *`);
      await session.insert({ key, payload: version - 1 });
      await session.sql("COMMIT");
    }
  };
  await Promise.all([0, 1, 2, 3].map(write));
  await service.drained();
  const messages = await stored("key payloadText");
  for (const record of numbers(3)) {
    expect(messages.filter(({ key }) => key === record).map(({ payloadText }) => payloadText)).toEqual(numbers(80));
  }
});

test("the payload and the headers may be jsonb", async () => {
  const [{ url, stored }, service] = [await setUp(), await postgresService()];
  await service.sql(`ALTER TABLE tailwater_outbox ALTER payload TYPE jsonb USING payload::jsonb,
    ALTER headers TYPE jsonb USING headers::jsonb`);
  await service.insert({ payload: "[9007199254740993]", headers: { a: "b" } });
  await service.insert({ payload: '"a"' });
  await service.insert({ payload: '"a\\nb"', content_type: "text/plain" });
  await service.insert({ payload: '"AP8="', content_type: "image/png" });
  await service.relay(url, "--until-empty").exited;
  expect(await stored("payloadText headers")).toEqual([
    { payloadText: "[9007199254740993]", headers: { a: "b" } },
    ...['"a"', '"a\\nb"', '"AP8="'].map((payloadText) => ({ payloadText, headers: {} })),
  ]);
});

test("the payload may be bytea", async () => {
  const [{ url, payloads }, service] = [await setUp(), await postgresService()];
  await service.sql("ALTER TABLE tailwater_outbox ALTER payload TYPE bytea USING NULL");
  await service.insert({ payload: Buffer.from('["é"]') });
  await service.insert({ payload: Buffer.from("é"), content_type: "text/plain" });
  await service.insert({ payload: Buffer.from([0, 255]), content_type: "image/png" });
  await service.insert({ payload: null });
  await service.relay(url, "--until-empty").exited;
  expect(await payloads()).toEqual(['["é"]', '"é"', '"AP8="', "null"]);
});

test("a database that has gone silent does not hold up a stop", async (context) => {
  const server = await ownPostgres(context);
  const [{ url }, proxy] = [await setUp(), await startProxy(server.url)];
  const service = await postgresService({ database: { db: server.url, dbSchema: "shop" } });
  const from = Object.assign(new URL(server.url), { port: new URL(proxy.url).port }).href;
  const relay = service.relay(url, "--from", from);
  await service.insertNumbers(0, 1);
  await service.drained();
  const link = await proxy.links.next();
  link.swallow(["toClient"]);
  await link.swallowed("SELECT 0");
  const silentAt = performance.now();
  expect(await relay.kill("SIGTERM")).toMatchObject({ code: 0, stderr: "" });
  // Left alone, the call would time out after 30 seconds.
  expect(performance.now() - silentAt).toBeLessThan(25_000);

  const noPassword = Object.assign(new URL(server.url), { password: "" }).href;
  const refused = await spawnCommand(["relay", "outbox", "--url", url, "--from", noPassword]).exited;
  expect([refused.code, linesOf(refused.stderr)]).toEqual([2, [expect.stringContaining("password")]]);
});

test("a source that crashes, or is away at the start, is waited for, and its password is never shown", async (context) => {
  const server = await ownPostgres(context);
  const { url, payloads } = await setUp();
  const service = await postgresService({ database: { db: server.url, dbSchema: "shop" } });
  await service.insertNumbers(0, 400);
  const relay = service.relay(url, "--batch", "2");
  await eventually(service.waiting).toBeLessThan(400);
  await server.stop("crash");
  await printed(relay, "stderr", "ECONNREFUSED");
  const late = service.relay(url, "--table", "shop.other", "--create-table");
  await printed(late, "stderr", "ECONNREFUSED");
  const refused = await service.relay(url, "--until-empty").exited;
  expect([refused.code, linesOf(refused.stderr)]).toEqual([3, [expect.stringContaining("Check that it is running")]]);
  await server.start();
  await printed(late, "stderr", "can be read now");
  await (await service.session()).drained();
  expect(await payloads()).toEqual(numbers(400));
  for (const secret of [PASSWORD, encodeURIComponent(PASSWORD)]) {
    expect(relay.output.stderr + late.output.stderr + refused.stderr).not.toContain(secret);
  }
});
