// V8 lets garbage grow to four times what is in use, and large messages get there quickly. Collecting sooner slows
// small publishes, so it begins with the first large request.
import { getHeapStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { shareOfMemoryLimit } from "./memory-limit.js";

const GROWTH_PERCENT = 25;

/** Under a memory limit, the heap and the buffers may grow by this share of it between collections. */
const GARBAGE_SHARE = 1 / 10;
const CHECK_EVERY_BYTES = 1024 * 1024;

let isWanted = false;
let uncheckedBytes = 0;
let leastUsedBytes = Number.POSITIVE_INFINITY;
let collectGarbage: (() => void) | undefined;

/** For a process that runs only a broker, since the setting holds for all of it. */
export function limitHeapGrowthWhenNeeded(): void {
  isWanted = true;
}

export function noteLargeRequest(): void {
  if (!isWanted) return;
  isWanted = false;
  setFlagsFromString(`--heap-growing-percent=${GROWTH_PERCENT}`);
}

/** Call it under a memory limit with what sockets move. V8 lets 64 MiB of dead buffers gather, whatever the limit. */
export function noteTraffic(bytes: number): void {
  uncheckedBytes += bytes;
  if (uncheckedBytes < CHECK_EVERY_BYTES) return;
  uncheckedBytes = 0;
  leastUsedBytes = Math.min(leastUsedBytes, usedBytes());
  if (usedBytes() - leastUsedBytes < shareOfMemoryLimit(GARBAGE_SHARE)) return;
  if (collectGarbage === undefined) {
    setFlagsFromString("--expose-gc");
    collectGarbage = runInNewContext("gc") as () => void;
  }
  collectGarbage();
  leastUsedBytes = usedBytes();
}

function usedBytes(): number {
  const { used_heap_size, external_memory } = getHeapStatistics();
  return used_heap_size + external_memory;
}
