import { expiry } from "./expiry.js";
import { sizeScenarios } from "./sizes.js";
import { steady } from "./steady.js";

/** How costs change with size, on SQLite. It takes minutes and 2 GB of disk, so it runs only when asked for. */
export const scale = { name: "scale", scenarios: sizeScenarios, trials: [expiry, steady] };
