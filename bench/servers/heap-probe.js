// Loaded into each Node server. On a signal it collects garbage, and prints what the main thread still holds.
process.on("SIGUSR2", () => {
  // The second collection takes what the first one's finalisers let go.
  globalThis.gc();
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  console.log(`heap bytes: ${heapUsed + external}`);
});
