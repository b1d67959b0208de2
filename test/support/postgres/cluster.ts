import { expect, onTestFinished } from "vitest";
import { newSchema, runSql } from "../database.js";
import { spawnBroker, spawnCommand } from "../process.js";
import { requireTool } from "../tools.js";
import { findPostgres, startPostgres } from "./server.js";

/** So long that within a test only a notification, or a request, makes a broker look. */
export const NEVER_POLL = { pollInterval: "1h" };

/** Real brokers on one schema, started at the same moment. Each entry of `each` gives one its own settings. */
export function spawnNodes(shared, each = [{}, {}]) {
  const database = "db" in shared ? {} : newSchema();
  return Promise.all(each.map((own) => spawnBroker({ pollInterval: "50ms", ...database, ...shared, ...own })));
}

/** A Postgres that this test alone uses, and so may stop. */
export async function ownPostgres(context, settings = {}, options = {}) {
  requireTool(context, "Postgres's server programs", findPostgres());
  const server = await startPostgres(settings, options);
  onTestFinished(server.remove);
  return server;
}

export const readiness = (node) => async () => (await fetch(`${node.url}/readyz`)).status;

/** The number of transactions in this schema that are waiting for a lock. */
export async function lockWaiters(database) {
  const waiting = await runSql(
    database,
    "SELECT DISTINCT pid FROM pg_locks JOIN pg_stat_activity USING (pid) WHERE relation = 'log'::regclass AND wait_event_type = 'Lock'",
  );
  return waiting.length;
}

/** What a broker that must not start prints. */
export async function refusalOf({ db, dbSchema = "tailwater" }, ...flags: string[]) {
  const command = spawnCommand(["serve", "--port", "0", "--db", db, "--db-schema", dbSchema, ...flags]);
  command.child.stdout.on("data", () => command.kill());
  const { code, stdout, stderr } = await command.exited;
  expect({ code, stdout }).toEqual({ code: 1, stdout: "" });
  expect(stderr).toMatch(/^tailwater: .*\n$/);
  return stderr;
}

export const putConsumer = (client, input) =>
  client.run("mutation ($input: ConsumerInput!) { putConsumer(input: $input) { name } }", { input });

const DELIVERY = "receipt attempt message { id payload }";

export async function pull(client, consumer: string, args = "limit: 10") {
  return (await client.run(`mutation { pull(consumer: "${consumer}", ${args}) { deliveries { ${DELIVERY} } } }`))
    .deliveries;
}

export const deliveries = (socket, consumer: string, args = "prefetch: 1") =>
  socket.subscribe(`subscription { deliveries(consumer: "${consumer}", ${args}) { ${DELIVERY} } }`);

/** Gives whether each was accepted. */
export async function ack(client, delivered) {
  const receipts = delivered.map(({ receipt }) => receipt);
  return (await client.run("mutation ($receipts: [ID!]!) { ack(receipts: $receipts) { ok } }", { receipts })).map(
    ({ ok }) => ok,
  );
}
