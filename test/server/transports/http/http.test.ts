import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { serverAudits } from "graphql-http";
import { expect, test, vi } from "vitest";
import { hasReaders, startBroker } from "../../../support/broker.js";
import { httpClient } from "../../../support/clients.js";
import { rawSocket } from "../../../support/transports/raw-socket.js";

const JSON_TYPE = { "content-type": "application/json" };
const ECHO = 'mutation { publish(input: { topic: "t", payload: "é🐟" }) { message { payload } } }';
const ECHOED = { status: 200, body: { data: { publish: { message: { payload: "é🐟" } } } } };
const WAIT = '{ history(topics: ["t"], wait: "55s") { messages { id } } }';
const refusal = (status: number, code: string) => ({ status, body: { errors: [{ extensions: { code } }] } });

/** Unlike fetch, this sends any header. */
async function send(url: string, { body, ...options } = {}) {
  const outgoing = request(url, { method: body === undefined ? "GET" : "POST", agent: false, ...options }).end(body);
  const [response] = await once(outgoing, "response");
  const answer = await text(response);
  return { status: response.statusCode, headers: response.headers, body: answer === "" ? "" : JSON.parse(answer) };
}

test("every MUST and SHOULD of the GraphQL over HTTP specification holds", async () => {
  const { url } = await startBroker();
  const audits = serverAudits({ url: `${url}/graphql` }).filter(({ name }) => /^(MUST|SHOULD)/.test(name));
  const results = await Promise.all(audits.map(({ fn }) => fn()));
  expect(results.length).toBeGreaterThan(30);
  expect(results.filter(({ status }) => status !== "ok").map(({ name, reason }) => `${name}: ${reason}`)).toEqual([]);
});

test("GET runs a query with variables, and refuses a mutation", async () => {
  const { url, http } = await startBroker();
  const get = (params) => send(`${url}/graphql?${new URLSearchParams(params)}`);
  const id = await http.publish({ topic: "t" });

  const found = await get({ query: "query ($id: ID!) { message(id: $id) { topic } }", variables: `{"id":"${id}"}` });
  expect(found.body).toEqual({ data: { message: { topic: "t" } } });
  expect(await get({ query: ECHO })).toMatchObject(refusal(405, "BAD_USER_INPUT"));
  expect(await http.run("{ head }")).toBe(id);
});

const json = JSON.stringify({ query: ECHO });
const FORM = { "content-type": "application/x-www-form-urlencoded" };
test.each([
  ["JSON under curl -d's default content type", FORM, json],
  ["a form", FORM, String(new URLSearchParams({ query: ECHO }))],
  ["application/graphql", { "content-type": "application/graphql" }, ECHO],
  ["UTF-8 with a byte order mark", JSON_TYPE, `\ufeff${json}`],
  ["UTF-16LE with a byte order mark", JSON_TYPE, Buffer.from(`\ufeff${json}`, "utf16le")],
  ["UTF-16BE with a byte order mark", JSON_TYPE, Buffer.from(`\ufeff${json}`, "utf16le").swap16()],
  ["UTF-16 with no byte order mark", JSON_TYPE, Buffer.from(json, "utf16le")],
  ["a document in UTF-16", { "content-type": "application/graphql" }, Buffer.from(ECHO, "utf16le").swap16()],
  ["chunks", { ...JSON_TYPE, "transfer-encoding": "chunked" }, json],
  ["part of an h2c upgrade offer", { ...JSON_TYPE, connection: "Upgrade, HTTP2-Settings", upgrade: "h2c" }, json],
])("a body is read when it comes as %s", async (_, headers, body) => {
  const { url } = await startBroker();
  expect(await send(`${url}/graphql`, { headers, body })).toMatchObject(ECHOED);
});

test.each([
  ["broken JSON", 400, { headers: JSON_TYPE, body: '{"query":' }],
  ["an empty body", 400, { headers: JSON_TYPE, body: "" }],
  ["a list of requests", 400, { headers: JSON_TYPE, body: `[${json}]` }],
  ["a query that is a number", 400, { headers: JSON_TYPE, body: '{"query":1.0}' }],
  ["variables that are a number", 400, { headers: JSON_TYPE, body: '{"query":"{ head }","variables":1.0}' }],
  ["bytes that are not UTF-8", 400, { headers: JSON_TYPE, body: Buffer.from('{"query":"\xff"}', "latin1") }],
  ["plain text", 415, { headers: { "content-type": "text/plain" }, body: json }],
  ["the method PUT", 405, { method: "PUT", headers: JSON_TYPE, body: json }],
])("a request with %s gets %i and one of our codes", async (_, status, options) => {
  const { url } = await startBroker();
  expect(await send(`${url}/graphql`, options)).toMatchObject(refusal(status, "BAD_USER_INPUT"));
});

test("a subscription from a client that takes only JSON is pointed to the streams", async () => {
  const { url } = await startBroker();
  const http = httpClient(url, { headers: { "content-type": "application/json", accept: "application/json" } });
  await expect(http.run('subscription { messages(topics: ["t"]) { id } }')).rejects.toThrow(/WebSocket.*event-stream/);
});

test.each([
  ["declared", {}],
  ["chunked", { "transfer-encoding": "chunked" }],
])("a body at the limit is taken and a larger one gets 413, with its length %s", async (_, headers) => {
  const { url } = await startBroker({ maxRequestBytes: 100_000 });
  const post = (bytes: number) =>
    send(`${url}/graphql`, {
      headers: { ...JSON_TYPE, ...headers, connection: "keep-alive" },
      body: json + " ".repeat(bytes - Buffer.byteLength(json)),
    });
  expect(await post(100_001)).toMatchObject(refusal(413, "LIMIT_EXCEEDED"));
  expect(await post(1_000_000)).toMatchObject(refusal(413, "LIMIT_EXCEEDED"));
  expect(await post(100_000)).toMatchObject(ECHOED);
});

const APP = { origin: ["https://app.example.com"] };
test.each([
  [{}, {}, true],
  [{}, { origin: "http://localhost:5173" }, true],
  [{}, { origin: "http://[::1]:5173" }, true],
  [{}, { origin: "https://app.example.com" }, false],
  [{}, { origin: "http://localhost.example.com" }, false],
  [{}, { origin: "http://127.0.0.1.example.com" }, false],
  [{}, { origin: "null" }, false],
  [{}, { "sec-fetch-site": "cross-site" }, false],
  [{}, { "sec-fetch-site": "same-origin" }, true],
  [{}, { "sec-fetch-site": "same-site", origin: "http://localhost:5173" }, true],
  [{}, { "sec-fetch-site": "cross-site", accept: "text/html, */*" }, true],
  [{}, { host: "localhost:4000" }, true],
  [{}, { host: "rebound.example.com" }, false],
  [{}, { host: "rebound.example.com", origin: "http://rebound.example.com" }, false],
  [APP, { origin: "https://app.example.com" }, true],
  [APP, { origin: "http://app.example.com" }, false],
  [APP, { origin: "http://localhost:5173" }, false],
  [APP, { host: "localhost:4000", origin: "http://localhost:4000" }, true],
  [{ auth: false }, { host: "broker.example.com", origin: "https://broker.example.com" }, true],
  [{ auth: false }, { host: "broker.example.com", origin: "https://app.example.com" }, false],
])("under %j, the headers %j are let in over HTTP and WebSocket: %s", async (settings, headers, isLetIn) => {
  const { url, http } = await startBroker(settings);
  const head = await http.run("{ head }");
  const answer = await send(`${url}/graphql`, { headers: { ...JSON_TYPE, ...headers }, body: json });
  const upgrade = await rawSocket(url, { headers }).then(
    () => "opened",
    (error) => error.message,
  );

  expect(answer).toMatchObject(isLetIn ? ECHOED : refusal(403, "FORBIDDEN"));
  expect(upgrade).toMatch(isLetIn ? "opened" : "403");
  expect((await http.run("{ head }")) !== head).toBe(isLetIn);
});

test("an allowed origin passes the browser's preflight and may read the answer", async () => {
  const { url } = await startBroker(APP);
  const [origin] = APP.origin;
  const asks = { origin, "access-control-request-method": "POST", "access-control-request-headers": "content-type" };
  expect((await send(`${url}/graphql`, { method: "OPTIONS", headers: asks })).headers).toMatchObject({
    "access-control-allow-origin": origin,
    "access-control-allow-headers": "content-type",
  });
  const answer = await send(`${url}/graphql`, { headers: { ...JSON_TYPE, origin }, body: json });
  expect(answer.headers["access-control-allow-origin"]).toBe(origin);
});

test("/healthz says that the process lives, and /readyz that it can write", async () => {
  const { url, broker } = await startBroker();
  const statuses = async () => [(await send(`${url}/healthz`)).status, (await send(`${url}/readyz`)).status];
  expect(await statuses()).toEqual([200, 200]);
  await broker.close();
  expect(await statuses()).toEqual([200, 503]);
});

test("/graphql may end in a slash, and other paths say where it is", async () => {
  const { url } = await startBroker();
  expect(await send(`${url}/graphql/`, { headers: JSON_TYPE, body: json })).toMatchObject(ECHOED);
  expect(await send(`${url}/api`)).toMatchObject(refusal(404, "NOT_FOUND"));
});

test("a waiting history is answered at a stop", async () => {
  const { broker, http, stop } = await startBroker();
  const waiting = http.run(WAIT);
  await vi.waitUntil(() => hasReaders(broker), 20_000);
  await stop();
  expect(await waiting).toEqual({ messages: [] });
});

test("a waiting history is freed when its caller leaves", async () => {
  const { broker, url } = await startBroker();
  const outgoing = request(`${url}/graphql`, { method: "POST", headers: JSON_TYPE }).on("error", () => {});
  outgoing.end(JSON.stringify({ query: WAIT }));
  await vi.waitUntil(() => hasReaders(broker), 20_000);
  outgoing.destroy();
  await expect.poll(() => hasReaders(broker), { timeout: 20_000 }).toBe(false);
});
