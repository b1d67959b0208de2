// Owns the records. It knows nothing of the broker: a change and its event are one transaction.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import Database from "better-sqlite3";

const { PORT = "4010", DB = "registry.db" } = process.env;
const PAGE_LENGTH = 5;
const db = new Database(DB);
db.pragma("journal_mode = WAL");
db.exec(`
  CREATE TABLE IF NOT EXISTS records (id TEXT PRIMARY KEY, version INTEGER NOT NULL, title TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS tailwater_outbox (
    id INTEGER PRIMARY KEY, uid TEXT NOT NULL DEFAULT (lower(hex(randomblob(16)))),
    topic TEXT NOT NULL, key TEXT, payload TEXT, headers TEXT, content_type TEXT, failure TEXT CHECK (failure <> '')
  );
  CREATE INDEX IF NOT EXISTS tailwater_outbox_waiting ON tailwater_outbox (id) WHERE failure IS NULL;`);

// Records from before there were any events, which only a crawl will find.
const seed = db.prepare("INSERT OR IGNORE INTO records VALUES (?, 1, ?)");
for (let year = 2001; year <= 2020; year++) seed.run(`rainfall-${year}`, `Rainfall in ${year}`);

const find = db.prepare("SELECT * FROM records WHERE id = ?");
const list = db.prepare("SELECT * FROM records WHERE id > ? ORDER BY id LIMIT ?");
const upsert = db.prepare(`INSERT INTO records VALUES (?, 1, ?)
  ON CONFLICT DO UPDATE SET version = version + 1, title = excluded.title RETURNING *`);
const announce = db.prepare("INSERT INTO tailwater_outbox (topic, key, payload) VALUES ('records.changed', ?, ?)");
const save = db.transaction((id, title) => {
  const record = upsert.get(id, title);
  announce.run(id, JSON.stringify(record));
  return record;
}).immediate;

async function answer(request) {
  const { pathname, searchParams } = new URL(request.url, "http://registry");
  if (pathname === "/records") {
    const records = list.all(searchParams.get("pageToken") ?? "", PAGE_LENGTH);
    return [200, { records, nextPageToken: records[PAGE_LENGTH - 1]?.id }];
  }
  const id = /^\/records\/([\w-]+)$/.exec(pathname)?.[1];
  if (id && request.method === "PUT") {
    const body = await json(request).catch(() => null);
    return typeof body?.title === "string" ? [200, save(id, body.title)] : [400, { error: 'Send {"title": "…"}.' }];
  }
  const record = id && find.get(id);
  return record ? [200, record] : [404, { error: "There is no such record." }];
}

const server = createServer(async (request, response) => {
  const [status, body] = await answer(request).catch((error) => [500, { error: error.message }]);
  response.writeHead(status, { "content-type": "application/json" }).end(`${JSON.stringify(body)}\n`);
}).listen(Number(PORT), "127.0.0.1", () => console.log(`The registry is at http://127.0.0.1:${server.address().port}`));
