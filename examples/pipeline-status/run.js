// Runs shell commands as the steps of a pipeline, and publishes each change of its status.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createClient } from "tailwater/client";

const [group, name, ...steps] = process.argv.slice(2);
if (steps.length === 0) {
  console.error("Usage: run.js GROUP NAME STEP...");
  process.exit(2);
}

const client = createClient({ url: process.env.TAILWATER_URL ?? "http://127.0.0.1:7777" });
const run = randomUUID().slice(0, 8);
const report = (status, step) =>
  client.publish({ topic: `pipelines.${group}.${name}`, key: run, payload: { group, name, run, status, step } });

for (const step of steps) {
  await report("running", step);
  const [code] = await once(spawn(step, { shell: true, stdio: "inherit" }), "exit");
  if (code !== 0) {
    await report("failed", step);
    process.exit(1);
  }
}
await report("passed");
