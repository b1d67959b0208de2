import { LEAST } from "../check/enough.js";
import type { Entry } from "../history.js";
import { until } from "../progress.js";

/** How much work each reader and worker still lacks for "enough happened". In a short run, one can be unlucky. */
export class Shares {
  readonly #lacking = new Map<string, number>();
  /** By receipt, while that worker lacks acks. */
  readonly #workers = new Map<string, string>();
  #hasHadFault = false;

  readonly watch = (entry: Entry): void => {
    if (entry.type === "reader") this.#lacking.set(entry.reader, LEAST.messages);
    if (entry.type === "worker") this.#lacking.set(entry.worker, LEAST.acks);
    this.#hasHadFault ||= entry.type === "fault";
    if (!this.#hasHadFault) return;
    if (entry.type === "received" || entry.type === "received tag") this.#count(entry.reader);
    if (entry.type === "leased" && this.#lacking.has(entry.worker)) this.#workers.set(entry.receipt, entry.worker);
    if (entry.type === "settled" && entry.verdict === "ack" && entry.ok) this.#count(this.#workers.get(entry.receipt));
  };

  done(): Promise<void> {
    return until(() => [...this.#lacking.keys()]);
  }

  #count(name = ""): void {
    const lacking = this.#lacking.get(name) ?? 0;
    if (lacking > 1) this.#lacking.set(name, lacking - 1);
    else this.#lacking.delete(name);
  }
}
