const END_BYTES = 512;
const ID = String.raw`"id"\s*:\s*("(?:[^"\\]|\\.)+")`;
const TYPE = String.raw`"type"\s*:\s*"subscribe"`;
const ID_FIRST = new RegExp(String.raw`^\s*\{\s*(?:${TYPE}\s*,\s*)?${ID}`);
const ID_LAST = new RegExp(String.raw`,\s*${ID}\s*(?:,\s*${TYPE}\s*)?\}\s*$`);

/** The id of a `subscribe` message that is too large to parse. It stands before the payload or after it. */
export function findOperationId(message: Buffer): string | undefined {
  const match =
    ID_FIRST.exec(message.subarray(0, END_BYTES).toString()) ?? ID_LAST.exec(message.subarray(-END_BYTES).toString());
  try {
    return JSON.parse(match?.[1] ?? "");
  } catch {
    return undefined;
  }
}
