import { startPostgres } from "../postgres/server.js";

/** One server for all the tests that do not need to break it. Each has a schema of its own there. */
export async function setup({ provide }) {
  const given = process.env.TAILWATER_TEST_POSTGRES_URL;
  const server = given ? undefined : await startPostgres({ max_connections: "300" });
  provide("postgresUrl", given || server.url);
  return () => server?.remove();
}
