// The memory that the whole process may take. Only `tailwater serve` sets one, since an embedded broker shares its
// process with a program that it knows nothing of.

/** From this limit on, caches have their full sizes. */
const FULL_CACHES_FROM_BYTES = 2 ** 30;

/** For results that wait to be sent. */
export const UNSENT_SHARE = 1 / 16;
/** One page may take this much of what is left of that. */
const PAGE_SHARE = 1 / 16;
const SMALLEST_PAGE_BYTES = 8 * 1024;

let limitBytes = Number.POSITIVE_INFINITY;
let clientsBytes = Number.POSITIVE_INFINITY;
let pageBytes = Number.POSITIVE_INFINITY;

/** Call it before a broker is opened. `forClients` is the part that connections and subscriptions may take. */
export function setMemoryLimit(bytes: number, forClients: number): void {
  limitBytes = bytes;
  clientsBytes = forClients;
  setUnsentBytes(0);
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
  return clientsBytes;
}

/** The size of a cache, which shrinks in step with a small limit. */
export function cacheSize(fullSize: number): number {
  return Math.floor(fullSize * Math.min(limitBytes / FULL_CACHES_FROM_BYTES, 1));
}

/** Call this with what all sockets together have yet to send. */
export function setUnsentBytes(bytes: number): void {
  pageBytes = Math.max(Math.floor((shareOfMemoryLimit(UNSENT_SHARE) - bytes) * PAGE_SHARE), SMALLEST_PAGE_BYTES);
}

/** The bytes that a page may have just now. Pages shrink as unsent results gather, so that no reader has to wait. */
export function fitPage(maxBytes: number): number {
  return Math.min(maxBytes, pageBytes);
}
