import { expect, test } from "vitest";
import { BrokerError } from "../../../src/client/index.js";
import { openSource } from "../../../src/relays/outbox/open-source.js";
import { OutboxRelay } from "../../../src/relays/outbox/relay.js";
import { setUp } from "../../cli/support.js";
import { connect } from "../../client/support.js";
import { numbers, sqliteService } from "../../support/features/outbox.js";

test.each([
  ["UNAVAILABLE", {}],
  ["STORAGE_FULL", {}],
  ["INTERNAL", {}],
  ["LIMIT_EXCEEDED", { limit: "--a-limit-of-a-later-version" }],
])("%s %j is retried, also for a lone row, and sets nothing aside", async (code, details) => {
  const [{ url, payloads }, service] = [await setUp(), sqliteService()];
  const client = connect(url);
  const source = await openSource(service.path, "tailwater_outbox");
  await service.insertNumbers(0, 2);
  const sizes = [];
  const tally = await new OutboxRelay({
    source,
    async publish(inputs) {
      if (sizes.push(inputs.length) <= 3) throw new BrokerError(code, "Not now.", { details });
      return client.publishBatch(inputs);
    },
    maxBatchRows: 10,
    stopsWhenEmpty: true,
    signal: new AbortController().signal,
    onSetAside() {},
    onRetry() {},
  })
    .run()
    .finally(() => source.close());
  expect([sizes.slice(0, 3), tally.setAside, await payloads()]).toEqual([[2, 1, 1], 0, numbers(2)]);
});
