import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { trackProcess } from "../../bench/servers/leftovers.js";

const START_TIMEOUT_MS = 120_000;
const STOP_TIMEOUT_MS = 60_000;

/** What the program tells the run. */
export type Report = { port: number; zeromqPort?: number } | { fault: string };

/** One server, through all its processes. Each is given `orders`, as JSON. */
export class ServerProcess<Orders> {
  /** Undefined while it is down, since the port may then be someone else's. */
  port: number | undefined;
  /** A broker's, while it has a `port`. */
  zeromqPort: number | undefined;
  #child: ChildProcess | undefined;
  #lastTurn: Promise<unknown> = Promise.resolve();
  #isClosed = false;

  constructor(
    readonly name: string,
    private readonly entry: string,
    protected readonly orders: Orders,
    private readonly complain: (text: string) => void,
  ) {}

  /** Keeps trying if it `mayFailToStart`, as a supervisor would. */
  async start(): Promise<void> {
    const deadline = Date.now() + START_TIMEOUT_MS;
    while (!this.#isClosed) {
      const failure = await this.#tryToStart();
      if (failure === undefined) return;
      if (!this.mayFailToStart || Date.now() > deadline) throw new Error(`${this.name} did not start: ${failure}`);
      await sleep(300);
    }
  }

  /** Waits for any earlier restart, so that each signal finds a process that is serving. */
  restart(signal: "SIGKILL" | "SIGTERM", onSignal: () => void, whileDown?: () => unknown): Promise<void> {
    return this.#inTurn(async () => {
      onSignal();
      await this.#end(signal);
      await whileDown?.();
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

  close(): Promise<void> {
    this.#isClosed = true;
    return this.#end("SIGKILL");
  }

  protected get mayFailToStart(): boolean {
    return false;
  }

  protected onListening(): void {}

  /** Does nothing if the process is down or dying. */
  protected send(message: number): void {
    this.#child?.send(message, () => undefined);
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
        if (this.#child === child) [this.port, this.zeromqPort] = [report.port, report.zeromqPort];
        this.onListening();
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
