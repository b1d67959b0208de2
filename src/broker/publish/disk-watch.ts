import { hasCode } from "../../model/errors.js";
import type { BrokerDeps } from "../deps.js";

/** At the edge small publishes fit and large ones do not, and each change must not be a line in the log. */
const CALM_MS = 1000;

/** Reports once when publishes begin to be refused for want of room, and once when they are stored again. */
export class DiskWatch {
  #lastRefusalAt: number | undefined;

  constructor(private readonly deps: BrokerDeps) {}

  failed(error: unknown): void {
    if (!hasCode(error, "STORAGE_FULL")) return;
    this.deps.counters.refusedAsFull++;
    if (this.#lastRefusalAt === undefined) {
      this.deps.report("The database's disk is full. Publishes are refused until there is room.");
    }
    this.#lastRefusalAt = performance.now();
  }

  stored(): void {
    if (this.#lastRefusalAt === undefined || performance.now() - this.#lastRefusalAt < CALM_MS) return;
    this.#lastRefusalAt = undefined;
    this.deps.report("The database's disk has room again.");
  }
}
