import { expect, test } from "vitest";
import { startBroker } from "../../../support/broker.js";
import { startNginx } from "../../../support/programs/nginx.js";
import { numbered } from "../../../support/reading.js";
import { failSecondRead, untilListeners } from "../../../support/transports/events.js";
import { TRANSPORTS } from "../../../support/transports/transports.js";

test("every HTTP stream passes each message through a default nginx at once, and is freed through it", async (context) => {
  // With no heartbeat, nothing comes behind a message to push it out of a buffer.
  const { url, http } = await startBroker({ heartbeat: 3_600_000 });
  const front = await startNginx(context, url);
  const readers = TRANSPORTS.filter(({ listedAs }) => ["sse", "multipart"].includes(listedAs)).map(({ read }) =>
    read(front),
  );
  await untilListeners(http, 4);

  for (const payload of ["first", "second"]) {
    await http.publish({ topic: "t", payload });
    for (const reader of readers) expect(await reader.next()).toMatchObject({ payload });
  }
  for (const reader of readers) reader.close();
  await untilListeners(http, 0);
});

test("an NDJSON answer that is broken off does not pass for a whole one behind nginx", async (context) => {
  const { url, http, broker } = await startBroker({ report() {} });
  await http.publishAll(numbered(1001));
  const fail = failSecondRead(broker, new Error("A fault"));
  const response = await fetch(`${await startNginx(context, url)}/events`);
  expect(response.status).toBe(200);

  fail();
  await expect(response.text()).rejects.toThrow("terminated");
});
