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
/** About what a broker with few connections takes, when it is idle and when it is busy. */
const IDLE_BYTES = 64 * MiB;
const BUSY_BYTES = 160 * MiB;

/** Their defaults shrink as the caches do. */
const SIZED_SETTINGS = [
  "windowBytes",
  "maxRequestBytes",
  "maxRequestValues",
  "maxResultBytes",
  "maxPageBytes",
  "maxUnconfirmedPublishes",
] as const;
type SizedSetting = (typeof SIZED_SETTINGS)[number];

export interface Fit {
  /** The defaults that were lowered. */
  settings: Partial<Record<SizedSetting, number>>;
  limitBytes: number;
  description: string;
  warning?: string;
}

/** Sizes the process to `--memory-limit`, or else to its container's limit. Undefined if there is none. */
export function fitMemory(flags: ServeSettings, command: Command): Fit | undefined {
  const limitBytes = flags.memoryLimit ?? containerLimit();
  if (limitBytes === 0) return undefined;
  const isTooSmall = limitBytes < SMALLEST_LIMIT_BYTES;
  const finding = `The memory limit is ${inMiB(limitBytes)}, and the broker needs 256MiB.`;
  if (flags.memoryLimit !== undefined) {
    if (isTooSmall) throw badInput(`${finding} Raise --memory-limit.`);
    setMemoryLimit(limitBytes, (limitBytes - BUSY_BYTES) / 3);
    return lowerDefaults(SIZED_SETTINGS, limitBytes, flags, command);
  }
  // Nobody asked for this limit, so it must refuse nothing that could have fitted.
  const sizedBytes = Math.max(limitBytes, SMALLEST_LIMIT_BYTES);
  setMemoryLimit(sizedBytes, sizedBytes - IDLE_BYTES);
  const fit = lowerDefaults(["windowBytes"], sizedBytes, flags, command);
  return isTooSmall ? { ...fit, warning: `${finding} Under load it may be killed.` } : fit;
}

function lowerDefaults(
  names: readonly SizedSetting[],
  limitBytes: number,
  flags: ServeSettings,
  command: Command,
): Fit {
  const lowered = names
    .filter((setting) => command.getOptionValueSource(setting) === "default")
    .map((setting) => [setting, cacheSize(flags[setting])] as const)
    .filter(([setting, value]) => value < flags[setting]);
  const asFlags = lowered.map(
    ([setting, value]) => `${flagName(setting)} ${setting.endsWith("Bytes") ? formatBytes(value) : value}`,
  );
  const list = asFlags.length > 0 ? `: ${asFlags.join(", ")}` : "";
  const description = `Memory is sized for a limit of ${inMiB(limitBytes)}${list}.`;
  return { settings: Object.fromEntries(lowered), limitBytes, description };
}

const inMiB = (bytes: number): string => `${Math.floor(bytes / MiB)}MiB`;

/** 0 for none, which Node gives as 0, as undefined or as a huge number, by its version and the kind of cgroup. */
function containerLimit(): number {
  const bytes = process.constrainedMemory();
  return bytes < totalmem() ? bytes : 0;
}
