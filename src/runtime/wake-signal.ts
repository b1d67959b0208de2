/** Wakes one waiter. A notification that comes while nobody waits is kept, so none is missed. */
export class WakeSignal {
  #isNotified = false;
  #wake: (() => void) | undefined;

  readonly notify = (): void => {
    this.#isNotified = true;
    this.#wake?.();
    this.#wake = undefined;
  };

  /** Call this before checking for work, so that whatever happens after the check ends the next wait. */
  reset(): void {
    this.#isNotified = false;
  }

  wait(): Promise<void> | undefined {
    if (this.#isNotified) return undefined;
    return new Promise((resolve) => {
      this.#wake = resolve;
    });
  }
}
