import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";

export async function freePort() {
  const listener = createServer();
  await once(listener.listen(0, "127.0.0.1"), "listening");
  const { port } = listener.address();
  await once(listener.close(), "close");
  return port;
}

/** Starts a server program, and resolves once its log has `readyText`. Gives a function that signals it and waits. */
export async function startDaemon(program: string, args: string[], options, readyText: string) {
  const child = spawn(program, args, {
    ...options,
    env: { ...process.env, LC_ALL: "C" },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(child, "exit");
  await new Promise((resolve, reject) => {
    let log = "";
    child.stderr.on("data", (text) => {
      log = (log + text).slice(-10_000);
      if (log.includes(readyText)) resolve();
    });
    exited.then(() => reject(new Error(`${program} did not start: ${log}`)), reject);
  });
  return async (signal: NodeJS.Signals) => {
    child.kill(signal);
    await exited;
  };
}
