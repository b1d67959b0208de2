import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Server, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

/** How long a blackholed connection stays dead after new ones work. The reset stands for TCP's keep-alive. */
const RESET_AFTER_MS = 2500;

/** A proxy on loopback that can misbehave as a network does. */
export class Link {
  readonly #listener: Server;
  readonly #connections = new Set<Connection>();
  #delayMs = 0;
  #isBlackhole = false;

  /** `target` gives the port for each new connection, or undefined if nothing is there. */
  private constructor(target: () => number | undefined) {
    this.#listener = createServer({ allowHalfOpen: true }, (near) => {
      const port = target();
      if (port === undefined) return void near.destroy();
      const far = connect({ host: "127.0.0.1", port, allowHalfOpen: true });
      const connection: Connection = new Connection(
        [near, far],
        () => this.#delayMs,
        () => this.#connections.delete(connection),
      );
      connection.isSilent = this.#isBlackhole;
      this.#connections.add(connection);
    });
  }

  static async open(target: () => number | undefined): Promise<Link> {
    const link = new Link(target);
    await once(link.#listener.listen(0, "127.0.0.1"), "listening");
    return link;
  }

  get port(): number {
    return (this.#listener.address() as AddressInfo).port;
  }

  cut(): void {
    for (const connection of this.#connections) connection.cut();
  }

  /** What was sent still arrives, in order, even if its sender has given up or died since. */
  async delay(delayMs: number, durationMs: number): Promise<void> {
    this.#delayMs = delayMs;
    await sleep(durationMs);
    this.#delayMs = 0;
  }

  /** Nothing passes, not even the news that one end has closed. The connections that it catches never work again. */
  async blackhole(until: Promise<unknown>): Promise<void> {
    this.#isBlackhole = true;
    for (const connection of this.#connections) connection.isSilent = true;
    await until;
    this.#isBlackhole = false;
    for (const connection of this.#connections) setTimeout(() => connection.cut(), RESET_AFTER_MS).unref();
  }

  close(): void {
    this.#listener.close();
    this.cut();
  }
}

class Connection {
  isSilent = false;

  constructor(
    private readonly ends: [Socket, Socket],
    private readonly delayMs: () => number,
    private readonly onCut: () => void,
  ) {
    this.#carry(ends[0], ends[1]);
    this.#carry(ends[1], ends[0]);
  }

  cut(): void {
    for (const end of this.ends) end.destroy();
    this.onCut();
  }

  #carry(from: Socket, to: Socket): void {
    let last: Promise<unknown> = Promise.resolve();
    const pass = (action: () => void): void => {
      const delayMs = this.delayMs();
      last = Promise.all([last, delayMs > 0 && sleep(delayMs)]).then(() => this.isSilent || action());
    };
    from.setNoDelay();
    from.on("data", (chunk) => pass(() => to.write(chunk)));
    from.on("end", () => pass(() => to.end()));
    from.on("error", () => undefined);
    from.on("close", () => pass(() => (to.destroyed ? this.cut() : to.end(() => this.cut()))));
  }
}
