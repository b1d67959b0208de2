// A full test, since it sets the limit of its whole process, and those files each have their own.
import { Duplex } from "node:stream";
import { afterEach, expect, onTestFinished, test } from "vitest";
import { fitPage, setMemoryLimit } from "../../src/runtime/memory-limit.js";
import { memoryOf, withRoomToSend } from "../../src/server/memory/socket-memory.js";

const MiB = 2 ** 20;
const NONE = Number.POSITIVE_INFINITY;
/** This process takes more than the first, and much less than the second. Each budget is a sixteenth. */
const [USED_UP, ROOMY] = [16 * MiB, 16 * 1024 * MiB];

afterEach(() => setMemoryLimit(NONE, NONE));

/** A socket whose client reads only when it is told to. */
function openSocket() {
  const unread = [];
  const socket = new Duplex({ read() {}, write: (_chunk, _encoding, done) => unread.push(done) });
  const closed = new Promise((resolve) => socket.once("close", resolve));
  const close = () => socket.destroy() && closed;
  onTestFinished(close);
  const memory = memoryOf(socket);
  const send = (bytes: Buffer) => {
    socket.write(bytes);
    memory.noteWritten();
  };
  return { socket, memory, send, close, read: () => unread.shift()() };
}

test("a read does not wait for sockets that are backed up, and pages grow again as they read or close", async () => {
  setMemoryLimit(USED_UP, NONE);
  const fullPage = fitPage(NONE);
  const [first, second, fair] = [openSocket(), openSocket(), openSocket()];
  for (const stalled of [first, second]) stalled.send(Buffer.alloc(MiB));
  expect(await withRoomToSend(fair.memory, async () => fitPage(NONE))).toBe(8192);
  expect([first.socket.destroyed, second.socket.destroyed]).toEqual([false, false]);
  first.read();
  await second.close();
  expect(fitPage(NONE)).toBe(fullPage);
});

test("the requests and operations of a socket that is backed up keep no other waiting", () => {
  setMemoryLimit(USED_UP, NONE);
  const [stalled, fair] = [openSocket(), openSocket()];
  const isFairHeldBack = () => [fair.memory.waitForRoom() !== undefined, !fair.memory.mayAddLoad];
  stalled.memory.addReceived(MiB);
  stalled.memory.addLoad(512);
  fair.memory.addReceived(100_000);
  fair.memory.addLoad(1);
  expect(isFairHeldBack()).toEqual([true, true]);
  stalled.send(Buffer.alloc(100_000));
  expect(isFairHeldBack()).toEqual([false, false]);
  stalled.read();
  stalled.memory.finishRequest(MiB);
  stalled.memory.addLoad(-512);
  expect(isFairHeldBack()).toEqual([false, false]);
  fair.memory.addLoad(-1);
});

test("once memory is short, the sockets that have been backed up for longest are closed", () => {
  setMemoryLimit(USED_UP, NONE);
  const sockets = Array.from({ length: 5 }, openSocket);
  for (const { send } of sockets) send(Buffer.alloc(MiB));
  expect(sockets.map(({ socket }) => socket.destroyed)).toEqual([true, true, false, false, false]);
});

test("readers that share one large message are not closed for it", () => {
  setMemoryLimit(ROOMY, NONE);
  const message = Buffer.allocUnsafe(64 * MiB);
  const sockets = Array.from({ length: 40 }, openSocket);
  for (const { send } of sockets) send(message);
  expect(sockets.filter(({ socket }) => socket.destroyed)).toEqual([]);
});

test("leases that wait for a commit hold up no read", async () => {
  setMemoryLimit(USED_UP, NONE);
  const { memory } = openSocket();
  let commit = () => {};
  const committed = new Promise((resolve) => {
    commit = resolve;
  });
  const leases = Array.from({ length: 100 }, () => withRoomToSend(memory, () => committed, "lease"));
  expect(await withRoomToSend(memory, async () => "page")).toBe("page");
  commit();
  await Promise.all(leases);
});

test("a large message for many HTTP readers at once closes none that reads", async () => {
  setMemoryLimit(USED_UP, NONE);
  const sockets = Array.from({ length: 40 }, openSocket);
  const sendTo = ({ socket, memory, read }) =>
    withRoomToSend(memory, async () => {
      await Promise.resolve();
      socket.write(Buffer.alloc(MiB));
      memory.noteResponseWritten();
      process.nextTick(read);
    });
  await Promise.all(sockets.map(sendTo));
  expect(sockets.filter(({ socket }) => socket.destroyed)).toEqual([]);
});
