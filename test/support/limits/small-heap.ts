import { expect } from "vitest";
import { spawnBroker } from "../process.js";
import { pages } from "../reading.js";
import { clientsWith, SECRET, tokenFor } from "../tokens.js";

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
export const aliased = (count: number, field: string) => times(count, (index) => `a${index}: ${field}`).join(" ");
/** Two bytes to a character, so that a limit which counted characters would let it pass. */
export const textOf = (bytes: number) => "é".repeat(Math.floor(bytes / 2)) + "x".repeat(bytes % 2);

/** A real broker under a 256 MB heap, with a healthy client whose subscription stays open throughout. */
export async function spawnSmallBroker(settings = {}) {
  const broker = await spawnBroker({ jwtSecret: SECRET, ...settings }, { nodeArgs: ["--max-old-space-size=256"] });
  const as = async (user: string) => clientsWith(broker.url, await tokenFor(user, { admin: true }));
  const healthy = (await as("healthy")).connect();
  const inbox = pages(healthy, { topics: ["healthy"] });
  await inbox.next();
  const expectHealthy = async () => {
    const id = await healthy.publish({ topic: "healthy" });
    expect(await inbox.next()).toMatchObject({ messages: [{ id }] });
  };
  return { ...broker, as, expectHealthy };
}
