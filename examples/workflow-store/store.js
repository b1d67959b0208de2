// The event store. A workflow is a topic of its versions, and an invocation is a topic of what has happened to it.
import { randomUUID } from "node:crypto";

export const INVOCATIONS = "invocations.*";
const FINAL = ["InvocationCompleted", "InvocationFailed", "InvocationCanceled"];

export async function putPolicies(client) {
  await client.putPolicy({ pattern: "workflows.*", maxAge: null });
  // However long an invocation runs, it keeps its events. An hour after its last one, they all go.
  await client.putPolicy({ pattern: INVOCATIONS, maxAge: null, deleteAfterClose: "1h" });
}

/** Stores a new version of a workflow: the names of functions, each of which gets the output of the one before. */
export async function define(client, workflow, tasks) {
  if (!/^[\w-]+$/.test(workflow)) throw new Error("A workflow's name has only letters, digits, _ and -.");
  return (await client.publish({ topic: `workflows.${workflow}`, payload: { tasks } })).id;
}

/** Starts the latest version, and gives the invocation's topic. */
export async function invoke(client, workflow, input) {
  const version = (await client.topic(`workflows.${workflow}`))?.lastMessageId;
  if (!version) throw new Error(`There is no workflow "${workflow}". Define it first.`);
  const topic = `invocations.${randomUUID()}`;
  await append(client, topic, "0", { type: "InvocationCreated", version, input });
  return topic;
}

/** False if it had finished already. */
export async function cancel(client, topic) {
  for (;;) {
    const found = await client.topic(topic);
    if (found === null || found.closedAt !== null) return false;
    if (await append(client, topic, found.lastMessageId, { type: "InvocationCanceled" })) return true;
  }
}

/** Gives the event's id, or null if someone else has written since `expectedLastId`. */
export async function append(client, topic, expectedLastId, event) {
  try {
    return (await client.publish({ topic, expectedLastId, payload: event, close: FINAL.includes(event.type) })).id;
  } catch (error) {
    if (error.code === "CONFLICT") return null;
    throw error;
  }
}

/** An invocation's state after one more event. */
export function apply(state, { id, topic, payload: event }) {
  const next = { ...state, topic, lastId: id, isRunning: event.type === "TaskStarted" };
  if (event.type === "InvocationCreated") return { ...next, version: event.version, done: 0, value: event.input };
  if (event.type === "TaskSucceeded") return { ...next, done: next.done + 1, value: event.output };
  return next;
}
