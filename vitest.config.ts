import { defineConfig } from "vitest/config";
import { findPostgres } from "./test/support/postgres-server.js";

const hasPostgres = Boolean(process.env.TAILWATER_TEST_POSTGRES_URL || findPostgres());
if (!hasPostgres) {
  const advice = "Install Postgres, or set TAILWATER_TEST_POSTGRES_URL.";
  if (process.env.CI === "true") throw new Error(`The tests need Postgres. ${advice}`);
  console.warn(`\nSKIPPED: all the tests on Postgres, since there is none on this machine. ${advice}\n`);
}

const sqlite = {
  name: "sqlite",
  include: ["test/**/*.test.ts"],
  exclude: ["test/package/**", "test/store/postgres/**"],
};
const postgres = {
  name: "postgres",
  // What the broker promises is tested on both stores, by the same files.
  include: ["test/behaviour/**/*.test.ts", "test/store/postgres/**/*.test.ts"],
  env: { TAILWATER_TEST_STORE: "postgres" },
  globalSetup: ["test/support/postgres-setup.ts"],
};

export default defineConfig({
  // Vite would give our source graphql's ES build and our dependencies its CommonJS one, and the two do not mix.
  resolve: { alias: [{ find: /^graphql$/, replacement: "graphql/index.js" }] },
  test: {
    globalSetup: ["test/support/build.ts"],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    maxWorkers: 2,
    projects: (hasPostgres ? [sqlite, postgres] : [sqlite]).map((test) => ({ extends: true, test })),
  },
});
