import { CloudEvent } from "cloudevents";
import { expect, test } from "vitest";
import { upTo } from "../client/support.js";
import { httpClient } from "../support/clients.js";
import { eventually } from "../support/eventually.js";
import { startProxy } from "../support/network/proxy.js";
import { findOnPath, requireTool } from "../support/tools.js";
import { getEvents } from "../support/transports/events.js";
import { runProgram, serveExample } from "./programs.js";

const python = findOnPath("python3");
const tokenOf = (user: string) => `demo-token-${user}`;
const headersOf = (user: string) => ({ authorization: `Bearer ${tokenOf(user)}`, "content-type": "application/json" });

async function setUp(settings = {}) {
  const server = await serveExample("ci-events/server.js", settings);
  const call = async (user: string, method: string, path: string, body?: string) => {
    const response = await fetch(server.url + path, { method, body, headers: headersOf(user) });
    return { status: response.status, body: await response.json() };
  };
  const as = (user: string) => ({
    subscribe: async (path: string) => (await call(user, "POST", `/subscribe/${path}`)).body,
    publish: async (channel: string, event) =>
      expect((await call(user, "POST", `/publish/${channel}`, JSON.stringify(event))).status).toBe(200),
    listen: async ({ id }) => JSON.parse((await call(user, "GET", `/listen/${id}`)).body.data),
  });
  // -S leaves out every installed package, and -B writes nothing into the example.
  const runPython = (user: string, file: string, ...args: string[]) =>
    runProgram([python, "-SB", `examples/ci-events/${file}`, ...args], { CI_URL: server.url, CI_TOKEN: tokenOf(user) });
  return { server, call, as, runPython, graphql: httpClient(server.url, { headers: headersOf("lab-a") }) };
}

test("a Python listener stalls through 5,000 events and a kill, and gets them all in order", {
  timeout: 240_000,
}, async (context) => {
  requireTool(context, "python3", python);
  const { server, as, runPython } = await setUp();
  const listener = runPython("dashboard", "listen.py", "node", "dashboard 1");
  await eventually(() => listener.output.stderr).toContain("Subscribed");
  await as("scheduler").publish("node", { data: 0 });
  await listener.lines.next();

  listener.child.kill("SIGSTOP");
  for (const round of upTo(100)) {
    await Promise.all(upTo(50).map((n) => as("scheduler").publish("node", { data: 1 + round * 50 + n })));
  }
  await server.kill();
  await server.respawn();
  listener.child.kill("SIGCONT");

  await listener.lines.until((lines) => lines.length > 2500);
  await listener.kill();
  const before = listener.lines.items.map(Number);
  await as("scheduler").publish("node", { data: 5001 });
  const successor = runPython("dashboard", "listen.py", "node", "dashboard 1");
  const after = (await successor.lines.until((lines) => lines.at(-1) === "5001")).map(Number);
  const stored = (await getEvents(server.url, "topic=ci.node", headersOf("dashboard"))).map(
    ({ payload }) => payload.data,
  );
  expect(stored.toSorted((a, b) => a - b)).toEqual(upTo(5002));
  // Only the event that was in hand at the listener's own kill may come twice.
  expect([...before, ...after.slice(after[0] === before.at(-1) ? 1 : 0)]).toEqual(stored);
});

test("two labs compete for a job over GraphQL, and one wins", async (context) => {
  requireTool(context, "python3", python);
  const { as, runPython, graphql } = await setUp();
  const labs = ["lab-a", "lab-b"].map((lab) => runPython(lab, "lab.py"));
  await eventually(() => graphql.run('{ listeners(topic: "ci.jobs") }')).toBe(2);
  await as("scheduler").publish("jobs", { data: "boot" });

  const outcomes = await Promise.all(labs.map(({ lines }) => lines.next()));
  expect([
    ['won: "boot"', 'lost to lab-a: "boot"'],
    ['lost to lab-b: "boot"', 'won: "boot"'],
  ]).toContainEqual(outcomes);
  await expect(graphql.publish({ topic: "ci.jobs" })).rejects.toMatchObject({ code: "FORBIDDEN" });
});

test("labs carry on through restarts of the server, and each job is won once", async (context) => {
  requireTool(context, "python3", python);
  let { server, as, runPython, graphql } = await setUp();
  const labs = ["lab-a", "lab-b"].map((lab) => runPython(lab, "lab.py"));
  await eventually(() => graphql.run('{ listeners(topic: "ci.jobs") }')).toBe(2);
  for (const [round, signal] of ["SIGKILL", "SIGTERM"].entries()) {
    await Promise.all(upTo(20).map((n) => as("scheduler").publish("jobs", { data: round * 20 + n })));
    await server.kill(signal);
    server = await server.respawn();
  }
  await as("scheduler").publish("jobs", { data: 40 });

  // A lab that is waiting again has dealt with every job.
  const won = () => labs.flatMap(({ lines }) => lines.items.flatMap((line) => /^won: (\d+)/.exec(line)?.[1] ?? []));
  await eventually(() => won().length).toBeGreaterThanOrEqual(41);
  await eventually(() => graphql.run('{ listeners(topic: "ci.jobs") }')).toBe(2);
  expect(
    won()
      .map(Number)
      .toSorted((a, b) => a - b),
  ).toEqual(upTo(41));
});

test("a lab runs a job whose ack was stored, though the server died before the answer arrived", async (context) => {
  requireTool(context, "python3", python);
  const { server, as } = await setUp();
  await as("scheduler").publish("jobs", { data: "boot" });
  const proxy = await startProxy(server.url);
  const lab = runProgram([python, "-SB", "examples/ci-events/lab.py"], {
    CI_URL: proxy.url,
    CI_TOKEN: tokenOf("lab-a"),
  });

  // Each request has a connection of its own: who it is, the jobs, and then the ack.
  const [, , ack] = await proxy.links.take(3);
  ack.swallow(["toClient"]);
  await ack.swallowed('"ackedBy":"lab-a"');
  await server.kill();
  await server.respawn();
  expect(await lab.lines.next()).toBe('won: "boot"');
  expect(lab.output.stderr).toContain("Trying again");
});

test("the Python clients end with one line at a wrong token or channel", async (context) => {
  requireTool(context, "python3", python);
  const { runPython } = await setUp();
  const clients = [runPython("nobody", "lab.py"), runPython("dashboard", "listen.py", "two words", "d")];
  expect(await Promise.all(clients.map(({ exited }) => exited))).toMatchObject([
    { code: 1, stderr: "Set CI_TOKEN to a token from users.json.\n" },
    { code: 1, stderr: expect.stringMatching(/^.*A channel's name.*\n$/) },
  ]);
});

test("a listen gives one CloudEvent as a string, with every digit, and acks the one before", async () => {
  const { call, as } = await setUp();
  const scheduler = as("scheduler");
  const first = await scheduler.subscribe("node?subscriber_id=s");
  expect(first).toEqual({ id: expect.any(Number), channel: "node", user: "scheduler", promiscuous: false });
  await call(
    "scheduler",
    "POST",
    "/publish/node",
    '{"data": [9007199254740993], "type": "built", "source": "/kbuild"}',
  );
  await scheduler.publish("node", { data: "second" });

  const { body } = await call("scheduler", "GET", `/listen/${first.id}`);
  expect(body).toEqual({ type: "message", channel: "node", data: expect.stringContaining("[9007199254740993]") });
  expect(new CloudEvent(JSON.parse(body.data))).toMatchObject({ specversion: "1.0", type: "built", source: "/kbuild" });
  const second = await scheduler.listen(first);
  expect(second.data).toBe("second");

  await call("scheduler", "POST", `/unsubscribe/${first.id}`);
  expect((await call("scheduler", "GET", `/listen/${first.id}`)).status).toBe(404);
  expect(await scheduler.listen(await scheduler.subscribe("node?subscriber_id=s"))).toEqual(second);
});

test("only a promiscuous subscriber gets other users' events, and quiet gives a BEEP that is not stored", async () => {
  const { as } = await setUp({ KEEP_ALIVE: "50ms" });
  const dashboard = as("dashboard");
  const [own, all] = [await dashboard.subscribe("node"), await dashboard.subscribe("node?promisc=True")];
  const durable = await dashboard.subscribe("node?subscriber_id=d");
  expect(new CloudEvent(await dashboard.listen(durable)).data).toBe("BEEP");
  await as("scheduler").publish("node", { data: "theirs" });
  await dashboard.publish("node", { data: "ours" });

  const heard = [];
  for (const subscription of [all, all, all, own, own, durable])
    heard.push((await dashboard.listen(subscription)).data);
  expect(heard).toEqual(["theirs", "ours", "BEEP", "ours", "BEEP", "ours"]);
});

test("bad requests are refused with their cause", async () => {
  const { call, as } = await setUp();
  const { id } = await as("scheduler").subscribe("node");
  for (const [request, status, cause] of [
    [["nobody", "POST", "/subscribe/node"], 401, "token"],
    [["dashboard", "GET", `/listen/${id}`], 404, "no subscription"],
    [["dashboard", "POST", `/unsubscribe/${id}`], 404, "no subscription"],
    [["dashboard", "POST", "/subscribe/*"], 404, "name"],
    [["dashboard", "POST", "/publish/node", "{"], 400, "not JSON"],
    [["dashboard", "POST", "/publish/node", "null"], 400, '"data"'],
    [["dashboard", "POST", "/publish/node", '{"data": 1, "type": 2}'], 400, '"type"'],
    [["dashboard", "POST", "/publish/node", " ".repeat(2 ** 20 + 1)], 413, "1 MiB"],
  ]) {
    expect(await call(...request)).toEqual({ status, body: { detail: expect.stringContaining(cause) } });
  }
});
