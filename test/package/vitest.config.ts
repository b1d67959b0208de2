import { defineConfig } from "vitest/config";

// Apart from the other tests, because an install may compile SQLite, which takes minutes.
export default defineConfig({
  test: {
    include: ["test/package/**/*.test.ts"],
    // `npm pack` builds dist anew, under any other test that is reading it.
    fileParallelism: false,
    testTimeout: 20 * 60_000,
    hookTimeout: 5 * 60_000,
  },
});
