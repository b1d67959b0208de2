import { renameSync } from "node:fs";
import { expect, test } from "vitest";
import { fileWith, linesOf, printed, setUp } from "../../cli/support.js";
import { eventually } from "../../support/eventually.js";
import { numbers, sqliteService } from "../../support/features/outbox.js";
import { spawnCommand } from "../../support/process.js";

test("blobs and numbers are read for what they are, and text that is not UTF-8 is set aside", async () => {
  const [{ url, payloads }, service] = [await setUp(), sqliteService()];
  await service.insert({ id: 2n ** 62n + 1n, payload: Buffer.from('"é"') });
  await service.insert({ payload: Buffer.from([0, 255]), content_type: "image/png" });
  await service.sql("INSERT INTO tailwater_outbox (topic, payload) VALUES ('t', CAST(x'22e922' AS TEXT)), ('t', 12)");
  await service.sql("INSERT INTO tailwater_outbox (topic, payload) VALUES ('t', zeroblob(64 * 1024 * 1024 + 1))");
  await service.relay(url, "--until-empty").exited;
  expect(await payloads()).toEqual(['"é"', '"AP8="', "12"]);
  expect(await service.sql("SELECT failure FROM tailwater_outbox")).toEqual([
    { failure: expect.stringContaining("not valid UTF-8") },
    { failure: expect.stringContaining("the limit is 67108864") },
  ]);
});

test("a blob is decoded by its content type, and a text value is taken as it is", async () => {
  const [{ url, payloads }, service] = [await setUp(), sqliteService()];
  await service.insert({ payload: Buffer.from([0x80]), content_type: "text/plain; charset=windows-1252" });
  await service.insert({ payload: Buffer.from('"é"', "utf16le") });
  await service.insert({ payload: "\uFEFFé", content_type: "text/plain; charset=windows-1252" });
  await service.relay(url, "--until-empty").exited;
  expect(await payloads()).toEqual(['"€"', '"é"', '"\uFEFFé"']);
});

test.each(["WAL", "DELETE"])("in journal mode %s the service writes while the broker is awaited", async (journal) => {
  const [{ url, stop }, service] = [await setUp(), sqliteService({ journal })];
  const relay = service.relay(url);
  await service.insertNumbers(0, 1);
  await service.drained();
  await stop();
  await service.insertNumbers(1, 2);
  await printed(relay, "stderr", "Reconnecting");
  await service.insertNumbers(2, 3);
  expect(service.db.pragma("wal_checkpoint(TRUNCATE)")[0].busy).toBe(0);
  expect(service.db.pragma("journal_mode", { simple: true })).toBe(journal.toLowerCase());
  const { code, stdout } = await relay.kill("SIGINT");
  expect([code, stdout, await service.waiting()]).toEqual([0, "Published 1 row, and set 0 aside.\n", 2]);
});

test("a file that is locked at the start is waited for, and one that is replaced is followed", async () => {
  const { url, payloads } = await setUp();
  const [service, restored] = [1, 2].map(() => sqliteService({ journal: "DELETE" }));
  await service.sql("BEGIN EXCLUSIVE");
  await service.insertNumbers(0, 2);
  await printed(service.relay(url), "stderr", "database is locked");
  await service.sql("COMMIT");
  await service.drained();
  await restored.insertNumbers(2, 4);
  renameSync(restored.path, service.path);
  await eventually(payloads).toEqual(numbers(4));
});

test("a deletion that does nothing is reported, and its row is not published again", async () => {
  const [{ url, payloads, run }, service] = [await setUp(), sqliteService()];
  await run(["policy", "set", "t", "--dedupe-window", "1ms"]);
  service.db.exec("CREATE TRIGGER keep BEFORE DELETE ON tailwater_outbox BEGIN SELECT RAISE(IGNORE); END");
  await service.insertNumbers(0, 1);
  await printed(service.relay(url), "stderr", "is still there");
  await service.sql("DROP TRIGGER keep");
  await service.drained();
  expect(await payloads()).toEqual(["0"]);
});

test("a row that cannot be marked is reported, and holds up the next until it can be", async () => {
  const [{ url, payloads }, service] = [await setUp(), sqliteService()];
  service.db.exec("CREATE TRIGGER keep BEFORE UPDATE ON tailwater_outbox BEGIN SELECT RAISE(IGNORE); END");
  await service.insert({ headers: "[]" });
  await service.insertNumbers(0, 1);
  const relay = service.relay(url, "--until-empty");
  await printed(relay, "stderr", "cannot be set aside");
  await service.sql("DROP TRIGGER keep");
  expect([(await relay.exited).stdout, await payloads()]).toEqual(["Published 1 row, and set 1 aside.\n", ["0"]]);
});

test.each([
  [() => ["--from", "missing.db"], 4, /no such file/],
  [() => ["--from", fileWith("Not a database, but long enough to be taken for one.")], 2, /not a database/],
  [() => ["--from", "mysql://me:s3cret@127.0.0.1/shop"], 2, /postgres:/],
  [() => ["--from", "postgres://me:s3cret/x@127.0.0.1/shop"], 2, /percent-encode/],
  [() => ["--from", "a.db", "--table", 'a"; --'], 2, /not a table's name/],
  [() => ["--from", sqliteService().path, "--table", "sqlite_master"], 2, /no such column/],
])("a wrong source ends it with one line: %#", async (flags, exitCode, cause) => {
  const { url } = await setUp();
  const { code, stderr } = await spawnCommand(["relay", "outbox", "--url", url, ...flags()]).exited;
  expect([code, linesOf(stderr), stderr.includes("s3cret")]).toEqual([exitCode, [expect.stringMatching(cause)], false]);
});
