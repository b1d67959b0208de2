import { once } from "node:events";
import { connect } from "node:net";
import { expect, test, vi } from "vitest";
import WebSocket, { WebSocketServer } from "ws";
import { refusalOf } from "../../src/server/access/origins.js";
import { DEFAULT_SERVER_SETTINGS } from "../../src/server/settings.js";
import { httpClient, webSocketClient } from "../support/clients.js";
import { openEmbedded, startOwnServer } from "../support/embedded.js";

const ownAnswer = (request, response) => response.end(`mine: ${request.url}`);
const textAt = async (url: string, init?) => (await fetch(url, init)).text();

test.each(["", "/broker", "/a/b/"])("under the path %j, clients and the program share one log", async (path) => {
  const [broker, { server, url }] = await Promise.all([openEmbedded(), startOwnServer(ownAnswer)]);
  broker.mount(server, { path });
  const base = url + path.replace(/\/$/, "");

  const inside = await broker.publish({ topic: "a" });
  const outside = await httpClient(base).publish({ topic: "a" });
  const inbox = webSocketClient(base).subscribe('subscription { messages(topics: ["a"], lastMessageId: "0") { id } }');
  expect(await inbox.take(2)).toEqual([{ id: inside.id }, { id: outside }]);
  expect((await textAt(`${base}/events`)).trim().split("\n")).toHaveLength(2);
  expect(await textAt(`${base}/graphql`, { headers: { accept: "text/html" } })).toContain("subscription Subscribe");
});

test("the server's own listeners get every other request and none of ours, whenever they were added", async () => {
  const [broker, { server, url }] = await Promise.all([openEmbedded(), startOwnServer(ownAnswer)]);
  broker.mount(server, { path: "/broker" });
  const seenLater = [];
  server.on("request", (request) => seenLater.push(request.url));

  expect(await textAt(`${url}/broker/healthz`)).toBe('{"status":"ok"}');
  for (const path of ["/", "/graphql", "/broker/other"]) expect(await textAt(url + path)).toBe(`mine: ${path}`);
  expect(seenLater).toEqual(["/", "/graphql", "/broker/other"]);
});

test("without a path it warns that it takes /graphql, unless the empty path is asked for", async () => {
  const [broker, { server }] = await Promise.all([openEmbedded(), startOwnServer()]);
  const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  for (const path of ["", "/broker"]) broker.mount(server, { path });
  expect(warn).not.toHaveBeenCalled();
  broker.mount(server);
  expect(warn).toHaveBeenCalledExactlyOnceWith(expect.stringContaining("/graphql"), { code: "TAILWATER_MOUNT_PATH" });
});

test("the server's own WebSockets work beside ours", async () => {
  const [broker, { server, url }] = await Promise.all([openEmbedded(), startOwnServer()]);
  broker.mount(server, { path: "" });
  new WebSocketServer({ server }).on("connection", (socket) => socket.close(4000, "mine"));

  const [code] = await once(new WebSocket(`${url.replace("http", "ws")}/chat`), "close");
  expect(code).toBe(4000);
  expect(await webSocketClient(url).run("{ head }")).toBe(await broker.head());
});

test("an upgrade that nobody takes is a plain request, as it was before", async () => {
  const [broker, { server, url }] = await Promise.all([openEmbedded(), startOwnServer(ownAnswer)]);
  broker.mount(server, { path: "" });
  const [error] = await once(new WebSocket(`${url.replace("http", "ws")}/chat`), "error");
  expect(error.message).toBe("Unexpected server response: 200");
});

test("an offer to upgrade to HTTP/2 is served as the plain request that it also is", async () => {
  const [broker, { server }] = await Promise.all([openEmbedded(), startOwnServer(ownAnswer)]);
  broker.mount(server, { path: "" });
  const answerTo = async (path: string) => {
    const socket = connect(server.address().port, "127.0.0.1");
    const headers = "Host: localhost\r\nConnection: Upgrade, close\r\nUpgrade: h2c\r\nContent-Length: 1";
    socket.write(`POST ${path} HTTP/1.1\r\n${headers}\r\n\r\n7`);
    return (await socket.toArray()).join("");
  };

  expect(await answerTo("/own")).toContain("mine: /own");
  expect(await answerTo("/events?topic=a")).toContain('"duplicate":false');
  expect((await broker.history("a")).messages).toMatchObject([{ payload: 7 }]);
});

test("unmounting closes sockets in a way that clients retry, and gives the paths back", async () => {
  const [broker, { server, url }] = await Promise.all([openEmbedded(), startOwnServer(ownAnswer)]);
  const { unmount } = broker.mount(server, { path: "" });
  const { promise: closed, resolve } = deferred();
  await webSocketClient(url, { on: { closed: resolve } }).run("{ head }");

  await unmount();
  expect((await closed).code).toBe(1001);
  expect(await textAt(`${url}/graphql`)).toBe("mine: /graphql");
  expect(server.listenerCount("upgrade")).toBe(0);
  expect(await broker.publish({ topic: "a" })).toMatchObject({ duplicate: false });
});

test("only the given origins are let in", async () => {
  const [broker, { server, url }] = await Promise.all([openEmbedded(), startOwnServer()]);
  broker.mount(server, { path: "", origin: ["https://App.example.com/"] });
  const statusFrom = async (origin: string) => (await fetch(`${url}/events`, { headers: { origin } })).status;
  expect([await statusFrom("https://app.example.com"), await statusFrom("https://other.example")]).toEqual([200, 403]);
});

test("a request that came in on another address is refused, whatever its Host says, unless auth is off", () => {
  const request = { headers: { host: "localhost" }, socket: { localAddress: "::ffff:192.0.2.1" } };
  expect(refusalOf(request, DEFAULT_SERVER_SETTINGS)).toMatch(/only on loopback/);
  expect(refusalOf(request, { ...DEFAULT_SERVER_SETTINGS, auth: false })).toBeUndefined();
});

function deferred() {
  let resolve: (value: unknown) => void;
  const promise = new Promise((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}

test("two brokers can be mounted on one server", async () => {
  const [first, second, { server, url }] = await Promise.all([openEmbedded(), openEmbedded(), startOwnServer()]);
  first.mount(server, { path: "/first" });
  second.mount(server, { path: "/second" });
  const id = await webSocketClient(`${url}/first`).publish({ topic: "a" });
  await webSocketClient(`${url}/second`).publish({ topic: "b" });
  expect((await first.history(">")).messages).toMatchObject([{ id, topic: "a" }]);
  expect((await second.history(">")).messages).toMatchObject([{ topic: "b" }]);
});
