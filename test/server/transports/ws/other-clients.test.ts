import { once } from "node:events";
import { createServer } from "node:http";
import { createClient } from "graphql-sse";
import { expect, onTestFinished, test } from "vitest";
import { Executor } from "../../../../src/graphql/execute/executor.js";
import { Routes } from "../../../../src/server/routes.js";
import { DEFAULT_SERVER_SETTINGS } from "../../../../src/server/settings.js";
import { openBroker, startBroker } from "../../../support/broker.js";
import { Inbox } from "../../../support/inbox.js";
import { postEvents, untilListeners } from "../../../support/transports/events.js";
import { rawSocket } from "../../../support/transports/raw-socket.js";
import { legacyClient } from "../../../support/transports/transports.js";

const SUBSCRIBE = 'subscription { messages(topics: ["t"]) { payload } }';
const PUBLISH = 'mutation { publish(input: { topic: "t", payload: 1 }) { duplicate } }';

function collect(subscribe) {
  const results = new Inbox();
  const sink = {
    next: (result) => results.push(result),
    error: (error) => results.finish(error),
    complete: () => results.finish(),
  };
  subscribe(sink);
  return results.ended().then((error) => (error === undefined ? results.items : Promise.reject(error)));
}

test("the older protocol takes a start before its ack, sends ka, and ends one operation at a stop", async () => {
  const { url, http } = await startBroker();
  const { send, frames } = await rawSocket(url, { init: false, protocols: ["graphql-ws"] });
  send({ type: "connection_init", payload: {} });
  for (const id of ["1", "2"]) send({ id, type: "start", payload: { query: SUBSCRIBE } });
  expect(await frames.take(2)).toEqual([{ type: "connection_ack" }, { type: "ka" }]);
  await untilListeners(http, 2);

  send({ id: "1", type: "stop" });
  expect(await frames.next()).toEqual({ id: "1", type: "complete" });
  await untilListeners(http, 1);
  await http.publish({ topic: "t", payload: 1 });
  expect(await frames.next()).toEqual({ id: "2", type: "data", payload: { data: { messages: { payload: 1 } } } });
});

test("on the older protocol an error's payload is one object", async () => {
  const { send, frames } = await rawSocket((await startBroker()).url, { protocols: ["graphql-ws"] });
  send({ id: "1", type: "start", payload: { query: "{ nothing neither }" } });
  const [, error] = await frames.take(2);
  expect(error).toMatchObject({ id: "1", type: "error", payload: { message: expect.stringContaining('"nothing"') } });
});

test("the older client runs mutations and queries, and a bad one fails alone", async () => {
  const client = legacyClient((await startBroker()).url);
  const run = (query) => collect((sink) => client.request({ query }).subscribe(sink));

  await expect(run("{ nothing }")).rejects.toMatchObject({ extensions: { code: "BAD_USER_INPUT" } });
  expect(await run(PUBLISH)).toEqual([{ data: { publish: { duplicate: false } } }]);
  expect(await run('{ topic(name: "t") { messageCount } }')).toEqual([{ data: { topic: { messageCount: 1 } } }]);
});

test("graphql-sse runs mutations and queries, and is told what is wrong with a bad one", async () => {
  const client = createClient({ url: `${(await startBroker()).url}/graphql`, retryAttempts: 0 });
  const run = (query) => collect((sink) => client.subscribe({ query }, sink));

  expect(await run("{ nothing }")).toMatchObject([{ errors: [{ extensions: { code: "BAD_USER_INPUT" } }] }]);
  expect(await run(PUBLISH)).toEqual([{ data: { publish: { duplicate: false } } }]);
  expect(await run('{ topic(name: "t") { messageCount } }')).toEqual([{ data: { topic: { messageCount: 1 } } }]);
});

test("during a stop an EventSource is asked to come back, and a publish is refused whatever it accepts", async () => {
  const broker = await openBroker();
  const routes = new Routes(broker, new Executor(broker.settings, broker.report), DEFAULT_SERVER_SETTINGS);
  const listener = createServer((request, response) => routes.handle(request, response));
  await once(listener.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => listener.close().closeAllConnections());
  const url = `http://127.0.0.1:${listener.address().port}`;
  await routes.stop();

  const headers = { accept: "application/json, text/event-stream" };
  const response = await fetch(`${url}/events`, { headers });
  expect([response.status, await response.text()]).toEqual([200, "retry: 1000\n\n"]);
  expect(await postEvents(url, "topic=t", "1", headers)).toMatchObject({ status: 503 });
});
