import { EventEmitter } from "node:events";
import { MessageChannel, Worker as Thread } from "node:worker_threads";

/** Runs one writer after another, each with a port and data of its own. The query gives each a fresh module. */
const HOST = `
  const threads = require("node:worker_threads");
  threads.parentPort.on("message", ({ code, use, ...own }) => {
    Object.assign(threads, own);
    require("node:module").syncBuiltinESMExports();
    eval(code.replace('.js"', '.js?' + use + '"'));
  });`;
/** A thread never frees a module that it has loaded. */
const MAX_USES = 100;

const idle = [];

/**
 * What SqliteStore gets for `Worker` in the fast suite. Starting a thread takes longer than most tests do, so here a
 * closed writer leaves its thread to the next. The other suites start a new thread each time, as the product does.
 */
export class Worker extends EventEmitter {
  #port;

  constructor(code: string, { workerData }) {
    super();
    const { thread, use } = idle.pop() ?? { thread: new Thread(HOST, { eval: true }), use: 1 };
    const { port1, port2 } = new MessageChannel();
    thread.postMessage({ code, use, workerData, parentPort: port2 }, [port2]);
    thread.unref();
    this.#port = port1;
    port1.on("message", (message) => this.emit("message", message));
    port1.once("close", () => {
      if (use < MAX_USES) idle.push({ thread, use: use + 1 });
      else thread.terminate();
      this.emit("exit", 0);
    });
  }

  postMessage(message: unknown) {
    this.#port.postMessage(message);
  }
}
