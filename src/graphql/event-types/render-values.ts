import type { FieldNode, GraphQLObjectType } from "graphql";
import { checkerOf, type Misfit } from "../../model/event-types/checker.js";
import type {
  EnumType,
  InterfaceType,
  ObjectType,
  ScalarName,
  TypeRef,
  UnionType,
} from "../../model/event-types/definitions.js";
import { longText, readField, textOf } from "../../model/event-types/event-topic.js";
import { isJsonObject, type Json, stringifyWithin, toDouble } from "../../model/json/json.js";
import { formatDateTime, parseDateTime } from "../../model/time/date-time.js";
import { formatDuration, parseDuration } from "../../model/time/duration.js";
import type { Scope } from "../execute/renderer.js";
import { collectSubfields } from "../internals.js";

/** Gives a value's JSON text, or undefined if it does not fit. Then the nearest field that may be null is null. */
type Render<Value = Json> = (value: Value, pass: EventPass) => string | undefined;

/** Thrown to leave an event at once. */
export const OUT_OF_ROOM = Symbol("Out of room");

/** The state of rendering one event. All that is written is counted first, so its size also bounds the work. */
export class EventPass {
  /** `path` is in the result, and that of `misfit` is in the payload. Both are filled in on the way up. */
  readonly failures: { misfit: Misfit; path: (string | number)[] }[] = [];
  characters = 0;

  constructor(
    private readonly room: number,
    private readonly maxFailures: number,
  ) {}

  count(text: string): string {
    this.characters += text.length;
    if (this.characters > this.room) throw OUT_OF_ROOM;
    return text;
  }

  fail(ref: TypeRef, value: Json | undefined): undefined {
    if (this.failures.length === this.maxFailures) return;
    this.failures.push({ misfit: checkerOf(ref)(value) as Misfit, path: [] });
  }

  /** Renders a field or an item, which is at `key` in the result and at `jsonKey` in the payload. */
  member(render: Render<Json | undefined>, value: Json | undefined, key: Step, jsonKey: Step): string | undefined {
    const { failures } = this;
    const known = failures.length;
    const text = render(value, this);
    for (let index = known; index < failures.length; index++) {
      failures[index]?.path.unshift(key);
      failures[index]?.misfit.path.unshift(jsonKey);
    }
    return text;
  }
}

type Step = string | number;

/**
 * Compiles the selections within one `event` field. Each is compiled for a type when a payload first has that type
 * there, since unions within unions have too many combinations to compile them all.
 */
export class SelectionCompiler {
  readonly #roots = new Map<ObjectType, Render>();
  readonly #objects = new Map<string, Render>();
  readonly #nodeNumbers = new Map<FieldNode, number>();

  constructor(private readonly scope: Scope) {}

  root(type: ObjectType, nodes: readonly FieldNode[]): Render {
    const render = this.#roots.get(type) ?? this.#object(type, nodes);
    this.#roots.set(type, render);
    return render;
  }

  #nullable(ref: TypeRef, nodes: readonly FieldNode[]): Render<Json | undefined> {
    const render = this.#nonNull(ref, nodes);
    if (ref.isRequired) return (value, pass) => (value == null ? pass.fail(ref, value) : render(value, pass));
    return (value, pass) => (value == null ? undefined : render(value, pass)) ?? pass.count("null");
  }

  #nonNull(ref: TypeRef, nodes: readonly FieldNode[]): Render {
    if (ref.kind === "scalar") return leaf(ref, SCALAR_TEXTS[ref.name]);
    if (ref.kind === "list") return list(ref, this.#nullable(ref.item, nodes));
    const { type } = ref;
    if (type.kind === "enum") return leaf(ref, enumTexts(type));
    return type.kind === "object" ? this.#object(type, nodes) : this.#abstract(ref, type, nodes);
  }

  #abstract(ref: TypeRef, { possibleTypes }: InterfaceType | UnionType, nodes: readonly FieldNode[]): Render {
    const byName = new Map<Json | undefined, Render>();
    return (value, pass) => {
      const name = isJsonObject(value) ? value.__typename : undefined;
      let render = byName.get(name);
      if (render === undefined) {
        const type = possibleTypes.find((each) => each.name === name);
        if (type === undefined) return pass.fail(ref, value);
        render = this.#object(type, nodes);
        byName.set(name, render);
      }
      return render(value, pass);
    };
  }

  #object(type: ObjectType, nodes: readonly FieldNode[]): Render {
    for (const node of nodes) if (!this.#nodeNumbers.has(node)) this.#nodeNumbers.set(node, this.#nodeNumbers.size);
    const key = `${type.name} ${nodes.map((node) => this.#nodeNumbers.get(node))}`;
    let members: Member[] | undefined;
    const render: Render =
      this.#objects.get(key) ??
      ((value, pass) => {
        if (!isJsonObject(value)) return pass.fail({ kind: "named", type, isRequired: true }, value);
        members ??= this.#members(type, nodes);
        let text = "{";
        for (const { label, responseKey, field, render } of members) {
          const member = field && readField(value, field);
          const memberText = pass.member(render, member, responseKey, field?.jsonName ?? "");
          if (memberText === undefined) return undefined;
          text += pass.count(label) + memberText;
        }
        return text + pass.count("}");
      });
    this.#objects.set(key, render);
    return render;
  }

  #members(type: ObjectType, nodes: readonly FieldNode[]): Member[] {
    const { deps, fragments, variables } = this.scope;
    const served = deps.schema.getType(type.servedName) as GraphQLObjectType;
    const typename = `"${type.servedName}"`;
    return [...collectSubfields(deps.schema, fragments, variables, served, nodes)].map(([responseKey, own], index) => {
      // After validation, the only field that a type does not list is __typename.
      const field = type.fields.find(({ name }) => name === own[0]?.name.value);
      const render: Member["render"] = field ? this.#nullable(field.type, own) : (_, pass) => pass.count(typename);
      return { label: `${index === 0 ? "" : ","}"${responseKey}":`, responseKey, field, render };
    });
  }
}

interface Member {
  /** The comma, if any, and the response key. */
  label: string;
  responseKey: string;
  field: ObjectType["fields"][number] | undefined;
  render: Render<Json | undefined>;
}

function list(ref: TypeRef, renderItem: Render<Json | undefined>): Render {
  return (items, pass) => {
    if (!Array.isArray(items)) return pass.fail(ref, items);
    let text = "[";
    for (let index = 0; index < items.length; index++) {
      const itemText = pass.member(renderItem, items[index], index, index);
      if (itemText === undefined) return undefined;
      text += index === 0 ? itemText : pass.count(",") + itemText;
    }
    return text + pass.count("]");
  };
}

/** A value fits by the rule that a publish goes by. graphql-js would also serve 1 as the Boolean true. */
function leaf(ref: TypeRef, toText: (value: Json) => string): Render {
  const check = checkerOf(ref);
  return (value, pass) => (check(value) === undefined ? pass.count(toText(value)) : pass.fail(ref, value));
}

const textsByEnum = new WeakMap<EnumType, Map<Json, string>>();

function enumTexts(type: EnumType): (value: Json) => string {
  const texts = textsByEnum.get(type) ?? new Map(type.values.map(({ jsonName, name }) => [jsonName, `"${name}"`]));
  textsByEnum.set(type, texts);
  return (value) => texts.get(value) as string;
}

const SCALAR_TEXTS: Record<ScalarName, (value: Json) => string> = {
  ID: (value) => JSON.stringify(textOf(value)),
  String: (value) => JSON.stringify(value),
  Boolean: String,
  Int: (value) => String(toDouble(value)),
  Float: (value) => String(toDouble(value)),
  Long: longText,
  DateTime: (value) => `"${formatDateTime(parseDateTime(toDouble(value)))}"`,
  Duration: (value) => `"${formatDuration(parseDuration(toDouble(value)))}"`,
  JSON: (value) => stringifyWithin(value, Number.POSITIVE_INFINITY) as string,
};
