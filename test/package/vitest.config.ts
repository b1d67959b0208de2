import { defineConfig } from "vitest/config";

// Apart from the other tests, because an install may compile SQLite, which takes minutes.
export default defineConfig({
  test: { include: ["test/package/*.test.ts"], testTimeout: 20 * 60_000, hookTimeout: 60_000 },
});
