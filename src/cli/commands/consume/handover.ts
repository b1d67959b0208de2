import type { Delivery, Message } from "../../../client/index.js";
import { payloadKindOf } from "../../../model/content-type.js";
import { escapeControls, toJsonLine } from "../../output/escape.js";
import { exactMessage } from "../../output/message-format.js";

/** Well under what systems allow for one variable. */
const MAX_KEY_LENGTH = 16_384;

/** What a command reads on its stdin. */
export function inputFor(message: Message, isPayloadOnly: boolean): string | Buffer {
  if (!isPayloadOnly) return `${toJsonLine(exactMessage(message))}\n`;
  const kind = payloadKindOf(message.contentType);
  if (kind === "json") return `${escapeControls(message.payloadText)}\n`;
  const text = (message.payload as string | null) ?? "";
  return kind === "text" ? text : Buffer.from(text, "base64");
}

/** None is the variable of a flag, so that a command which runs `tailwater publish` inherits no key by accident. */
export function variablesFor(consumer: string, { message, attempt }: Delivery): NodeJS.ProcessEnv {
  const { id, topic, key } = message;
  // Such a key would keep the command from starting, and one message would stop every worker.
  const isUsable = key !== null && !key.includes("\0") && key.length <= MAX_KEY_LENGTH;
  return {
    TAILWATER_CONSUMER: consumer,
    TAILWATER_MESSAGE_ID: id,
    TAILWATER_MESSAGE_TOPIC: topic,
    TAILWATER_MESSAGE_KEY: isUsable ? key : undefined,
    TAILWATER_MESSAGE_ATTEMPT: String(attempt),
  };
}
