import type { Connection } from "./connection.js";
import { nextInputJson } from "./events.js";
import { inParallel } from "./parallel.js";

const PUBLISH = "mutation ($input: PublishInput!) { publish(input: $input) { id } }";
const PUBLISH_BATCH = "mutation ($inputs: [PublishInput!]!) { publishBatch(inputs: $inputs) { id } }";
const PRELOAD_BATCH_SIZE = 500;
const PRELOAD_BATCHES_IN_FLIGHT = 4;

/** Resolves to the message's id. */
export async function publishOne(connection: Connection, inputJson = nextInputJson()): Promise<number> {
  const data = await connection.request<{ publish: { id: string } }>(PUBLISH, `{"input":${inputJson}}`);
  return parseId(data.publish);
}

/** Resolves to the last message's id. */
export async function publishBatch(connection: Connection, size: number): Promise<number> {
  const variablesJson = `{"inputs":[${Array.from({ length: size }, () => nextInputJson()).join(",")}]}`;
  const { publishBatch: results } = await connection.request<{ publishBatch: { id: string }[] }>(
    PUBLISH_BATCH,
    variablesJson,
  );
  if (results.length !== size) throw new Error(`A batch of ${size} got ${results.length} results.`);
  return parseId(results.at(-1));
}

/** Fills the log, and resolves to the highest id in it. */
export async function preload(connection: Connection, messageCount: number): Promise<number> {
  let remaining = messageCount;
  let highestId = 0;
  await inParallel(PRELOAD_BATCHES_IN_FLIGHT, async () => {
    while (remaining > 0) {
      const size = Math.min(remaining, PRELOAD_BATCH_SIZE);
      remaining -= size;
      const id = await publishBatch(connection, size);
      highestId = Math.max(highestId, id);
    }
  });
  return highestId;
}

function parseId(result: { id: string } | undefined): number {
  const id = Number(result?.id);
  if (!(id > 0)) throw new Error(`A publish was answered with ${JSON.stringify(result)}.`);
  return id;
}
