import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { trackProcess } from "./leftovers.js";
import type { RunningServer } from "./server.js";

export const ENDPOINT = /http:\/\/127\.0\.0\.1:\d+\/graphql/;
const HEAP_PROBE = new URL("./heap-probe.js", import.meta.url).href;
const HEAP_BYTES = /^heap bytes: (\d+)$/;
const START_TIMEOUT_MS = 30_000;
const STOP_TIMEOUT_MS = 20_000;

export interface NodeServer extends RunningServer {
  pid: number;
}

/** The caller's own broker settings must not change what is measured. */
export function environmentForServer(): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([key]) => !key.startsWith("TAILWATER_"));
  return { ...Object.fromEntries(inherited), NODE_ENV: "production" };
}

/** Runs `node` with these arguments, and resolves once the program prints the URL of its endpoint. */
export async function startNodeServer(name: string, nodeArguments: string[]): Promise<NodeServer> {
  const child = spawn(process.execPath, ["--expose-gc", "--import", HEAP_PROBE, ...nodeArguments], {
    env: environmentForServer(),
    stdio: ["ignore", "pipe", "inherit"],
  });
  trackProcess(child);
  const ended = new Promise<string>((resolve) => {
    child.once("exit", (code, signal) => resolve(signal ?? `exit code ${code}`));
    child.once("error", (error) => resolve(error.message));
  });

  async function stop(): Promise<void> {
    child.kill("SIGTERM");
    const timer = setTimeout(() => child.kill("SIGKILL"), STOP_TIMEOUT_MS);
    await ended;
    clearTimeout(timer);
  }

  const lines = createInterface(child.stdout);

  function heapBytes(): Promise<number> {
    return new Promise((resolve) => {
      lines.on("line", function onLine(line) {
        const match = HEAP_BYTES.exec(line);
        if (!match) return;
        lines.off("line", onLine);
        resolve(Number(match[1]));
      });
      child.kill("SIGUSR2");
    });
  }

  let startTimer: NodeJS.Timeout | undefined;
  try {
    const url = await new Promise<URL>((resolve, reject) => {
      lines.on("line", (line) => {
        const match = ENDPOINT.exec(line);
        if (match) resolve(new URL(match[0]));
      });
      ended.then((reason) => reject(new Error(`${name} ended before it listened (${reason}).`)));
      startTimer = setTimeout(() => reject(new Error(`${name} did not print its URL in time.`)), START_TIMEOUT_MS);
    });
    return { urls: [url], pid: child.pid as number, heapBytes, stop };
  } catch (error) {
    await stop();
    throw error;
  } finally {
    clearTimeout(startTimer);
  }
}
