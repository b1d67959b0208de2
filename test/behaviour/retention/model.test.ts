import { expect, test } from "vitest";
import { formatPosition } from "../../../src/model/position.js";
import { caller, openBroker } from "../../support/broker.js";
import { TestClock } from "../../support/clock.js";
import { newDatabase } from "../../support/database.js";
import { range } from "../../support/features/consumers.js";
import { NO_TIMED_CLEANUP } from "../../support/features/retention.js";
import { ReaderModel, WorkerModel } from "../../support/models/owed-model.js";
import { picker } from "../../support/models/picker.js";
import { RetentionModel } from "../../support/models/retention-model.js";

/** MODEL_SEED chooses the first seed, and MODEL_RUNS how many are tried. */
const FIRST_SEED = Number(process.env.MODEL_SEED ?? 1);
const USUAL_RUNS = process.env.TAILWATER_TEST_STORE === "postgres" ? 6 : 12;
const RUNS = range(FIRST_SEED, FIRST_SEED + Number(process.env.MODEL_RUNS ?? USUAL_RUNS) - 1).map((seed) => ({
  seed,
  ordering: ["NONE", "KEY", "ALL"][seed % 3],
  foldsMarks: seed % 4 === 0,
}));
const STEPS = 250;
const MAX_HOLD = 3000;

const TOPICS = ["a.x", "a.y", "b.x", "c"];
const SELECTIONS = [["a.x"], ["a.*"], ["*.x", "c"], [">"], ["c", "a.y"], ["a.quiet"]];
const SETTINGS = [
  { maxAge: 500 },
  { maxAge: 2000 },
  { maxAge: null },
  { keepUnacked: false },
  { keepUnacked: true },
  { deleteWhenAcked: true },
  { compact: true },
  { compact: false, deleteWhenAcked: false },
  { maxMessages: 2 },
  { maxMessages: 5 },
  { maxBytes: 30 },
  { maxMessages: null, maxBytes: null },
  { whenFull: "REJECT_NEW" },
  { whenFull: "DROP_OLDEST" },
  { deleteAfterClose: 300 },
];

test.each(RUNS)(
  "each reader gets what it is owed or a gap, and only what should go goes: seed $seed, $ordering, folding $foldsMarks",
  async ({ seed, ordering, foldsMarks }) => {
    const pick = picker(seed);
    const clock = new TestClock();
    const maxRemovalMarks = foldsMarks ? 1 : 1000;
    const options = { ...newDatabase(), ...NO_TIMED_CLEANUP, clock, maxHold: MAX_HOLD, maxRemovalMarks };
    let broker = await openBroker(options);
    const log = new RetentionModel(clock, MAX_HOLD);
    let readers = [];
    let workers = [];

    const someStart = async () => pick([0, 0, await broker.head(), pick(log.entries)?.id ?? 0]);
    const storedIds = async () => {
      const ids = log.entries.map(({ id }) => id);
      return (await broker.deps.store.reads.messagesById(ids, 1e9)).messages.map(({ id }) => id);
    };
    const read = async (reader) => {
      const limit = pick([1, 2, 10]);
      const request = { topics: reader.model.topics, lastMessageId: reader.position };
      if (reader.isConnected) reader.tail ??= (await broker.subscribe(caller(), request)).tail;
      const page = await (reader.tail?.read({ limit, maxBytes: 1e6 }) ??
        broker.history(caller(), { ...request, limit, waitMs: 0 }));
      reader.model.read(page, await broker.head());
      reader.position = formatPosition(page.position);
      return page.hasMore;
    };
    const disconnect = (reader) => {
      reader.tail?.close();
      reader.tail = undefined;
    };
    const pull = async (worker) => {
      const request = { consumer: worker.name, limit: pick([1, 2, 5]), waitMs: 0, ack: [], autoAck: false };
      const result = await broker.deliveries.pull(caller(), request);
      worker.model.pulled(result);
      worker.leases.push(...result.deliveries);
      return result.deliveries.length > 0 || result.gap !== null;
    };
    const settle = async (worker, state) => {
      const [{ receipt, message }] = worker.leases.splice(pick([...worker.leases.keys()]), 1);
      const nack = { kind: "nack", delayMs: pick([0, 400]), reason: null, retry: state === "retry" };
      const [{ ok }] = await broker.settlements.settle(caller(), [receipt], state === "acked" ? { kind: "ack" } : nack);
      expect(ok).toBe(true);
      worker.model.settled(
        message.id,
        state,
        state === "retry" && nack.delayMs > 0 ? clock.now() + nack.delayMs : undefined,
      );
    };
    const drain = async (worker) => {
      clock.advance(400);
      do while (worker.leases.length > 0) await settle(worker, "acked");
      while (await pull(worker));
      worker.model.drained((await broker.consumers.get(caller(), worker.name)).counts.dead);
    };
    const cleanUp = async (isThorough) => {
      // An ack is noticed within a tenth of the time that its message has been waiting.
      clock.advance(isThorough ? Math.ceil((clock.now() - (log.stored()[0]?.createdAt ?? clock.now())) / 10) + 1 : 1);
      await broker.cleanup.run();
      const models = workers.map(({ model }) => model);
      log.cleanedUp(new Set(await storedIds()), models, isThorough);
    };

    const steps = {
      async publish() {
        for (const _ of range(1, pick([1, 2, 4]))) {
          const [key, payload] = [pick(["k", "k", "l", null]), pick([null, 1, 1, 123456789])];
          const ttl = pick([null, null, null, 300]);
          const input = { topic: pick(TOPICS), key, payload, ttl, close: pick(range(1, 40)) === 1 };
          const draft = { ...input, bytes: String(payload).length + (key?.length ?? 0) };
          const { id, code } = await broker.publish(caller(), input).catch((error) => error);
          expect(code).toBe(log.refusalOf(draft));
          if (code === undefined) log.published(id, draft);
        }
      },
      async putPolicy() {
        const [pattern, settings] = [pick([">", "a.*", "*.x", "a.>", "a.x", "c"]), pick(SETTINGS)];
        await broker.topics.putPolicy(caller(), { pattern, ...settings });
        log.policies.set(pattern, { ...log.policies.get(pattern), ...settings });
      },
      async deletePolicy() {
        const pattern = pick([">", ...log.policies.keys()]);
        expect(await broker.topics.deletePolicy(caller(), pattern)).toBe(log.policies.delete(pattern));
      },
      async deleteTopic() {
        const topic = pick(TOPICS);
        // A topic that is over a new cap, or not yet compacted, may lose messages to those first.
        await cleanUp(false);
        expect(await broker.topics.delete(caller(), topic)).toBe(log.deletedTopic(topic));
      },
      async deleteMessage() {
        const id = pick(log.entries.slice(-8))?.id ?? 1;
        expect(await broker.topics.deleteMessage(caller(), String(id))).toBe(log.deletedMessage(id));
      },
      advance: () => clock.advance(pick([1, 100, 299, 500, 1500])),
      cleanUp: () => cleanUp(pick([true, false])),
      async inspect() {
        expect(await storedIds()).toEqual(log.stored().map(({ id }) => id));
        expect(await broker.topics.browser.find(caller(), { pattern: ">", first: 10 })).toMatchObject(log.summary);
        // These are running totals, so an error in any earlier step would still show.
        expect(await broker.deps.store.reads.logTotals()).toEqual({
          topicCount: log.summary.length,
          messageCount: log.stored().length,
          messageBytes: log.summary.reduce((sum, { bytes }) => sum + bytes, 0),
        });
      },
      async newReader() {
        const start = await someStart();
        const model = new ReaderModel(log, pick(SELECTIONS), start, !foldsMarks);
        readers.push({ model, position: String(start), isConnected: pick([true, false]) });
        await read(readers.at(-1));
        for (const reader of readers.slice(0, -4)) disconnect(reader);
        readers = readers.slice(-4);
      },
      read: () => read(pick(readers)),
      disconnect: () => disconnect(pick(readers)),
      async newWorker() {
        const [name, topics, start] = [pick(["one", "two"]), pick(SELECTIONS), await someStart()];
        for (const worker of workers) if (worker.name === name) await drain(worker);
        await broker.consumers.delete(caller(), name);
        const settings = { ordering, ackTimeout: 1e9, maxAttempts: null };
        await broker.consumers.put(caller(), { name, topics, lastMessageId: String(start), ...settings });
        const model = new WorkerModel(ordering, log, topics, start, !foldsMarks);
        workers = [...workers.filter((worker) => worker.name !== name), { name, model, leases: [] }];
      },
      pull: () => pull(pick(workers)),
      async settle() {
        const worker = pick(workers);
        if (worker.leases.length > 0) await settle(worker, pick(["acked", "acked", "acked", "retry", "retry", "dead"]));
      },
      drain: () => drain(pick(workers)),
      async reopen() {
        for (const reader of readers) disconnect(reader);
        await broker.close();
        broker = await openBroker(options);
      },
    };
    const weights = {
      publish: 40,
      putPolicy: 12,
      deletePolicy: 2,
      deleteTopic: 4,
      deleteMessage: 4,
      advance: 14,
      cleanUp: 16,
      inspect: 8,
      newReader: 5,
      read: 30,
      disconnect: 3,
      newWorker: 3,
      pull: 26,
      settle: 28,
      drain: 3,
      reopen: 1,
    };
    const deck = Object.entries(weights).flatMap(([name, weight]) => Array(weight).fill(name));
    await steps.newReader();
    await steps.newWorker();
    for (const _ of range(1, STEPS)) await steps[pick(deck)]();

    for (const reader of readers) while (await read(reader));
    for (const reader of readers) disconnect(reader);
    for (const worker of workers) await drain(worker);
    await cleanUp(true);
    await steps.inspect();
  },
);
