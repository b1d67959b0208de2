import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import { findPostgres } from "./test/support/postgres/server.js";
import { SUITES } from "./test/support/vitest/suites.js";
import { writerThreadFromSource } from "./test/support/vitest/writer-thread.js";

const alias = [
  // Vite would give our source graphql's ES build and our dependencies its CommonJS one, and the two do not mix.
  { find: /^graphql$/, replacement: "graphql/index.js" },
  // package.json would give the built file.
  { find: "#socket", replacement: fileURLToPath(new URL("src/client/socket/node.ts", import.meta.url)) },
];

export default defineConfig(({ mode }) => {
  if (!Object.hasOwn(SUITES, mode)) throw new Error(`--mode takes one of: ${Object.keys(SUITES).join(", ")}.`);
  const { sqlite, postgres } = SUITES[mode]();
  const projects = [{ name: "sqlite", ...sqlite }];
  if (postgres && hasPostgres()) {
    const globalSetup = ["test/support/vitest/postgres-setup.ts"];
    projects.push({ name: "postgres", ...postgres, env: { TAILWATER_TEST_STORE: "postgres" }, globalSetup });
  }

  return {
    test: {
      globalSetup: ["test/support/vitest/build-setup.ts"],
      // The projects do not extend this, since their own maxWorkers would beat the flag.
      maxWorkers: 2,
      projects: projects.map((project) => ({
        plugins: [writerThreadFromSource({ reusesThreads: mode === "fast" })],
        resolve: { alias },
        test: {
          testTimeout: 60_000,
          hookTimeout: 60_000,
          restoreMocks: true,
          ...project,
          env: { ...project.env, TAILWATER_TEST_SUITE: mode },
        },
      })),
    },
  };
});

function hasPostgres() {
  if (process.env.TAILWATER_TEST_POSTGRES_URL || findPostgres()) return true;
  const advice = "Install Postgres, or set TAILWATER_TEST_POSTGRES_URL.";
  if (process.env.CI === "true") throw new Error(`The tests need Postgres. ${advice}`);
  console.warn(`\nSKIPPED: all the tests on Postgres, since there is none on this machine. ${advice}\n`);
  return false;
}
