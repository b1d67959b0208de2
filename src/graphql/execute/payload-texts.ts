// A published payload is stored as text, so one that arrives as compact JSON is never parsed.
import { Kind, type OperationDefinitionNode, type TypeNode, visit } from "graphql";
import { scanCompactJson } from "../../model/json/compact.js";
import { isJsonObject, type Json, type JsonObject, RawJson } from "../../model/json/json.js";
import { parseJson } from "../../model/json/parse.js";
import type { Limits } from "../../model/limits.js";
import type { Fragments } from "../document.js";

/** Members named `payload` that lie deeper than the socket's message, its own `payload`, and `variables`. */
const PAYLOAD_MEMBERS = { name: Buffer.from("payload"), belowDepth: 3 };
const INPUT_ARGUMENTS: readonly string[] = ["input", "inputs"];

/**
 * Parses a socket's message that starts an operation, and leaves the `payload` of each input in its variables as
 * `RawJson`. Undefined for any other message, and for one that must be parsed whole. Takes valid UTF-8.
 */
export function parseLeavingPayloads(data: Buffer, limits: Limits): { message: Json; values: number } | undefined {
  const rules = { maxDepth: limits.maxPayloadDepth, maxValues: limits.maxRequestValues, wanted: PAYLOAD_MEMBERS };
  const compact = scanCompactJson(data, rules);
  if (compact === undefined || compact.spans.length === 0) return undefined;

  const { spans, values } = compact;
  let withoutPayloads = "";
  for (let index = 0; index < spans.length; index += 2) {
    withoutPayloads += `${data.toString("utf8", spans[index - 1] ?? 0, spans[index])}0`;
  }
  const message = parseJson(withoutPayloads + data.toString("utf8", spans.at(-1)));
  if (!isJsonObject(message) || (message.type !== "subscribe" && message.type !== "start")) return undefined;
  const variables = isJsonObject(message.payload) ? message.payload.variables : undefined;
  if (!isJsonObject(variables)) return undefined;

  let next = 0;
  for (const name in variables) {
    for (const input of inputsIn(variables[name])) {
      // Decoded afresh, since a slice of one long string would keep all of that in memory.
      input.payload = new RawJson(data.toString("utf8", spans[next++], spans[next++]));
    }
  }
  // If spans are left over, some `payload` was not that of an input.
  return next === spans.length ? { message, values } : undefined;
}

/** The variables that cannot keep their payloads as text: all but those that are used only as a publish's input. */
export function variablesToParse(operation: OperationDefinitionNode, fragments: Fragments): string[] {
  // Within a literal for a JSON argument, a variable of any type is valid.
  const usedElsewhere = new Set<string>();
  for (const { selectionSet } of [operation, ...Object.values(fragments)]) {
    visit(selectionSet, {
      Argument({ name, value }) {
        const items = value.kind === Kind.LIST ? value.values : [value];
        const isInput = INPUT_ARGUMENTS.includes(name.value) && items.every(({ kind }) => kind === Kind.VARIABLE);
        return isInput ? false : undefined;
      },
      Variable: ({ name }) => void usedElsewhere.add(name.value),
    });
  }
  return (operation.variableDefinitions ?? [])
    .filter(({ variable, type }) => usedElsewhere.has(variable.name.value) || nameOf(type) !== "PublishInput")
    .map(({ variable }) => variable.name.value);
}

function nameOf(type: TypeNode): string {
  return type.kind === Kind.NAMED_TYPE ? type.name.value : nameOf(type.type);
}

/** Parses what `parseLeavingPayloads` left in one variable. */
export function parsePayloadTexts(variable: unknown): void {
  for (const input of inputsIn(variable)) {
    if (input.payload instanceof RawJson) input.payload = parseJson(input.payload.text);
  }
}

function inputsIn(variable: unknown): JsonObject[] {
  if (Array.isArray(variable)) return variable.filter(hasPayload);
  return hasPayload(variable) ? [variable] : [];
}

function hasPayload(value: unknown): value is JsonObject {
  return isJsonObject(value) && value.payload !== undefined;
}
