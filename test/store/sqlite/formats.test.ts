import { readFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { startBroker } from "../../support/broker.js";
import { TestClock } from "../../support/clock.js";
import { newFolder } from "../../support/database.js";
import { rawSocket } from "../../support/transports/raw-socket.js";

const [CREATED, NOTE, PAID] = ["1893456000000001", "1893456000000002", "1893456001000001"];

async function openFormat1() {
  const db = join(newFolder(), "test.db");
  new Database(db).exec(readFileSync(new URL("fixtures/format-1.sql", import.meta.url), "utf8")).close();
  return { db, ...(await startBroker({ db, clock: new TestClock(Date.parse("2030-01-01T00:01:00Z")) })) };
}

test("a file of format 1 keeps its messages", async () => {
  const { http } = await openFormat1();
  const fields = "id topic key payloadText contentType headers createdAt expiresAt";
  const createdAt = "2030-01-01T00:00:00.000Z";
  const plain = { key: null, contentType: "application/json", headers: {}, createdAt, expiresAt: null };
  expect((await http.run(`{ history(topics: [">"]) { messages { ${fields} } } }`)).messages).toEqual([
    {
      ...plain,
      id: CREATED,
      topic: "orders.created",
      key: "a\0b",
      payloadText: '{"n":9007199254740993}',
      headers: { trace: "t1" },
    },
    {
      ...plain,
      id: NOTE,
      topic: "notes",
      payloadText: '"é🐟"',
      contentType: "text/plain",
      expiresAt: "2030-01-01T01:00:00.000Z",
    },
    { ...plain, id: PAID, topic: "orders.paid", payloadText: "null", createdAt: "2030-01-01T00:00:01.000Z" },
  ]);
});

test("a file of format 1 keeps its idempotency keys, its topics' last ids and its runs of ids", async () => {
  const { http } = await openFormat1();
  expect(await http.publish({ topic: "orders.created", idempotencyKey: "first" })).toBe(CREATED);
  expect(Number(await http.publish({ topic: "notes", expectedLastId: NOTE }))).toBeGreaterThan(Number(PAID));

  const gapAfter = async (id) =>
    (await http.run(`{ history(topics: [">"], lastMessageId: ${id}) { gap { reason } } }`)).gap;
  expect(await gapAfter(NOTE)).toBeNull();
  expect(await gapAfter(Number(NOTE) + 1)).toEqual({ reason: "LOG_REPLACED" });
});

test("a subscription that was open under format 1 resumes", async () => {
  const client = await rawSocket((await openFormat1()).url);
  client.start(
    "00000000-0000-4000-8000-000000000001",
    'subscription { pages(topics: ["orders.>"]) { messages { id } } }',
  );
  expect(await client.nextValue()).toEqual({ messages: [{ id: PAID }] });
});

test("a file of format 1 ends up with the schema of a new file", async () => {
  const schemaOf = async ({ db, stop }) => {
    await stop();
    const file = new Database(db);
    const rows = file.prepare("SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY name").pluck().all();
    const version = file.pragma("user_version", { simple: true });
    file.close();
    return { version, statements: rows.map((sql) => sql.replace(/\s+/g, " ")) };
  };
  const db = join(newFolder(), "new.db");
  expect(await schemaOf(await openFormat1())).toEqual(await schemaOf({ db, ...(await startBroker({ db })) }));
});
