import type { Broker } from "../../broker/broker.js";
import { Latencies } from "../../broker/stats/counters.js";
import type { Exchange } from "../transports/http/exchange.js";

const LAG_PROBE_MS = 100;

/** `/metrics`. It loads nothing and measures nothing until the first scrape. */
export class MetricsEndpoint {
  readonly #eventLoopLag = new Latencies();
  #probe: NodeJS.Timeout | undefined;

  constructor(private readonly broker: Broker) {}

  async handle({ response, caller }: Exchange): Promise<void> {
    const stats = this.broker.monitor.stats(caller);
    this.#probe ??= this.#startProbe();
    const { collect } = await import("./registry.js");
    const registry = await collect(stats, this.broker.isReady, this.#eventLoopLag);
    const text = await registry.metrics();
    response.writeHead(200, { "content-type": registry.contentType, "cache-control": "no-store" }).end(text);
  }

  stop(): void {
    clearInterval(this.#probe);
  }

  #startProbe(): NodeJS.Timeout {
    let last = performance.now();
    return setInterval(() => {
      const now = performance.now();
      this.#eventLoopLag.add(now - last - LAG_PROBE_MS);
      last = now;
    }, LAG_PROBE_MS).unref();
  }
}
