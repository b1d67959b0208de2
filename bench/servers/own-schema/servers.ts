import { mkdirSync } from "node:fs";
import { argumentsFor, yoga } from "../baselines.js";
import { startNodeServer } from "../node-server.js";
import type { Server } from "../server.js";
import { tailwater } from "../tailwater.js";

const APPLICATION = argumentsFor("./own-schema/main.ts");

/** It goes by Yoga's name, since it is Yoga and its pub/sub. */
export const ownSchemaInMemory: Server = { ...yoga, start: () => startNodeServer("The application", APPLICATION) };

/** The application and a broker, each in a process of its own. The CPU time reported is the application's. */
export const ownSchemaOnTailwater: Server = {
  ...tailwater,
  async start({ profileDirectory }) {
    const broker = await tailwater.start({});
    try {
      if (profileDirectory) mkdirSync(profileDirectory, { recursive: true });
      const profile = profileDirectory ? ["--cpu-prof", "--cpu-prof-dir", profileDirectory] : [];
      const address = [String(broker.urls[0]), (await broker.tokenFor?.("application")) as string];
      const application = await startNodeServer("The application", [...profile, ...APPLICATION, ...address]);
      return { ...application, stop: () => application.stop().finally(broker.stop) };
    } catch (error) {
      await broker.stop();
      throw error;
    }
  },
};
