// Serves the scheduler's own schema over HTTP, and takes its commands over ZeroMQ.
import { once } from "node:events";
import { createServer } from "node:http";
import { createYoga } from "graphql-yoga";
import { openBroker } from "tailwater";
import { Scheduler } from "./scheduler.js";
import { schemaFor } from "./schema.js";
import { TaskFeed } from "./task-feed.js";

const { DB = "scheduler.db", PORT = "4020", ZEROMQ = "tcp://127.0.0.1:4021", TICK_MS = "2000" } = process.env;

const broker = await openBroker({ db: DB });
await broker.putPolicy({ pattern: "tasks", compact: true });
const scheduler = new Scheduler();
const feed = new TaskFeed(broker, scheduler);
setInterval(() => scheduler.tick(), Number(TICK_MS));

await broker.putConsumer({ name: "scheduler", topics: ["commands"], ordering: "ALL" });
broker.consume("scheduler", ({ message: { id, payload } }) => broker.reply(id, outcomeOf(payload)));

function outcomeOf(command) {
  try {
    return { task: scheduler.command(command?.verb, command?.task) };
  } catch (error) {
    return { error: error.message };
  }
}

const { url, zeromq } = await broker.listen({ port: 0, zeromq: ZEROMQ });
const server = createServer(createYoga({ schema: schemaFor(scheduler, feed), cors: false, graphiql: false }));
await once(server.listen(Number(PORT), "127.0.0.1"), "listening");
console.log(
  `The scheduler is at http://127.0.0.1:${server.address().port}/graphql, and its broker at ${zeromq} and ${url}`,
);
await feed.produceWhileHeard();
