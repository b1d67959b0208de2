import { badInput } from "./errors.js";
import { isLongerThan } from "./text.js";

/** What a token, or `authenticate`, says about a client. */
export type Claims = Readonly<Record<string, unknown>>;

export const MAX_IDENTIFIER_BYTES = 512;

export function checkUser(user: unknown): string {
  return checkIdentifier("user", user);
}

/** For the names of users and schedules, and the ids of tokens. They are stored as SQL text, and in indexes. */
export function isIdentifier(text: unknown): text is string {
  return (
    typeof text === "string" &&
    text !== "" &&
    !isLongerThan(text, MAX_IDENTIFIER_BYTES) &&
    !/[\p{Cc}\p{Cs}]/u.test(text)
  );
}

export function checkIdentifier(what: string, text: unknown): string {
  if (isIdentifier(text)) return text;
  throw badInput(`The ${what} must be a string of 1 to ${MAX_IDENTIFIER_BYTES} bytes, with no control characters.`);
}
