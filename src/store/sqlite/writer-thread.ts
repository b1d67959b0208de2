// The entry of the writer thread. Waiting for the disk here leaves the main thread free to serve sockets.
import { type MessagePort, parentPort, receiveMessageOnPort, workerData } from "node:worker_threads";
import { WakeSignal } from "../../runtime/wake-signal.js";
import { type PackedCalls, packOutcomes, unpackCalls } from "./packing.js";
import { Writer, type WriterOptions } from "./writer.js";

/** Calls are answered, in order, by lists of outcomes. Nothing follows "close". */
export type WriterRequest = PackedCalls | "close";

const port = parentPort as MessagePort;
const writer = new Writer(workerData as WriterOptions);
const signal = new WakeSignal();
const received: WriterRequest[] = [];
let timer: NodeJS.Timeout | undefined;

port.on("message", (request: WriterRequest) => {
  received.push(request);
  signal.notify();
});

function wakeForUpkeep(): void {
  timer = undefined;
  signal.notify();
}

for (;;) {
  await signal.wait();
  signal.reset();
  // Group commit needs no timer: whatever arrived during the last commit is waiting at the port.
  for (let more = receiveMessageOnPort(port); more !== undefined; more = receiveMessageOnPort(port)) {
    received.push(more.message);
  }
  const requests = received.splice(0);
  const calls = requests.filter((request) => request !== "close").flatMap(unpackCalls);
  if (calls.length > 0) port.postMessage(packOutcomes(calls, await writer.commit(calls)));
  if (requests.includes("close")) break;
  const idleMs = await writer.upkeep(performance.now());
  timer ??= setTimeout(wakeForUpkeep, idleMs);
}
clearTimeout(timer);
await writer.close();
port.close();
