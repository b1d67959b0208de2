import pg from "pg";

export interface PublishInput {
  topic: string;
  payload: unknown;
}

export interface Message extends PublishInput {
  id: string;
  createdAt: string;
}

/** What a baseline does with a message. */
export interface Backend {
  publish(input: PublishInput): { id: string } | Promise<{ id: string }>;
  /** Called before each subscription. */
  listen(): Promise<unknown> | undefined;
}

export type Deliver = (message: Message) => void;

/** As many digits as Tailwater's ids, so that both servers send frames of one size. */
const FIRST_ID = Date.now() * 1000;

export function inMemory(deliver: Deliver): Backend {
  let lastId = FIRST_ID;
  return {
    publish({ topic, payload }) {
      const id = String(++lastId);
      deliver({ id, topic, payload, createdAt: new Date().toISOString() });
      return { id };
    },
    listen: () => undefined,
  };
}

/**
 * The plain way at its best: one prepared statement, so one round trip and one synced transaction, for each message.
 * The notification carries the message, so a listener reads nothing. Ids may commit out of order.
 */
export async function insertAndNotify(deliver: Deliver, url: string, schema: string): Promise<Backend> {
  const pool = new pg.Pool({ connectionString: url, idleTimeoutMillis: 0 });
  await pool.query(`
    CREATE SCHEMA IF NOT EXISTS ${schema};
    CREATE TABLE IF NOT EXISTS ${schema}.messages (
      id bigint GENERATED ALWAYS AS IDENTITY (START ${FIRST_ID}) PRIMARY KEY,
      topic text NOT NULL,
      payload json,
      created_at timestamptz NOT NULL DEFAULT now());
    CREATE INDEX IF NOT EXISTS messages_by_topic ON ${schema}.messages (topic, id)`);
  const text = `
    WITH stored AS (
      INSERT INTO ${schema}.messages (topic, payload) VALUES ($1, $2)
      RETURNING id::text, topic, payload, created_at AS "createdAt")
    SELECT id, pg_notify('${schema}', row_to_json(stored)::text) FROM stored`;
  let listening: Promise<unknown> | undefined;

  return {
    async publish({ topic, payload }) {
      const { rows } = await pool.query({ name: "publish", text, values: [topic, JSON.stringify(payload)] });
      return { id: rows[0].id };
    },
    // Not before it is needed, so that a node which only publishes does not pay to hear itself.
    listen() {
      listening ??= pool.connect().then((listener) => {
        listener.on("notification", ({ payload }) => deliver(JSON.parse(payload as string)));
        return listener.query(`LISTEN ${schema}`);
      });
      return listening;
    },
  };
}
