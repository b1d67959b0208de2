import { once } from "node:events";
import { connect } from "node:net";
import { onTestFinished } from "vitest";

/** A bare TCP connection. `ended` gives all that the broker said, once the broker has hung up. */
export async function openTcp(url: string) {
  const socket = connect(Number(new URL(url).port), "127.0.0.1");
  onTestFinished(() => void socket.destroy());
  let text = "";
  socket
    .on("error", () => {})
    .on("data", (chunk) => {
      text += chunk;
    });
  await once(socket, "connect");
  return { socket, ended: new Promise<string>((resolve) => socket.on("close", () => resolve(text))) };
}
