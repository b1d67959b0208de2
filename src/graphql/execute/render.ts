import {
  type FieldNode,
  type FragmentDefinitionNode,
  type GraphQLField,
  GraphQLID,
  type GraphQLLeafType,
  type GraphQLObjectType,
  type GraphQLOutputType,
  isLeafType,
  isListType,
  isNonNullType,
  isObjectType,
} from "graphql";
import { collectSubfields } from "graphql/execution/collectFields.js";
import { stringifyJson } from "../../model/json/json.js";
import type { Message } from "../../model/message.js";
import { formatId } from "../../model/position.js";
import { LONG_VALUE_LENGTH, type ResultSizeLimiter } from "../limits/result-size.js";
import { PLAIN_TYPES } from "../schema/resolvers.js";
import { schema } from "../schema/schema.js";
import { RenderCache } from "./render-cache.js";
import type { Variables } from "./variables.js";

/** Turns a value straight into the JSON text that graphql-js would give for one selection. */
export interface Renderer {
  /** With `isShared`, each message's text is kept for other readers with the same selection. */
  readonly render: (value: unknown, isShared: boolean, limiter: ResultSizeLimiter) => string;
  /** Equal for selections that give equal text, however their documents are written. */
  readonly signature: string;
}

interface Scope {
  fragments: Record<string, FragmentDefinitionNode>;
  variables: Variables;
}

const messageTexts = new RenderCache<string>();

/** Undefined if the selection reaches a type that is not plain data. */
export function compileRenderer(
  type: GraphQLOutputType,
  nodes: readonly FieldNode[],
  scope: Scope,
): Renderer | undefined {
  const renderer = compilePresent(isNonNullType(type) ? type.ofType : type, nodes, scope);
  if (renderer === undefined) return undefined;
  const { render, signature } = renderer;
  const renderNull = (): string => {
    if (isNonNullType(type)) throw new Error(`The non-null field ${nodes[0]?.name.value} was resolved to null.`);
    return "null";
  };
  return {
    signature,
    render: (value, isShared, limiter) => (value == null ? renderNull() : render(value, isShared, limiter)),
  };
}

function compilePresent(type: GraphQLOutputType, nodes: readonly FieldNode[], scope: Scope): Renderer | undefined {
  if (isLeafType(type)) return { signature: "", render: compileLeaf(type) };
  if (isListType(type)) {
    const item = compileRenderer(type.ofType, nodes, scope);
    return (
      item && {
        signature: item.signature,
        render: (list, isShared, limiter) => renderList(list as unknown[], item, isShared, limiter),
      }
    );
  }
  if (!isObjectType(type) || !PLAIN_TYPES.has(type.name)) return undefined;
  const object = compileObject(type, nodes, scope);
  return object && type.name === "Message" ? sharingText(object) : object;
}

/** Ids are most of the numbers, and neighbours in the log tend to share their topic and their time. */
function compileLeaf(type: GraphQLLeafType): Renderer["render"] {
  const isId = type === GraphQLID;
  let last: { value: unknown; text: string } | undefined;
  return (value, _, limiter) => {
    if (isId && typeof value === "number") return limiter.short(`"${formatId(value)}"`);
    if (last !== undefined && value === last.value) return limiter.short(last.text);
    const text = limiter.leaf(type.serialize(value));
    const isShort = typeof value === "number" || (typeof value === "string" && value.length <= LONG_VALUE_LENGTH);
    if (isShort) last = { value, text };
    return text;
  };
}

function renderList(
  list: readonly unknown[],
  { render }: Renderer,
  isShared: boolean,
  limiter: ResultSizeLimiter,
): string {
  let text = "";
  for (const item of list)
    text += text === "" ? render(item, isShared, limiter) : `,${render(item, isShared, limiter)}`;
  return `[${text}]`;
}

interface Member extends Renderer {
  /** The comma, if any, and the response key. */
  label: string;
  resolve: (source: unknown) => unknown;
}

function compileObject(type: GraphQLObjectType, nodes: readonly FieldNode[], scope: Scope): Renderer | undefined {
  const members: Member[] = [];
  for (const [responseKey, fieldNodes] of collectSubfields(schema, scope.fragments, scope.variables, type, nodes)) {
    const name = (fieldNodes[0] as FieldNode).name.value;
    const field = type.getFields()[name];
    const renderer = field ? compileRenderer(field.type, fieldNodes, scope) : { signature: "", render: stringifyJson };
    if (renderer === undefined) return undefined;
    members.push({
      label: `${members.length === 0 ? "" : ","}"${responseKey}":`,
      // After validation, the only field that a type does not list is __typename.
      resolve: field ? resolverOf(field) : () => type.name,
      render: renderer.render,
      signature: `${responseKey}:${name}${renderer.signature}`,
    });
  }
  return {
    signature: `{${members.map((member) => member.signature).join()}}`,
    render(source, isShared, limiter) {
      let text = "{";
      for (const { label, resolve, render } of members) text += label + render(resolve(source), isShared, limiter);
      return `${text}}`;
    },
  };
}

function resolverOf({ name, resolve }: GraphQLField<unknown, unknown>): Member["resolve"] {
  return (resolve as Member["resolve"] | undefined) ?? ((source) => (source as Record<string, unknown>)[name]);
}

function sharingText({ signature, render }: Renderer): Renderer {
  return {
    signature,
    render: (message, isShared, limiter) =>
      isShared
        ? messageTexts.get(signature, message as Message, () => render(message, false, limiter))
        : render(message, false, limiter),
  };
}
