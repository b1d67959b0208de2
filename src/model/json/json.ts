/** JSON text that is spliced into output as it stands: a stored payload, or a number that a double would change. */
export class RawJson {
  constructor(readonly text: string) {}
}

const RAW_JSON = Symbol.for("tailwater.RawJson");
Object.defineProperty(RawJson.prototype, RAW_JSON, { value: true });

/** For an application's values. Unlike `instanceof`, it accepts those of both `tailwater` and `tailwater-client`. */
export function isRawJson(value: unknown): value is RawJson {
  return typeof value === "object" && value !== null && RAW_JSON in value;
}

/** In parsed input, a `RawJson` is a number, or the whole payload of a publish. */
export type Json = null | boolean | number | string | RawJson | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof RawJson);
}

/** The number written as `text`, as a double if that would be written the same way. */
export function jsonNumber(text: string): number | RawJson {
  const double = Number(text);
  return String(double) === text ? double : new RawJson(text);
}

/** Rounds a number that was kept exact. Any other value stays as it is. */
export function toDouble<Value>(value: Value | RawJson): Value | number {
  return value instanceof RawJson ? Number(value.text) : value;
}

/** `JSON.stringify` that splices `RawJson`. It recurses, so check the depth of outside input first. */
export function stringifyJson(value: unknown): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value) ?? "null";
  if (value instanceof RawJson) return value.text;
  if (Array.isArray(value)) return `[${value.map(stringifyJson).join(",")}]`;
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  return `{${members.map(([key, member]) => `${JSON.stringify(key)}:${stringifyJson(member)}`).join(",")}}`;
}

/** The value as JSON text, or undefined if its arrays and objects nest deeper than `maxDepth`. */
export function stringifyWithin(value: Json, maxDepth: number): string | undefined {
  const shape = inspect(value, maxDepth);
  if (shape === "too deep") return undefined;
  return shape === "plain" ? JSON.stringify(value) : stringifyJson(value);
}

type Shape = "plain" | "has raw text" | "too deep";

function inspect(value: Json, depthLeft: number): Shape {
  if (typeof value !== "object" || value === null) return "plain";
  if (value instanceof RawJson) return "has raw text";
  if (depthLeft === 0) return "too deep";
  let shape: Shape = "plain";
  for (const member of Array.isArray(value) ? value : Object.values(value)) {
    if (typeof member !== "object") continue;
    const memberShape = inspect(member, depthLeft - 1);
    if (memberShape === "too deep") return memberShape;
    if (memberShape !== "plain") shape = memberShape;
  }
  return shape;
}
