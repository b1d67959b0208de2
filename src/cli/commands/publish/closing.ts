import type { Payload } from "./payloads.js";

/** Marks the last payload to close the topic. It reads ahead to find it, so it is not for a pipe, which may be slow. */
export async function* closingWithLast(groups: AsyncIterable<Payload[]>): AsyncGenerator<Payload[]> {
  let held: Payload[] = [];
  try {
    for await (const group of groups) {
      if (group.length === 0) continue;
      yield held;
      held = group;
    }
  } catch (error) {
    yield held;
    throw error;
  }
  yield held.map((payload) => (payload === held.at(-1) ? { ...payload, closesTopic: true } : payload));
}
