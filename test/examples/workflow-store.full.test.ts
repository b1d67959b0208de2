import { json } from "node:stream/consumers";
import { expect, test } from "vitest";
import { connect } from "../client/support.js";
import { startBroker } from "../support/broker.js";
import { TestClock } from "../support/clock.js";
import { startOwnServer } from "../support/embedded.js";
import { eventually } from "../support/eventually.js";
import { Inbox } from "../support/inbox.js";
import { runExample, serveExample } from "./programs.js";

const YEAR_MS = 365 * 24 * 3_600_000;

/** Unless `functionsUrl` is given, each call of a function waits in `calls` for the test to answer it. */
async function setUp(functionsUrl?: string) {
  const clock = new TestClock();
  const { url } = await startBroker({ clock });
  const calls = new Inbox();
  const functions = await startOwnServer(async (request, response) => {
    const answer = (output) => response.end(JSON.stringify(output));
    calls.push({ path: request.url, input: await json(request), answer });
  });
  const settings = { TAILWATER_URL: url, FUNCTIONS_URL: functionsUrl ?? functions.url };
  const workflow = (...args: string[]) => runExample("workflow-store/workflow.js", args, settings);
  const startController = () => runExample("workflow-store/controller.js", [], settings);
  return { clock, client: connect(url), calls, workflow, startController };
}

async function eventsOf(invocation) {
  await invocation.exited;
  return invocation.lines.items.slice(1).map((line) => JSON.parse(line));
}
const typesOf = async (invocation) => (await eventsOf(invocation)).map(({ type }) => type);

test("a workflow passes each function's output to the next, and fails with a function's reason", async () => {
  const { workflow, startController } = await setUp((await serveExample("workflow-store/functions.js")).url);
  startController();
  await Promise.all([workflow("define", "welcome", "greet", "shout").exited, workflow("define", "odd", "x").exited]);
  const [good, bad, unknown] = ["welcome", "odd", "other"].map((name) => workflow("invoke", name, "world"));

  expect((await eventsOf(good)).at(-1)).toEqual({ type: "InvocationCompleted", output: "HELLO, WORLD!" });
  expect((await eventsOf(bad)).at(-1)).toMatchObject({
    type: "InvocationFailed",
    reason: expect.stringMatching(/^404/),
  });
  expect([(await good.exited).code, (await bad.exited).code]).toEqual([0, 1]);
  expect(await unknown.exited).toMatchObject({ code: 2, stderr: expect.stringContaining('no workflow "other"') });
});

test("a restarted controller rebuilds what is open, while what has finished is collected", async () => {
  const { clock, client, calls, workflow, startController } = await setUp();
  await workflow("define", "pair", "first", "second").exited;
  const controller = startController();
  const finished = workflow("invoke", "pair", "a");
  for (const output of ["b", "c"]) (await calls.next()).answer(output);
  await finished.exited;
  const open = workflow("invoke", "pair", "x");
  (await calls.next()).answer("y");
  await calls.next();
  await controller.kill();
  await workflow("define", "pair", "changed").exited;

  const early = startController();
  expect(await early.lines.next()).toBe("Open invocations: 1");
  expect(await calls.next()).toMatchObject({ path: "/second", input: "y" });
  await early.kill();

  const openTopic = await open.lines.next();
  clock.step(10 * YEAR_MS);
  await eventually(async () => {
    clock.advance(10_000);
    return (await client.topics()).map(({ name, messageCount }) => [name, messageCount]);
  }).toEqual([
    [openTopic, 5],
    ["workflows.pair", 2],
  ]);

  expect(await startController().lines.next()).toBe("Open invocations: 1");
  const repeated = await calls.next();
  expect(repeated).toMatchObject({ path: "/second", input: "y" });
  repeated.answer("z");
  expect((await eventsOf(open)).at(-1)).toEqual({ type: "InvocationCompleted", output: "z" });
  expect(calls.items).toHaveLength(6);
});

test("a result is refused once another controller has taken over, or the invocation is canceled", async () => {
  const { client, calls, workflow, startController } = await setUp();
  await workflow("define", "one", "only").exited;
  const old = startController();
  const [contested, canceled] = [workflow("invoke", "one", "contested"), workflow("invoke", "one", "canceled")];
  const stale = await calls.take(2);
  const canceledTopic = await canceled.lines.next();
  expect((await workflow("cancel", canceledTopic).exited).stdout).toBe("Canceled\n");
  startController();
  const current = await calls.next();

  for (const { answer } of stale) answer("stale");
  expect((await workflow("cancel", canceledTopic).exited).stdout).toBe("It is not running\n");
  current.answer("current");

  expect((await eventsOf(contested)).slice(1)).toEqual([
    ...Array(2).fill({ type: "TaskStarted", task: "only" }),
    { type: "TaskSucceeded", task: "only", output: "current" },
    { type: "InvocationCompleted", output: "current" },
  ]);
  expect(await typesOf(canceled)).toEqual(["InvocationCreated", "TaskStarted", "InvocationCanceled"]);
  expect((await client.topic(canceledTopic)).messageCount).toBe(3);
  expect(old.output.stderr).toBe("");
});
