import type { Database } from "./database.js";
import { driverError } from "./failures.js";

export interface HealthListener {
  /** After each probe that was answered. */
  onAnswer(): void;
  onOutage(): void;
  report(notice: string): void;
}

/** Probes the database, so that an outage fails calls at once and not each after its own timeout. */
export class Health {
  isUp = true;
  #nextAnswer: Promise<void> | undefined;
  #resolveNextAnswer: (() => void) | undefined;
  #timer: NodeJS.Timeout | undefined;
  #isStopped = false;

  constructor(
    private readonly database: Database,
    private readonly intervalMs: number,
    private readonly listener: HealthListener,
  ) {
    this.#schedule();
  }

  nextAnswer(): Promise<void> {
    this.#nextAnswer ??= new Promise((resolve) => {
      this.#resolveNextAnswer = resolve;
    });
    return this.#nextAnswer;
  }

  stop(): void {
    this.#isStopped = true;
    clearTimeout(this.#timer);
  }

  #schedule(): void {
    this.#timer = setTimeout(async () => {
      const problem = await this.#probe();
      if (this.#isStopped) return;
      if (problem === undefined) this.#answered();
      else this.#failed(problem);
      this.#schedule();
    }, this.intervalMs);
  }

  async #probe(): Promise<string | undefined> {
    try {
      const isReadOnly = await this.database.read("control", (sql) =>
        sql.value("SELECT current_setting('transaction_read_only')::boolean"),
      );
      return isReadOnly ? "it is read-only" : undefined;
    } catch (error) {
      return this.database.target.explain(driverError(error));
    }
  }

  #answered(): void {
    if (!this.isUp) this.listener.report("Postgres is back.");
    this.isUp = true;
    this.#resolveNextAnswer?.();
    this.#nextAnswer = undefined;
    this.listener.onAnswer();
  }

  #failed(problem: string): void {
    if (this.isUp) this.listener.report(`Postgres is away (${problem}). Writes are refused, and subscriptions wait.`);
    this.isUp = false;
    this.listener.onOutage();
  }
}
