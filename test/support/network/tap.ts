import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";
import { Inbox } from "../inbox.js";

/** A TCP proxy on loopback that shows what the broker sends, and can stop taking it, whatever the client is. */
export async function startTap(targetUrl: string, { records = true } = {}) {
  const { hostname, port } = new URL(targetUrl);
  const chunks = new Inbox<Buffer>();
  const links: { client: Socket; server: Socket }[] = [];
  const listener = createServer((client) => {
    const server = connect(Number(port), hostname);
    links.push({ client, server });
    for (const [from, to] of [
      [client, server],
      [server, client],
    ]) {
      from.setNoDelay().on("error", () => to.destroy());
      from.pipe(to);
    }
    if (records) server.on("data", (chunk) => chunks.push(chunk));
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  const cut = () => {
    for (const { client, server } of links) for (const socket of [client, server]) socket.destroy();
  };
  onTestFinished(() => {
    listener.close();
    cut();
  });
  const text = () => Buffer.concat(chunks.items).toString("latin1");
  return {
    url: `http://127.0.0.1:${listener.address().port}`,
    text,
    /** Waits until the broker has sent `part`, that many times. */
    saw: (part: string, times = 1) => chunks.until(() => text().split(part).length > times),
    cut,
    stall() {
      for (const { client, server } of links) server.unpipe(client).pause();
    },
    resume() {
      for (const { client, server } of links) server.pipe(client);
    },
  };
}
