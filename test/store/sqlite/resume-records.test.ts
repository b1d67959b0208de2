import { randomUUID } from "node:crypto";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { startBroker } from "../../support/broker.js";
import { TestClock } from "../../support/clock.js";
import { newFolder } from "../../support/database.js";
import { rawSocket } from "../../support/transports/raw-socket.js";

test("what a kill would find is the start at once, and a second later what was confirmed", async () => {
  const clock = new TestClock();
  const db = join(newFolder(), "test.db");
  const { url, http } = await startBroker({ db, clock });
  const file = new Database(db, { readonly: true });
  onTestFinished(() => void file.close());
  const onDisk = () => file.prepare("SELECT position FROM bookmarks").pluck().all().map(String);

  const confirmed = await http.publish({ topic: "t" });
  const reader = await rawSocket(url);
  reader.start(randomUUID(), 'subscription { messages(topics: ["t"], lastMessageId: "0") { id } }');
  await reader.nextValue();
  expect(onDisk()).toEqual(["0"]);

  reader.send({ ...(await reader.pings.next()), type: "pong" });
  await reader.roundTrip();
  await http.publish({ topic: "t", payload: "sent, and never confirmed" });
  await reader.nextValue();
  clock.advance(1000);
  await http.publish({ topic: "elsewhere" });
  expect(onDisk()).toEqual([confirmed]);
});
