import type { Gap, Message } from "../../client/index.js";
import { RawJson } from "../../model/json/json.js";

/** The message as programs get it: its payload once, with every digit. */
export function exactMessage({ payloadText, ...message }: Message): object {
  const { id, topic, key, payload: _rounded, ...rest } = message;
  return { id, topic, key, payload: new RawJson(payloadText), ...rest };
}

export function describeMessage({ createdAt, id, topic, key, payloadText }: Message): string {
  return [createdAt, id, topic, ...(key === null ? [] : [`key=${key}`]), payloadText].join("  ");
}

const CAUSES: Record<Gap["reason"], string> = {
  RETENTION: "a policy removed them",
  DELETED: "their topic was deleted",
  LOG_REPLACED: "the log was recreated or restored",
};

export function describeGap({ afterId, throughId, reason }: Gap): string {
  return `Gap: messages after ${afterId} and through ${throughId} may be gone, since ${CAUSES[reason]} (${reason}).`;
}
