import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { DEFAULT_BROKER_SETTINGS } from "../../../../src/broker/settings.js";
import { ANYONE } from "../../../../src/model/grants.js";
import { copyToPostgres } from "../../../../src/store/backup/copy-to-postgres.js";
import { newFile, newSchema, runSql } from "../../../support/database.js";
import { consumerApi, NO_POLL } from "../../../support/features/consumers.js";
import { someoneWaitsOn } from "../../../support/features/presence.js";
import { deliveries } from "../../../support/postgres/cluster.js";
import { history, messages } from "../../../support/reading.js";
import { bearer, startGuarded } from "../../../support/tokens.js";

const PAGES = 'subscription { pages(topics: ["t"]) { hasMore } }';
const CHANGE = { kind: "revoke", revocation: { id: "token:a", revokedAt: 1, revokedBy: null, expiresAt: null } };

async function startListening() {
  const database = newSchema();
  const { as } = await startGuarded(database);
  const ann = await as("ann", { subscribe: ["t"] }, { jti: "a" });
  const pages = ann.connect().subscribe(PAGES);
  await pages.next();
  return { database, ann, pages };
}

// These write what a revoke on another node would, and send no notification.
test.each([
  ["that it was not notified of", `INSERT INTO access_changes VALUES (1, '${JSON.stringify(CHANGE)}')`],
  ["whose change is no longer kept", "SELECT 1"],
])("a node acts on a revocation %s", async (_, statement) => {
  const { database, ann, pages } = await startListening();
  const insert = "INSERT INTO revocations VALUES ('token:a', 1)";
  await runSql(database, `${insert}; ${statement}; UPDATE log SET last_access_change = 1`);

  expect(await pages.ended()).toMatchObject({ code: 4403 });
  await expect(ann.run("{ head }")).rejects.toMatchObject({ revoked: true });
});

const refusesPublish = (client) => expect(client.publish({ topic: "t" })).rejects.toMatchObject({ revoked: true });

// A node that never polls is like one that was frozen, or cut off from Postgres, and gets a request first.
test.each([
  ["over HTTP", ({ ann }) => refusesPublish(ann)],
  ["on a socket that is open", ({ socket }) => expect(socket.publish({ topic: "t" })).rejects.toBeDefined()],
  [
    "to /events",
    async ({ ann, url }) => {
      const response = await fetch(`${url}/events?topic=t`, { method: "POST", headers: bearer(ann.token), body: "1" });
      expect(response.status).toBe(401);
    },
  ],
])("a node that has heard nothing for a second looks for revocations before it takes a publish %s", async (_, send) => {
  const database = newSchema();
  const { as, admin, url } = await startGuarded({ ...database, ...NO_POLL });
  const ann = await as("ann", { append: ["t"] }, { jti: "a" });
  const socket = ann.connect();
  await socket.run("{ head }");
  await runSql(database, "INSERT INTO revocations VALUES ('token:a', 1); UPDATE log SET last_access_change = 1");
  await sleep(1010);

  await send({ ann, socket, url });
  expect(await admin.run('{ topic(name: "t") { name } }')).toBeNull();
});

const received = async (inbox) => {
  await Promise.race([inbox.ended(), inbox.next().catch(() => {})]);
  return inbox.items;
};
const pageOf = (page) => page.then(({ messages }) => messages).catch(() => []);

// The node's own program publishes under no token, as its schedules do.
test.each([
  ["a subscription", (ann) => received(messages(ann.connect(), { topics: ["t"] }))],
  ["a waiting history", (ann) => pageOf(history(ann, { topics: ["t"], wait: "50s" }))],
  ["a worker", (ann) => received(deliveries(ann.connect(), "workers"))],
])("it also looks before it gives %s a message that it has committed itself", async (_, read) => {
  const database = newSchema();
  const { as, admin, broker } = await startGuarded({ ...database, ...NO_POLL });
  const workers = consumerApi(admin);
  await workers.put({ topics: ["t"] });
  const reading = read(await as("ann", { subscribe: ["t"], work: ["workers"] }, { jti: "a" }));
  await someoneWaitsOn(admin.connect(), "t");
  await runSql(database, "INSERT INTO revocations VALUES ('token:a', 1); UPDATE log SET last_access_change = 1");
  await sleep(1010);

  await broker.publish(ANYONE, { topic: "t" });
  expect(await reading).toEqual([]);
  expect(await workers.pull()).toMatchObject([{ attempt: 1 }]);
});

test("publishes that wait for that look keep their order", async () => {
  const { admin } = await startGuarded({ ...newSchema(), ...NO_POLL });
  const socket = admin.connect();
  await socket.run("{ head }");
  await sleep(1010);

  const ids = await Promise.all(Array.from({ length: 200 }, () => socket.publish({ topic: "t" })));
  expect(ids).toEqual(ids.toSorted());
});

test("a copy from SQLite brings its revocations, even to a node that is running", async () => {
  const file = newFile();
  const { admin, stop } = await startGuarded(file);
  await admin.run('mutation { revoke(tokenId: "a") }');
  await stop();
  const database = newSchema();
  const { as } = await startGuarded(database);
  const ann = await as("ann", {}, { jti: "a" });
  const closed = new Promise((resolve) => ann.connect({ on: { closed: resolve } }));
  await ann.run("{ head }");

  const copy = { from: file.db, to: database.db, now: Date.now, onProgress() {}, report() {} };
  await copyToPostgres({ ...DEFAULT_BROKER_SETTINGS, ...database, ...copy });

  expect(await closed).toMatchObject({ code: 4403 });
  await expect(ann.run("{ head }")).rejects.toMatchObject({ revoked: true });
});
