import { maxHeaderSize } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { listen } from "../../../../src/server/ports.js";
import { DEFAULT_SERVER_SETTINGS } from "../../../../src/server/settings.js";
import { startBroker } from "../../../support/broker.js";
import { openTcp } from "../../../support/network/tcp.js";

async function answerTo(url: string, request: string) {
  const { socket, ended } = await openTcp(url);
  socket.write(request);
  return ended;
}

function refusalIn(answer: string) {
  const [head, body] = answer.split("\r\n\r\n");
  const [{ message, extensions }] = JSON.parse(body).errors;
  return { status: Number(head.split(" ")[1]), message, ...extensions };
}

test("a URL may be nearly as long as Node allows, and a longer one is told the limit", async () => {
  const { url } = await startBroker();
  const ask = (padding: number) => fetch(`${url}/graphql?query={head}${"+".repeat(padding)}`);
  expect((await ask(maxHeaderSize - 500)).status).toBe(200);
  const refused = await ask(maxHeaderSize);
  expect([refused.status, await refused.json()]).toMatchObject([
    431,
    { errors: [{ extensions: { code: "LIMIT_EXCEEDED", limit: "--max-http-header-size" } }] },
  ]);
});

test.for([
  ["a space in its URL", "GET /graphql?query={ head } HTTP/1.1\r\nHost: localhost\r\n\r\n"],
  ["two lengths", "POST /events HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n"],
  ["a broken chunk", "POST /events?topic=t HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n"],
])("a request with %s is told that it is not HTTP", async ([, request]) => {
  const { url, http } = await startBroker();
  expect(refusalIn(await answerTo(url, request))).toMatchObject({
    status: 400,
    code: "BAD_USER_INPUT",
    message: expect.stringContaining("not valid HTTP"),
  });
  expect(await http.run("{ topics { name } }")).toEqual([]);
});

test("a publish that may be stored is not refused for the fault of what follows it", async () => {
  const { url } = await startBroker();
  const publish = "POST /events?topic=t HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1\r\n\r\n7";
  expect(await answerTo(url, `${publish}not HTTP\r\n\r\n`)).toBe("");
});

test("a body that never ends is told of its own limit, not that of the headers", async () => {
  const listener = await listen({ ...DEFAULT_SERVER_SETTINGS, port: 0, authTimeout: 1000 });
  onTestFinished(() => void listener.close());
  listener.requestTimeout = 1001;
  listener.on("request", (request) => request.resume());
  const url = `http://127.0.0.1:${listener.address().port}`;
  expect(refusalIn(await answerTo(url, "POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{"))).toEqual({
    status: 408,
    code: "LIMIT_EXCEEDED",
    message: expect.stringContaining("the limit is 1001"),
  });
});
