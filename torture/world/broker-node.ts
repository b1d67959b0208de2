import type { Orders } from "../broker/main.js";
import { ServerProcess } from "./server-process.js";

/** One broker, whose clock can be stepped. */
export class BrokerNode extends ServerProcess<Orders> {
  setClockOffset(offsetMs: number): void {
    // One that is dying cannot be told, and the next gets it in its orders.
    this.orders.clockOffsetMs = offsetMs;
    this.send(offsetMs);
  }

  /** A broker will not start while Postgres is away. */
  protected override get mayFailToStart(): boolean {
    return this.orders.options.db?.startsWith("postgres:") ?? false;
  }

  /** A step that was sent while it loaded may have found nobody listening. */
  protected override onListening(): void {
    this.send(this.orders.clockOffsetMs);
  }
}
