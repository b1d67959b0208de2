import { type Event, TOPIC } from "../load/events.js";
import { inParallel, inWaves } from "../load/parallel.js";
import type { ConnectionPool } from "../load/pool.js";
import { encodeCommand, RedisConnection } from "../load/redis-connection.js";
import { type Driver, expectCount, type OnMessage, type Worker } from "./driver.js";

const PAGE_MESSAGES = 1000;
const PAGES_IN_FLIGHT = 4;
/** With `0-*` the ids count from 1, so a replay can ask for pages ahead. The payload is the fifth word. */
const ADD = encodeCommand(["XADD", TOPIC, "0-*", "payload"], 5);

/** One stream: blocking reads for subscribers, pipelined ranges for a replay, and a group for workers. */
export function redisDriver(pool: ConnectionPool): Driver {
  const connect = (): RedisConnection => pool.open((url, onFailure) => new RedisConnection(url, onFailure));
  return {
    async publisher() {
      const connection = connect();
      let sent = 0;
      const add = ({ payloadJson, payloadBytes }: Event, onId?: OnMessage): void => {
        const expected = ++sent;
        connection.send(`${ADD}$${payloadBytes}\r\n${payloadJson}\r\n`, (id) => {
          expectCount("stored messages", id, expected);
          onId?.(id);
        });
      };
      return {
        publish: (event) => new Promise((resolve) => add(event, resolve)),
        publishBatch: (events) =>
          new Promise((resolve) => {
            for (const [index, event] of events.entries())
              add(event, index === events.length - 1 ? resolve : undefined);
          }),
      };
    },

    subscribe: (subscribers) =>
      inWaves(subscribers, async ({ onMessage }) => {
        const connection = connect();
        let lastId = await connection.call(["XLEN", TOPIC]);
        const onId = (id: number): void => {
          lastId = id;
          onMessage(id);
        };
        const read = (): void =>
          connection.send(
            encodeCommand(["XREAD", "COUNT", PAGE_MESSAGES, "BLOCK", 0, "STREAMS", TOPIC, `0-${lastId}`]),
            onId,
            read,
          );
        read();
      }),

    async replayer(lastId) {
      const connection = connect();
      return (onMessage) => {
        let asked = 0;
        return inParallel(PAGES_IN_FLIGHT, async () => {
          while (asked < lastId) {
            const from = asked + 1;
            asked += PAGE_MESSAGES;
            await connection.call(["XRANGE", TOPIC, `0-${from}`, `0-${asked}`], onMessage);
          }
        });
      };
    },

    async consumers(workerCount) {
      const owner = connect();
      const connections = Array.from({ length: workerCount }, connect);
      return async (group) => {
        await owner.call(["XGROUP", "CREATE", TOPIC, group, 0]);
        return {
          workers: connections.map((connection, index) => worker(connection, group, `worker-${index}`)),
          remove: () => owner.call(["XGROUP", "DESTROY", TOPIC, group]),
        };
      };
    },
  };
}

function worker(connection: RedisConnection, group: string, name: string): Worker {
  let held: number[] = [];
  async function ack(): Promise<void> {
    const ids = held.map((id) => `0-${id}`);
    held = [];
    if (ids.length > 0) expectCount("accepted acks", await connection.call(["XACK", TOPIC, group, ...ids]), ids.length);
  }
  return {
    ack,
    async pull(limit) {
      const read = ["XREADGROUP", "GROUP", group, name, "COUNT", limit, "STREAMS", TOPIC, ">"];
      await Promise.all([ack(), connection.call(read, (id) => held.push(id))]);
      return held;
    },
  };
}
