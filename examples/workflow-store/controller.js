// Drives every invocation from one subscription. It keeps nothing but what it rebuilds from the log.
import { createClient } from "tailwater/client";
import { append, apply, INVOCATIONS, putPolicies } from "./store.js";

const { TAILWATER_URL, FUNCTIONS_URL = "http://127.0.0.1:4002" } = process.env;
const client = createClient({ url: TAILWATER_URL });
await putPolicies(client);

for (;;) {
  // A gap means that an invocation was collected before all of it had been read. A fresh read leaves it out.
  await control().catch((error) => {
    if (error.code !== "GAP") throw error;
  });
}

async function control() {
  const open = new Map();
  const changed = new Set();
  let isRebuilt = false;
  for await (const page of client.pages(INVOCATIONS, { lastMessageId: "0", limit: 1000 })) {
    for (const message of page.messages) {
      if (message.closesTopic) {
        open.delete(message.topic);
        changed.delete(message.topic);
      } else {
        open.set(message.topic, apply(open.get(message.topic), message));
        changed.add(message.topic);
      }
    }
    if (page.hasMore) continue;
    if (!isRebuilt) console.log(`Open invocations: ${open.size}`);
    for (const topic of changed) {
      const invocation = open.get(topic);
      // A task that was running before the restart has nobody waiting for it, so it starts again.
      if (!invocation.isRunning || !isRebuilt) step(invocation).catch((error) => console.error(topic, error));
    }
    changed.clear();
    isRebuilt = true;
  }
}

/** Each write expects the one before. So after a cancel, or once another controller has taken over, none lands. */
async function step({ topic, lastId, version, done, value }) {
  const task = (await client.message(version)).payload.tasks[done];
  if (task === undefined) return append(client, topic, lastId, { type: "InvocationCompleted", output: value });
  const startedId = await append(client, topic, lastId, { type: "TaskStarted", task });
  if (startedId === null) return;
  try {
    await append(client, topic, startedId, { type: "TaskSucceeded", task, output: await callFunction(task, value) });
  } catch (error) {
    await append(client, topic, startedId, { type: "InvocationFailed", task, reason: error.message });
  }
}

async function callFunction(name, input) {
  const url = `${FUNCTIONS_URL}/${encodeURIComponent(name)}`;
  const response = await fetch(url, { method: "POST", body: JSON.stringify(input) });
  if (!response.ok) throw new Error(`${response.status} ${await response.text()}`);
  return response.json();
}
