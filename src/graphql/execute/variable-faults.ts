import {
  GraphQLError,
  type GraphQLInputObjectType,
  type GraphQLInputType,
  type GraphQLLeafType,
  isInputObjectType,
  isListType,
  isNonNullType,
  isRequiredInputField,
  isScalarType,
  isSpecifiedScalarType,
} from "graphql";
import { didYouMean } from "graphql/jsutils/didYouMean.js";
import { inspect } from "graphql/jsutils/inspect.js";
import { suggestionList } from "graphql/jsutils/suggestionList.js";
import { isJsonObject, type JsonObject, RawJson } from "../../model/json/json.js";

export interface Fault {
  /** Such as `.inputs[3].topic`. */
  path: string;
  /** The start of the value, as text. */
  value: string;
  error: Error;
}

const MAX_FAULTS = 10;
const MAX_SHOWN_LENGTH = 100;
const MAX_SHOWN_MEMBERS = 5;

/**
 * Finds why input is not valid. graphql-js does that too, but it copies the input, prints a bad value whole for each
 * of its faults, and compares a name of any length with those that it knows.
 */
export class FaultFinder {
  readonly faults: Fault[] = [];
  /** The input objects met, of which it looks at `maxObjects`. */
  objects = 0;
  readonly #path: (string | number)[] = [];

  constructor(private readonly maxObjects = Number.POSITIVE_INFINITY) {}

  /**
   * Gives the value with its exact numbers made ordinary, in place, wherever anything but one of our own scalars is
   * expected: 10.0 is a valid Int.
   */
  check(value: unknown, type: GraphQLInputType): unknown {
    if (value == null) {
      if (isNonNullType(type)) this.#add(value, `Expected non-nullable type "${type}" not to be null.`);
      return value;
    }
    if (isNonNullType(type)) return this.check(value, type.ofType);
    if (isListType(type)) {
      if (!Array.isArray(value)) return this.check(value, type.ofType);
      for (let index = 0; index < value.length && !this.#isFull; index++) this.#checkMember(value, index, type.ofType);
      return value;
    }
    if (!isInputObjectType(type)) return this.#checkLeaf(value, type);
    if (isJsonObject(value)) this.#checkObject(value, type);
    else this.#add(value, `Expected type "${type}" to be an object.`);
    return value;
  }

  get #isFull(): boolean {
    return this.faults.length >= MAX_FAULTS || this.objects > this.maxObjects;
  }

  #checkMember(parent: object, key: string | number, type: GraphQLInputType): void {
    const members = parent as Record<string | number, unknown>;
    this.#path.push(key);
    members[key] = this.check(members[key], type);
    this.#path.pop();
  }

  #checkObject(value: JsonObject, type: GraphQLInputObjectType): void {
    this.objects++;
    const fields = type.getFields();
    for (const name in fields) {
      const field = fields[name] as (typeof fields)[string];
      if (value[name] !== undefined) this.#checkMember(value, name, field.type);
      else if (isRequiredInputField(field))
        this.#add(value, `Field "${name}" of required type "${field.type}" was not provided.`);
    }
    for (const name in value) {
      if (this.#isFull) return;
      if (fields[name] !== undefined) continue;
      const suggestions = didYouMean(suggestionList(clip(name), Object.keys(fields)));
      this.#add(value, `Field "${clip(name)}" is not defined by type "${type}".${suggestions}`);
    }
  }

  #checkLeaf(given: unknown, type: GraphQLLeafType): unknown {
    const isOurs = isScalarType(type) && !isSpecifiedScalarType(type);
    const value = given instanceof RawJson && !isOurs ? Number(given.text) : given;
    try {
      // To graphql-js's own types, the start of a value is as valid as the whole.
      type.parseValue(isOurs ? value : abridge(value));
    } catch (error) {
      this.#add(value, error as Error);
    }
    return value;
  }

  #add(value: unknown, reason: string | Error): void {
    if (this.#isFull) return;
    const path = this.#path.map((key) => (typeof key === "number" ? `[${key}]` : `.${key}`)).join("");
    const error = typeof reason === "string" ? new GraphQLError(reason) : reason;
    this.faults.push({ path, value: inspect(abridge(value)), error });
  }
}

function abridge(value: unknown, depth = 0): unknown {
  if (value instanceof RawJson) return Number(value.text);
  if (typeof value === "string") return clip(value);
  if (typeof value !== "object" || value === null) return value;
  if (depth === 2) return "…";
  if (Array.isArray(value)) return value.slice(0, MAX_SHOWN_MEMBERS).map((item) => abridge(item, depth + 1));
  const names = namesOf(value);
  return Object.fromEntries(names.map((name) => [clip(name), abridge((value as JsonObject)[name], depth + 1)]));
}

/** Listing a large object's names is slow, and one object can have many faults. */
const firstNames = new WeakMap<object, string[]>();

function namesOf(value: object): string[] {
  const names = firstNames.get(value) ?? Object.keys(value).slice(0, MAX_SHOWN_MEMBERS);
  firstNames.set(value, names);
  return names;
}

function clip(text: string): string {
  return text.length > MAX_SHOWN_LENGTH ? `${text.slice(0, MAX_SHOWN_LENGTH)}…` : text;
}
