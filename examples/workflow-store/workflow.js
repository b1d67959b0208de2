// Defines, invokes and cancels workflows.
import { createClient } from "tailwater/client";
import { cancel, define, invoke, putPolicies } from "./store.js";

const client = createClient({ url: process.env.TAILWATER_URL });
const [command, name, ...rest] = process.argv.slice(2);

try {
  if (command === "define" && rest.length > 0) {
    await putPolicies(client);
    console.log(`Version ${await define(client, name, rest)}`);
  } else if (command === "invoke" && rest.length === 1) {
    const topic = await invoke(client, name, rest[0]);
    console.log(topic);
    // The loop ends by itself, since the last event closes the topic.
    for await (const { payload } of client.subscribe(topic, { lastMessageId: "0" })) {
      console.log(JSON.stringify(payload));
      process.exitCode = payload.type === "InvocationCompleted" ? 0 : 1;
    }
  } else if (command === "cancel" && name?.startsWith("invocations.")) {
    console.log((await cancel(client, name)) ? "Canceled" : "It is not running");
  } else {
    throw new Error("Usage: workflow.js define NAME FUNCTION... | invoke NAME TEXT | cancel invocations.ID");
  }
} catch (error) {
  console.error(error.message);
  process.exitCode = 2;
}
