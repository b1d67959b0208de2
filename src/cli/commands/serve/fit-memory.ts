import { totalmem } from "node:os";
import type { Command } from "commander";
import { formatBytes } from "../../../model/bytes.js";
import { badInput } from "../../../model/errors.js";
import { flagName } from "../../../model/limits.js";
import { cacheSize, setMemoryLimit } from "../../../runtime/memory-limit.js";
import type { ServeSettings } from "./serve-flags.js";

const MiB = 2 ** 20;
/** 256 MB, a little under 256 MiB, is what some platforms give. */
const SMALLEST_LIMIT_BYTES = 244 * MiB;

/** Their defaults shrink as the caches do. */
const SIZED_SETTINGS = [
  "windowBytes",
  "maxRequestBytes",
  "maxRequestValues",
  "maxResultBytes",
  "maxPageBytes",
  "maxUnconfirmedPublishes",
] as const;

export interface Fit {
  /** The defaults that were lowered. */
  settings: Partial<Record<(typeof SIZED_SETTINGS)[number], number>>;
  limitBytes: number;
  description: string;
}

/** Sizes the process to `--memory-limit`, or else to its container's limit. Undefined if there is none. */
export function fitMemory(flags: ServeSettings, command: Command): Fit | undefined {
  const limitBytes = flags.memoryLimit ?? containerLimit();
  if (limitBytes === 0) return undefined;
  const limit = `${Math.floor(limitBytes / MiB)}MiB`;
  if (limitBytes < SMALLEST_LIMIT_BYTES) {
    throw badInput(
      `The memory limit is ${limit}, and the broker needs 256MiB. Raise it, or pass --memory-limit none to run at the risk of being killed.`,
    );
  }
  setMemoryLimit(limitBytes);
  const lowered = SIZED_SETTINGS.filter((setting) => command.getOptionValueSource(setting) === "default")
    .map((setting) => [setting, cacheSize(flags[setting])] as const)
    .filter(([setting, value]) => value < flags[setting]);
  const asFlags = lowered.map(
    ([setting, value]) => `${flagName(setting)} ${setting.endsWith("Bytes") ? formatBytes(value) : value}`,
  );
  const description = `Memory is sized for a limit of ${limit}${asFlags.length > 0 ? ": " : ""}${asFlags.join(", ")}.`;
  return { settings: Object.fromEntries(lowered), limitBytes, description };
}

/** 0 for none, which Node gives as 0, as undefined or as a huge number, by its version and the kind of cgroup. */
function containerLimit(): number {
  const bytes = process.constrainedMemory();
  return bytes < totalmem() ? bytes : 0;
}
