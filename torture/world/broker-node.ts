import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { trackProcess } from "../../bench/servers/leftovers.js";
import type { Orders, Report } from "../broker/main.js";

const START_TIMEOUT_MS = 120_000;
const STOP_TIMEOUT_MS = 60_000;

/** One broker, through all its processes. */
export class BrokerNode {
  /** Undefined while it is down, since the port may then be someone else's. */
  port: number | undefined;
  #child: ChildProcess | undefined;
  #lastTurn: Promise<unknown> = Promise.resolve();
  #isClosed = false;

  constructor(
    readonly name: string,
    private readonly entry: string,
    private readonly orders: Orders,
    private readonly complain: (text: string) => void,
  ) {}

  /** A broker will not start while Postgres is away, so this keeps trying, as a supervisor would. */
  async start(): Promise<void> {
    const deadline = Date.now() + START_TIMEOUT_MS;
    while (!this.#isClosed) {
      const failure = await this.#tryToStart();
      if (failure === undefined) return;
      const mayBeExcused = this.orders.options.db?.startsWith("postgres:");
      if (!mayBeExcused || Date.now() > deadline) throw new Error(`${this.name} did not start: ${failure}`);
      await sleep(300);
    }
  }

  /** Waits for any earlier restart, so that each signal finds a broker that is serving. */
  restart(signal: "SIGKILL" | "SIGTERM", onSignal: () => void): Promise<void> {
    return this.#inTurn(async () => {
      onSignal();
      await this.#end(signal);
      await this.start();
    });
  }

  pause(durationMs: number, onSignal: () => void): Promise<void> {
    return this.#inTurn(async () => {
      onSignal();
      this.#child?.kill("SIGSTOP");
      await sleep(durationMs);
      this.#child?.kill("SIGCONT");
    });
  }

  setClockOffset(offsetMs: number): void {
    this.orders.clockOffsetMs = offsetMs;
    // One that is dying cannot be told, and the next gets it in its orders.
    this.#child?.send(offsetMs, () => undefined);
  }

  close(): Promise<void> {
    this.#isClosed = true;
    return this.#end("SIGKILL");
  }

  #inTurn(action: () => Promise<void>): Promise<void> {
    const turn = this.#lastTurn.then(action);
    this.#lastTurn = turn.catch(() => undefined);
    return turn;
  }

  /** Gives what the process printed, if it ended without listening. */
  #tryToStart(): Promise<string | undefined> {
    const child = fork(this.entry, [JSON.stringify(this.orders)], {
      env: {},
      execArgv: [],
      stdio: ["ignore", "ignore", "pipe", "ipc"],
    });
    trackProcess(child);
    this.#child = child;
    let printed = "";
    child.stderr?.on("data", (text) => {
      printed = (printed + text).slice(-4000);
    });
    return new Promise((resolve) => {
      child.on("message", (report: Report) => {
        if ("fault" in report) return this.complain(`${this.name} reported a fault: ${report.fault}`);
        if (this.#child === child) this.port = report.port;
        // A step that was sent while it loaded may have found nobody listening.
        this.setClockOffset(this.orders.clockOffsetMs);
        resolve(undefined);
      });
      child.once("close", () => {
        resolve(printed);
        if (this.#child !== child) return;
        if (this.port !== undefined) this.complain(`${this.name} ended by itself: ${printed}`);
        this.#child = this.port = undefined;
      });
    });
  }

  async #end(signal: NodeJS.Signals): Promise<void> {
    const child = this.#child;
    this.#child = this.port = undefined;
    if (child === undefined || !child.kill(signal)) return;
    const timer = setTimeout(() => child.kill("SIGKILL"), STOP_TIMEOUT_MS);
    const [code, endedBy] = await once(child, "exit");
    clearTimeout(timer);
    if (signal === "SIGTERM" && code !== 0) this.complain(`${this.name} did not stop cleanly (${endedBy ?? code}).`);
  }
}
