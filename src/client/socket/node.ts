import type { Socket } from "node:net";
import { WebSocket } from "ws";
import type { PlatformSocket } from "./socket.js";

/** Uses ws even where Node has a WebSocket of its own, which can be neither unreferenced nor terminated. */
export function openSocket(url: string, protocol: string): PlatformSocket {
  const webSocket = new WebSocket(url, protocol, { perMessageDeflate: false });
  let tcp: Socket | undefined;
  webSocket.once("upgrade", (response) => {
    tcp = response.socket;
  });
  return {
    webSocket,
    terminate: () => webSocket.terminate(),
    keepProcessAlive: (isNeeded) => void (isNeeded ? tcp?.ref() : tcp?.unref()),
  };
}
