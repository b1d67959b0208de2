import type { IncomingMessage } from "node:http";
import type { GraphQLParams } from "graphql-yoga";
import { allowOnlyHash } from "../../../../graphql/persisted-queries.js";
import { mediaTypeOf } from "../../../../model/content-type.js";
import { badInput, messageOf } from "../../../../model/errors.js";
import { isJsonObject, type Json, RawJson } from "../../../../model/json/json.js";
import { parseJson } from "../../../../model/json/parse.js";
import type { MemoryReservation } from "../../../memory-reservation.js";
import { bodyToText } from "../body.js";

const FORM = "application/x-www-form-urlencoded";
const MAX_FORM_FIELDS = 1000;
const GRAPHQL = "application/graphql";
const BODY_TYPES: readonly string[] = ["application/json", "application/graphql+json", GRAPHQL, FORM];

export function hasKnownBodyType({ headers }: IncomingMessage): boolean {
  return BODY_TYPES.includes(mediaTypeOf(headers["content-type"] ?? ""));
}

/** Replaces Yoga's parsers, which round numbers. Yoga checks the shape of the result. */
export function toGraphQLParams(
  request: IncomingMessage,
  bytes: Buffer | undefined,
  reservation: MemoryReservation,
): GraphQLParams {
  if (bytes === undefined) return fromForm(new URL(request.url ?? "", "http://localhost").search, reservation);
  const contentType = request.headers["content-type"] ?? "";
  // A document and a form begin with an ASCII character, as JSON does.
  const text = bodyToText(bytes, contentType, "json");
  const mediaType = mediaTypeOf(contentType);
  if (mediaType === GRAPHQL) return { query: text };
  // `curl -d` calls whatever it sends a form.
  if (mediaType === FORM && !text.trimStart().startsWith("{")) return fromForm(text, reservation);
  const body = parse(reservation.reserveFor(text), "The request's body");
  if (!isJsonObject(body))
    throw badInput('The request\'s body must be one JSON object, such as {"query": "{ head }"}.');
  return toParams(body);
}

/** Yoga would take an exact number, such as 1.0, for the object that it expects. */
function toParams(fields: Record<string, unknown>): GraphQLParams {
  const name = ["variables", "extensions"].find((each) => fields[each] instanceof RawJson);
  if (name !== undefined) throw badInput(`${name} must be an object, not a number.`);
  allowOnlyHash(fields);
  return fields;
}

function fromForm(text: string, reservation: MemoryReservation): GraphQLParams {
  // Each field of a form costs as much as a JSON value, and only four have a meaning.
  if (text.split("&", MAX_FORM_FIELDS + 1).length > MAX_FORM_FIELDS) {
    throw badInput(`The form has over ${MAX_FORM_FIELDS} fields. Send query, variables and operationName.`);
  }
  const form = new URLSearchParams(text);
  const json = (name: string): Json | undefined =>
    form.get(name) ? parse(reservation.reserveFor(form.get(name) as string), name) : undefined;
  return toParams({
    query: form.get("query") ?? undefined,
    operationName: form.get("operationName") ?? undefined,
    variables: json("variables"),
    extensions: json("extensions"),
  });
}

function parse(text: string, what: string): Json {
  try {
    return parseJson(text);
  } catch (error) {
    throw badInput(`${what} is not valid JSON: ${messageOf(error)}.`);
  }
}
