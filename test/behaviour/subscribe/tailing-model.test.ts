import fc from "fast-check";
import { expect, test } from "vitest";
import { startBroker } from "../../support/broker.js";
import { anySelection, anyTopic, isSelected } from "../../support/models/log-model.js";
import { check } from "../../support/properties.js";
import { idsOf, messages, messagesOf, pages } from "../../support/reading.js";

const input = fc.record({ topic: anyTopic, payload: fc.nat(9) });
const step = fc.oneof(
  { weight: 3, arbitrary: fc.record({ batch: fc.array(input, { minLength: 1, maxLength: 20 }), waits: fc.boolean() }) },
  {
    weight: 2,
    arbitrary: fc.record({ selection: anySelection, limit: fc.option(fc.nat(4), { freq: 3 }), from: fc.nat() }),
  },
  { weight: 1, arbitrary: fc.record({ leaver: fc.nat() }) },
);

/** Last, and wanted by every reader. */
const MARKER = { topic: "end", payload: -1 };

test.each([1, 1000, 4000, 1e6])(
  "with a window of %d bytes, readers that come and go amid publishes get exactly their messages, in order",
  async (windowBytes) => {
    const { connect } = await startBroker({ windowBytes });
    const sockets = [connect(), connect(), connect()];

    await check(
      fc.asyncProperty(fc.array(step, { minLength: 10, maxLength: 30 }), async (steps) => {
        const positions = [await sockets[0].run("{ head }")];
        const log = [];
        const publish = async (socket, batch) => {
          const ids = await socket.publishAll(batch);
          positions.push(...ids);
          log.push(...batch.map((one, index) => ({ ...one, id: ids[index] })));
        };
        const join = (socket, { selection, limit, from }) => {
          const lastMessageId = positions[from % positions.length];
          const args = { ...selection, topics: [...selection.topics, MARKER.topic], lastMessageId };
          const inbox = limit === null ? messages(socket, args) : pages(socket, { ...args, limit: limit + 1 });
          return { args, inbox, ids: () => idsOf(limit === null ? inbox.items : messagesOf(inbox.items)) };
        };

        const readers = [];
        const publishing = [];
        for (const [index, next] of steps.entries()) {
          const socket = sockets[index % sockets.length];
          if (next.batch) publishing.push(publish(socket, next.batch));
          else if (next.selection) readers.push(join(socket, next));
          else readers.splice(next.leaver % readers.length, 1)[0]?.inbox.stop();
          if (next.waits) await publishing.at(-1);
        }
        await Promise.all(publishing);
        await publish(sockets[0], [MARKER]);

        log.sort((a, b) => a.id - b.id);
        for (const { args, inbox, ids } of readers) {
          await inbox.until(() => ids().includes(log.at(-1).id));
          inbox.stop();
          const owed = log.filter((one) => Number(one.id) > Number(args.lastMessageId) && isSelected(args, one));
          expect(ids()).toEqual(idsOf(owed));
        }
      }),
      20,
    );
  },
);
