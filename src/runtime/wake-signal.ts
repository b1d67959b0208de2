/** Lets one listener wait for a ring. A ring that comes while nobody waits is kept, so none is missed. */
export class WakeSignal {
  #isNotified = false;
  #wake: (() => void) | undefined;

  readonly notify = (): void => {
    this.#isNotified = true;
    this.#wake?.();
    this.#wake = undefined;
  };

  /** Call this before looking, so that whatever happens after the look rings anew. */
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
