type Area = "sessionStorage" | "localStorage";

/** A browser may forbid storage, and then nothing is stored. */
export function storedValue(area: Area, name: string): { get(): string | undefined; set(value?: string): void } {
  // Brokers under different prefixes share an origin.
  const key = `tailwater:${location.pathname}:${name}`;
  return {
    get() {
      try {
        return window[area].getItem(key) ?? undefined;
      } catch {
        return undefined;
      }
    },
    set(value) {
      try {
        if (value === undefined) window[area].removeItem(key);
        else window[area].setItem(key, value);
      } catch {}
    },
  };
}
