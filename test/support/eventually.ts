import { expect } from "vitest";

/** For a state that announces itself to nobody. */
export const eventually = (look) => expect.poll(look, { timeout: 50_000, interval: 20 });
