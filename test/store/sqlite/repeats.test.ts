import { randomUUID } from "node:crypto";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { backUp } from "../../../src/store/backup/backup.js";
import { restore } from "../../../src/store/backup/restore.js";
import { startBroker } from "../../support/broker.js";
import { newFile } from "../../support/database.js";
import { openPublisher, publishAlone, storedIds } from "../../support/features/repeats.js";

test("after a restore, a repeat is stored again just if its message is not in the backup", async () => {
  const [{ db }, { db: file }] = [newFile(), newFile()];
  const old = await startBroker({ db });
  const publisher = await openPublisher(old.url);
  const [[kept, keptMessage]] = await publisher.publishEach(1);
  backUp({ db, file, force: false });
  const [[lost]] = await publisher.publishEach(1);
  await old.stop();
  restore({ file, db, force: true, now: 0 });

  const { url, http } = await startBroker({ db });
  expect(await publishAlone(url, kept)).toBe(keptMessage);
  expect([keptMessage, await publishAlone(url, lost)]).toEqual(await storedIds(http));
});

test("a full disk refuses a new publish, and not a repeat", async () => {
  const file = newFile();
  const roomy = await startBroker(file);
  const [[id, messageId]] = await (await openPublisher(roomy.url)).publishEach(1);
  await roomy.stop();

  const { url } = await startBroker({ ...file, diskReserveBytes: 2 ** 52, report() {} });
  expect(await publishAlone(url, id)).toBe(messageId);
  expect(await publishAlone(url, randomUUID())).toBe("STORAGE_FULL");
});

test("a commit that is rolled back leaves no answer, and counts for nothing", async () => {
  const file = newFile();
  const { url, http, broker } = await startBroker({ ...file, maxUnconfirmedPublishes: 2, report() {} });
  const [kept, failed] = [randomUUID(), randomUUID()];
  const keptMessage = await publishAlone(url, kept);
  const edit = (sql: string) => new Database(file.db).exec(sql).close();
  edit("CREATE TRIGGER refuse BEFORE INSERT ON messages BEGIN SELECT raise(ABORT, 'no'); END");
  expect(await publishAlone(url, failed)).toBe("INTERNAL");
  edit("DROP TRIGGER refuse");

  expect([keptMessage, await publishAlone(url, failed)]).toEqual(await storedIds(http));
  await broker.cleanup.run();
  expect(await publishAlone(url, kept)).toBe(keptMessage);
});
