import type { PlatformSocket } from "./socket.js";

declare const WebSocket: new (url: string, protocol: string) => PlatformSocket["webSocket"];

export function openSocket(url: string, protocol: string): PlatformSocket {
  const webSocket = new WebSocket(url, protocol);
  return { webSocket, terminate: () => webSocket.close(), keepProcessAlive() {} };
}
