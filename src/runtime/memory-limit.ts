// The memory that the whole process may take. Only `tailwater serve` sets one, since an embedded broker shares its
// process with a program that it knows nothing of.

/** From this limit on, caches have their full sizes. */
const FULL_CACHES_FROM_BYTES = 2 ** 30;

/** About what a busy broker takes under the smallest limit, with few connections. */
const BASE_BYTES = 160 * 2 ** 20;

let limitBytes = Number.POSITIVE_INFINITY;

/** Call it before a broker is opened. */
export function setMemoryLimit(bytes: number): void {
  limitBytes = bytes;
}

export function hasMemoryLimit(): boolean {
  return limitBytes !== Number.POSITIVE_INFINITY;
}

/** In bytes. Infinite if there is no limit. */
export function shareOfMemoryLimit(share: number): number {
  return Math.floor(limitBytes * share);
}

/** For open connections and subscriptions. */
export function memoryForClients(): number {
  return (limitBytes - BASE_BYTES) / 3;
}

/** The size of a cache, which shrinks in step with a small limit. */
export function cacheSize(fullSize: number): number {
  return Math.floor(fullSize * Math.min(limitBytes / FULL_CACHES_FROM_BYTES, 1));
}
