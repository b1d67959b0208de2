import type { Server as NodeServer } from "node:http";
import { listen } from "./listener.js";
import type { ServerSettings } from "./settings.js";
import { bindRouter, type Router } from "./transports/zeromq/router.js";

export interface Ports {
  readonly listener: NodeServer;
  readonly router: Router | undefined;
  /** For when no `Server` is going to have them. */
  release(): void;
}

/** Takes every port that the settings name, or none. */
export async function takePorts(settings: ServerSettings, limits: { maxRequestBytes: number }): Promise<Ports> {
  const listener = await listen(settings);
  let router: Router | undefined;
  const release = (): void => {
    listener.close();
    router?.close();
  };
  try {
    if (settings.zeromq !== undefined) router = await bindRouter(settings.zeromq, settings, limits.maxRequestBytes);
    return { listener, router, release };
  } catch (error) {
    release();
    throw error;
  }
}
