// Sends one command over ZeroMQ, and prints what came of it. It needs nothing but a DEALER socket.
import { Dealer } from "zeromq";

const [verb, task] = process.argv.slice(2);
if (task === undefined) fail("Usage: command.js hold|release TASK");

const dealer = new Dealer({ receiveTimeout: 30_000, linger: 0 });
dealer.connect(process.env.ZEROMQ ?? "tcp://127.0.0.1:4021");
const send = (message) => dealer.send(JSON.stringify(message));

async function run(id, query, variables) {
  await send({ id, type: "subscribe", payload: { query, variables } });
  for (;;) {
    const [frame] = await dealer.receive().catch(() => fail("The scheduler does not answer."));
    const { type, payload, reason } = JSON.parse(frame);
    if (type === "ping") await send({ type: "pong", payload });
    if (type === "close") fail(`The session ended before the result came: ${reason}`);
    if (type === "error" || payload?.errors) fail((payload.errors ?? payload)[0].message);
    if (type === "next") return payload.data;
  }
}

function fail(reason) {
  console.error(reason);
  process.exit(1);
}

await send({ type: "connection_init" });
// With a ttl, a command that we have given up on is not carried out long after.
const input = { topic: "commands", payload: { verb, task }, ttl: "20s" };
const { publish } = await run("1", "mutation ($input: PublishInput!) { publish(input: $input) { id } }", { input });
const { replyTo } = await run("2", 'query ($id: ID!) { replyTo(id: $id, wait: "25s") { payload } }', publish);
if (replyTo === null) fail("The scheduler did not take the command in time.");
if (replyTo.payload.error) fail(replyTo.payload.error);
console.log(JSON.stringify(replyTo.payload.task));
dealer.close();
