/** Lets one listener wait for a ring. A ring that comes while nobody waits is kept, so none is missed. */
export class Doorbell {
  #hasRung = false;
  #wake: (() => void) | undefined;

  readonly ring = (): void => {
    this.#hasRung = true;
    this.#wake?.();
    this.#wake = undefined;
  };

  /** Call this before looking, so that whatever happens after the look rings anew. */
  reset(): void {
    this.#hasRung = false;
  }

  wait(): Promise<void> | undefined {
    if (this.#hasRung) return undefined;
    return new Promise((resolve) => {
      this.#wake = resolve;
    });
  }
}
