import { copyFileSync } from "node:fs";
import { expect, test } from "vitest";
import { TestClock } from "../../support/clock.js";
import { newFile } from "../../support/database.js";
import { MINUTE, startRetention } from "../../support/features/retention.js";
import { history } from "../../support/reading.js";

test("after an older copy is restored, a position from the lost part is a gap, and no position hides a later removal", async () => {
  const [file, backup, clock] = [newFile(), newFile(), new TestClock()];
  const first = await startRetention({ maxMessages: 1 }, { ...file, clock });
  await first.client.publish({ topic: "u" });
  const [kept] = await first.publish(1);
  await first.stop();
  copyFileSync(file.db, backup.db);

  clock.advance(MINUTE);
  const second = await startRetention(undefined, { ...file, clock });
  for (const payload of [2, 3, 4]) await second.publish(payload);
  const early = (await history(second.client, { limit: 1 })).lastMessageId;
  const lost = (await history(second.client)).lastMessageId;
  await second.stop();

  clock.advance(MINUTE);
  const { client, start, publish } = await startRetention(undefined, { ...backup, clock });
  await publish(5);
  expect(await history(client, { lastMessageId: lost })).toMatchObject({
    gap: { afterId: lost, throughId: start, reason: "LOG_REPLACED" },
    messages: [{ payload: 5 }],
  });
  expect((await history(client, { lastMessageId: early })).gap).toMatchObject({ throughId: kept, reason: "RETENTION" });
});
