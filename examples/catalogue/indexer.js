// Keeps a search index. Run several: they share both the changes and the crawl.
import { setTimeout } from "node:timers/promises";
import Database from "better-sqlite3";
import { createClient } from "tailwater/client";

const { TAILWATER_URL, REGISTRY_URL = "http://127.0.0.1:4010", DB = "index.db", CRASH_ON } = process.env;
const client = createClient({ url: TAILWATER_URL });
const db = new Database(DB);
db.exec("CREATE TABLE IF NOT EXISTS entries (id TEXT PRIMARY KEY, version INTEGER NOT NULL, title TEXT NOT NULL)");

// A crawled page may be older than a change, and either may come twice, so the version decides.
const upsert = db.prepare(`INSERT INTO entries VALUES (@id, @version, @title)
  ON CONFLICT DO UPDATE SET version = @version, title = @title WHERE version < @version`);

async function index(record, source) {
  if (record.title === CRASH_ON) process.kill(process.pid, "SIGKILL");
  // Stands for a search engine's work.
  await setTimeout(20);
  upsert.run(record);
  console.log(`${source}: ${record.id}, version ${record.version}`);
}

// The consumer comes before the crawl, so that no change falls between the two.
await client.putConsumer({ name: "indexer", topics: ["records.changed"], ordering: "KEY", ackTimeout: "3s" });
const changes = client.consume("indexer", ({ message }) => index(message.payload, "Changed"), { concurrency: 2 });

await client.catchUp("indexer").work({
  ackTimeout: "3s",
  async fetch(pageToken = "", { signal }) {
    const response = await fetch(`${REGISTRY_URL}/records?${new URLSearchParams({ pageToken })}`, { signal });
    if (!response.ok) throw new Error(`The registry answered ${response.status}.`);
    const { records, nextPageToken } = await response.json();
    return { items: records, next: nextPageToken };
  },
  async process(records) {
    for (const record of records) await index(record, "Crawled");
  },
});
console.log("Caught up.");
await changes;
