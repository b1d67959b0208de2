import type { ConnectionPool } from "../load/pool.js";
import type { Driver } from "./driver.js";
import { graphqlDriver } from "./graphql.js";
import { jetStreamDriver } from "./jetstream.js";
import { redisDriver } from "./redis.js";
import { sqliteDriver } from "./sqlite.js";

const BY_PROTOCOL: Record<string, (pool: ConnectionPool) => Driver> = {
  "http:": graphqlDriver,
  "nats:": jetStreamDriver,
  "redis:": redisDriver,
  "file:": sqliteDriver,
};

export function driverFor(pool: ConnectionPool): Driver {
  const [url] = pool.server.urls;
  const create = url && BY_PROTOCOL[url.protocol];
  if (!create) throw new Error(`There is no driver for ${url}.`);
  return create(pool);
}
