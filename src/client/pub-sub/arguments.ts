import { badInput, quote } from "../../model/errors.js";
import type { PubSubOptions, PubSubPublishOptions } from "./types.js";

const PUBLISH_OPTIONS: readonly string[] = ["idempotencyKey", "ttl", "owner", "signal"];

/**
 * Reads what follows the topic in a call of `publish`. Two arguments are an id and a payload, unless the first cannot
 * be an id and the second can be options.
 */
export function readPublishArguments(
  name: string,
  args: readonly unknown[],
): { topic: string; payload: unknown; options: PubSubPublishOptions } {
  const [first, second] = args;
  const startsWithPayload = args.length < 2 || (args.length === 2 && isPayload(first) && isPublishOptions(second));
  const [id, payload, options = {}] = startsWithPayload ? [undefined, ...args] : args;
  return { topic: topicFor(name, id), payload, options: checkPublishOptions(options) };
}

/** Reads what follows the topic in a call of `subscribe`: an id, options, or both. */
export function readSubscribeArguments(
  name: string,
  args: readonly unknown[],
): { topic: string; options: PubSubOptions } {
  const [id, options] = typeof args[0] === "object" ? [undefined, ...args] : args;
  if (typeof options === "function") throw callbackError(name, "its options");
  return { topic: topicFor(name, id), options: options ?? {} };
}

export function checkPublishOptions(options: unknown): PubSubPublishOptions {
  if (isPublishOptions(options)) return options;
  throw badInput(`The options of publish must be an object with any of ${PUBLISH_OPTIONS.join(", ")}.`);
}

/**
 * The id becomes the last segment. It often comes from a client, so what would make it a wildcard, or several segments,
 * or no name at all, is percent-encoded. So are the same characters in the name, except its dots.
 */
export function topicFor(name: string, id?: unknown): string {
  if (typeof name !== "string")
    throw badInput(`A topic's name must be a string, and this is of the type ${typeof name}.`);
  if (typeof id === "function") throw callbackError(name, "an id");
  if (typeof id === "object" && id !== null && id.toString === Object.prototype.toString) {
    const advice = `If it is the payload, the options after it may only be ${PUBLISH_OPTIONS.join(", ")}.`;
    throw badInput(`${quote(name)} was given an object where an id belongs. ${advice}`);
  }
  const encode = (character: string): string =>
    `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
  const stem = name.replace(/^\$|[\s\p{Cc}\p{Cs}*>%]/gu, encode);
  return id === undefined ? stem : `${stem}.${String(id).replace(/[\s\p{Cc}\p{Cs}*>%.]/gu, encode) || "%"}`;
}

function isPayload(value: unknown): boolean {
  return typeof value === "object" && value !== null;
}

function isPublishOptions(value: unknown): value is PubSubPublishOptions {
  return isPayload(value) && Object.keys(value as object).every((key) => PUBLISH_OPTIONS.includes(key));
}

function callbackError(name: string, expected: string): Error {
  const advice = "Loop over what subscribe returns, or use createPubSubEngine(), whose subscribe takes a callback.";
  return badInput(`${quote(name)} was given a function in place of ${expected}. ${advice}`);
}
