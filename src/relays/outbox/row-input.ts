import type { PublishInput } from "../../client/index.js";
import { charsetOf, payloadKindOf } from "../../model/content-type.js";
import { decodeText } from "../../model/decode.js";
import { badInput, messageOf, quote } from "../../model/errors.js";
import { RawJson } from "../../model/json/json.js";
import { checkTopic, isReserved } from "../../model/topics/topics.js";
import { MAX_ROW_BYTES, type Row, type RowKey } from "./source.js";

/** Throws BAD_USER_INPUT for a row that makes no message. */
export function toInput(row: Row): PublishInput {
  const { uid, key, bytes } = row;
  const topic = row.topic ?? "";
  const contentType = row.contentType?.trim() || "application/json";
  if (!uid)
    throw badInput("The row has no uid, so it could not be told from another with its id. Give it a random one.");
  if (bytes > MAX_ROW_BYTES) {
    throw badInput(`The row is ${bytes} bytes; the limit is ${MAX_ROW_BYTES}. Publish a link to its body instead.`);
  }
  // No grant covers an invalid or reserved topic, so the broker might answer FORBIDDEN, which is retried for ever.
  checkTopic(topic);
  if (isReserved(topic)) throw badInput(`Topic ${quote(topic)} begins with "$", which is for the broker's own.`);
  const headers = row.headers?.trim() ? readJson("headers", row.headers, 'Write {"name": "value"}.') : undefined;
  return {
    topic,
    key,
    contentType,
    payload: toPayload(row, contentType),
    // The broker checks their shape.
    headers: headers as PublishInput["headers"],
    idempotencyKey: idempotencyKeyOf(row),
  };
}

/** The same from every relay, and at every try. */
export function idempotencyKeyOf({ id, uid }: RowKey): string {
  return `outbox:${id}:${uid}`;
}

function toPayload({ payload, textEncoding }: Row, contentType: string): unknown {
  if (payload === null) return null;
  const kind = payloadKindOf(contentType);
  const isBlob = typeof payload !== "string" && textEncoding === undefined;
  if (kind === "bytes" && isBlob) return Buffer.from(payload).toString("base64");
  const text =
    typeof payload === "string"
      ? payload
      : decodeText(payload, {
          subject: "The payload",
          advice: 'For bytes, store a blob, and give a content_type such as "application/octet-stream".',
          charset: textEncoding ?? charsetOf(contentType),
          isJson: kind === "json",
          keepsBom: !isBlob,
        });
  return kind === "json" ? readJson("payload", text, 'For text, give the content_type "text/plain".') : text;
}

function readJson(column: string, stored: string, advice: string): RawJson {
  const text = stored.replace(/^\uFEFF/, "");
  try {
    JSON.parse(text);
    return new RawJson(text);
  } catch (error) {
    throw badInput(`The ${column} column is not JSON: ${messageOf(error).replace(/\p{Cc}/gu, " ")}. ${advice}`);
  }
}
