import { hasCode } from "../../model/errors.js";
import { LOG_SIZE_FLAG } from "../../rules/publish/log-size.js";
import type { BrokerDeps } from "../deps.js";

/**
 * On a nearly full disk, small publishes succeed between refusals. Recovery is logged only after this long without one.
 */
const QUIET_PERIOD_MS = 1000;

/** Logs once when a full disk or log starts to refuse publishes, and once when they are stored again. */
export class DiskWatch {
  #lastRefusalAt: number | undefined;
  #whatIsFull = "";

  constructor(private readonly deps: BrokerDeps) {}

  failed(error: unknown): void {
    if (!hasCode(error, "STORAGE_FULL")) return;
    this.deps.counters.refusedAsFull++;
    if (this.#lastRefusalAt === undefined) {
      this.#whatIsFull = error.details.limit === LOG_SIZE_FLAG ? `The log (${LOG_SIZE_FLAG})` : "The database's disk";
      this.deps.report(`${this.#whatIsFull} is full. Publishes are refused until there is room.`);
    }
    this.#lastRefusalAt = performance.now();
  }

  stored(): void {
    if (this.#lastRefusalAt === undefined || performance.now() - this.#lastRefusalAt < QUIET_PERIOD_MS) return;
    this.#lastRefusalAt = undefined;
    this.deps.report(`${this.#whatIsFull} has room again.`);
  }
}
