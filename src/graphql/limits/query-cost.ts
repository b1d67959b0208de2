import {
  type FieldNode,
  type GraphQLField,
  type GraphQLObjectType,
  getNamedType,
  getNullableType,
  isListType,
  isObjectType,
  Kind,
  type OperationDefinitionNode,
  type SelectionSetNode,
  type ValueNode,
  valueFromASTUntyped,
} from "graphql";
import { getFieldDef } from "graphql/execution/execute.js";
import type { BrokerSettings } from "../../broker/settings.js";
import { shareOf } from "../../broker/subscribe/page.js";
import { measureJson } from "../../model/json/size.js";
import { limitExceeded } from "../../model/limits.js";
import { type Fragments, fieldsOf } from "../execute/fragments.js";
import { NESTED_READS } from "../execute/read-queue.js";
import type { Variables } from "../execute/variables.js";
import { schema } from "../schema/schema.js";
import { MESSAGES_PER_BATCH } from "../schema/subscriptions.js";
import { pageCopies } from "./copies.js";

type Count = (variables: Variables, settings: BrokerSettings) => number;

/** What a field counts for if it reads the store, or is a list of names. */
const COSTLY_FIELD = 25;
/** Topics share one read of the policies, and so stay out of the queue. */
const COSTLY_FIELDS: ReadonlySet<string> = new Set([...NESTED_READS, "Topic.policy"]);
/** An alias is repeated in each item of a list, so a long one counts for one more field with each of these. */
const CHARACTERS_PER_FIELD = 32;
/** The arguments that say how long a field's list is, or the lists just below it. */
const LENGTH_ARGUMENTS: readonly string[] = ["limit", "first", "inputs", "receipts"];
/** The lists of introspection, at about their average in our schema. */
const USUAL_LENGTHS: Record<string, number> = { types: 60, directives: 5, fields: 8, args: 2, inputFields: 2 };

/** Root fields that change something and give a message from the log, which may be as large as any. */
const TAKING_FIELDS: readonly string[] = ["pull", "deliveries", "ackMessage"];
/** Root fields that can give back what they were given. */
const ECHOING_FIELDS: readonly string[] = ["publish", "publishBatch", "reply"];

/** How much an operation could cost, so that one which could cost too much is refused before it has done anything. */
export class QueryCost {
  /** See `WaitingCaller.pageCopies`. */
  readonly pageCopies: number;
  /** Whether it is a write whose answer is loaded with a message from the log. */
  readonly takesMessages: boolean;
  /** Whether its result could hold a payload more often than `payload` and `payloadText` together do. */
  readonly hasManyCopies: boolean;
  readonly #fields: Count;
  readonly #reusedVariables: [name: string, uses: number][];
  readonly #writes: { root: FieldNode; copies: Copies }[];

  /** Takes a valid document within the limits, so that fragments neither cycle nor multiply. */
  constructor(
    { operation, selectionSet }: OperationDefinitionNode,
    private readonly fragments: Fragments,
  ) {
    const roots = fieldsOf(selectionSet, fragments);
    const perResult = this.#countFields(selectionSet, schema.getRootType(operation) as GraphQLObjectType, () => 1);
    const isBatched = operation === "subscription" && ["messages", "deliveries"].includes(roots[0]?.name.value ?? "");
    this.#fields = isBatched ? (...given) => MESSAGES_PER_BATCH.limit * perResult(...given) : perResult;
    this.#reusedVariables = [...this.#countUses(selectionSet, new Map())].filter(([, uses]) => uses > 1);
    this.pageCopies = pageCopies(selectionSet, fragments);
    this.takesMessages = roots.some(({ name }) => TAKING_FIELDS.includes(name.value));
    const copies = roots.map((root) => mostOf(this.#countCopies(root, { payload: 0, headers: 0, key: 0 })));
    this.hasManyCopies = sum(copies) > 3;
    const writes = roots
      .filter(({ name }) => TAKING_FIELDS.includes(name.value) || ECHOING_FIELDS.includes(name.value))
      .map((root) => ({ root, copies: this.#countCopies(root, { payload: 0, headers: 0, key: 0 }) }));
    // One plain echo is no larger than its request, and measuring it would slow every such publish.
    const isPlain = !this.takesMessages && sum(writes.map(({ copies }) => mostOf(copies))) <= 1;
    this.#writes = isPlain ? [] : writes;
  }

  check(variables: Variables, settings: BrokerSettings): void {
    if (this.#reusedVariables.length > 0) this.#checkReuse(variables, settings);
    const fields = this.#fields(variables, settings);
    if (fields > settings.maxResultFields) {
      const advice = "Lower its limit or first, or select less.";
      throw limitExceeded(settings, "maxResultFields", `The result could have ${fields} fields`, advice);
    }
    if (this.#writes.length > 0) this.#checkWrites(variables, settings);
  }

  /** A variable is sent once, but is checked, stored or compiled at each place where it stands. */
  #checkReuse(variables: Variables, settings: BrokerSettings): void {
    const sizes = this.#reusedVariables.map(([name, uses]) => ({ uses, ...measureJson(variables[name]) }));
    const finding = "Counted at each use, the variables come to";
    const bytes = sum(sizes.map(({ uses, bytes }) => uses * bytes));
    if (bytes > settings.maxRequestBytes) {
      throw limitExceeded(settings, "maxRequestBytes", `${finding} ${bytes} bytes`, "Split the operation.");
    }
    const values = sum(sizes.map(({ uses, values }) => uses * values));
    if (values > settings.maxRequestValues) {
      throw limitExceeded(settings, "maxRequestValues", `${finding} ${values} values`, "Split the operation.");
    }
  }

  /** A write cannot be taken back when its result turns out too large. */
  #checkWrites(variables: Variables, settings: BrokerSettings): void {
    const { maxPayloadBytes, maxHeaderBytes, maxKeyBytes, maxPageBytes } = settings;
    let bytes = 0;
    for (const { root, copies } of this.#writes) {
      if (TAKING_FIELDS.includes(root.name.value)) {
        // A page ends with the message that fills it.
        if (root.name.value !== "ackMessage") bytes += mostOf(copies) * shareOf(maxPageBytes, this);
        bytes += copies.payload * maxPayloadBytes + copies.headers * maxHeaderBytes + copies.key * maxKeyBytes;
      } else if (mostOf(copies) > 0) {
        const given = root.arguments?.map(({ value }) => valueFromASTUntyped(value, variables));
        bytes += mostOf(copies) * measureJson(given).bytes;
      }
    }
    if (bytes <= settings.maxResultBytes) return;
    const advice = "Nothing was done. Select fewer copies of payloads, or split the operation.";
    throw limitExceeded(settings, "maxResultBytes", `The result could be ${bytes} bytes`, advice);
  }

  /** `pageLength` is for a list that has no argument of its own, such as a page's messages. */
  #countFields(selectionSet: SelectionSetNode, parent: GraphQLObjectType, pageLength: Count): Count {
    let fixed = 0;
    const nested: Count[] = [];
    for (const node of fieldsOf(selectionSet, this.fragments)) {
      const name = node.name.value;
      const field = getFieldDef(schema, parent, node) as GraphQLField<unknown, unknown>;
      const type = getNamedType(field.type);
      const isList = isListType(getNullableType(field.type));
      const isCostly = COSTLY_FIELDS.has(`${parent.name}.${name}`) || (isList && !isObjectType(type));
      fixed += (isCostly ? COSTLY_FIELD : 1) + Math.floor((node.alias?.value.length ?? 0) / CHARACTERS_PER_FIELD);
      if (node.selectionSet === undefined || !isObjectType(type)) continue;
      const asked = askedLength(field, node);
      const item = this.#countFields(node.selectionSet, type, asked ?? pageLength);
      const length = asked ?? impliedLength(parent, name) ?? pageLength;
      nested.push(isList ? (variables, settings) => length(variables, settings) * item(variables, settings) : item);
    }
    return (variables, settings) => nested.reduce((total, count) => total + count(variables, settings), fixed);
  }

  #countUses(selectionSet: SelectionSetNode | undefined, uses: Map<string, number>): Map<string, number> {
    for (const field of fieldsOf(selectionSet, this.fragments)) {
      const pending: ValueNode[] = field.arguments?.map(({ value }) => value) ?? [];
      for (let node = pending.pop(); node !== undefined; node = pending.pop()) {
        if (node.kind === Kind.VARIABLE) uses.set(node.name.value, (uses.get(node.name.value) ?? 0) + 1);
        else if (node.kind === Kind.LIST) for (const item of node.values) pending.push(item);
        else if (node.kind === Kind.OBJECT) for (const { value } of node.fields) pending.push(value);
      }
      this.#countUses(field.selectionSet, uses);
    }
    return uses;
  }

  #countCopies(parent: FieldNode, copies: Copies): Copies {
    for (const field of fieldsOf(parent.selectionSet, this.fragments)) {
      const name = field.name.value;
      // Escaping can double it.
      if (name === "payloadText") copies.payload += 2;
      else if (name === "payload" || name === "headers" || name === "key") copies[name]++;
      this.#countCopies(field, copies);
    }
    return copies;
  }
}

/** How many times a selection holds each large part of a message. */
type Copies = Record<"payload" | "headers" | "key", number>;

function mostOf({ payload, headers, key }: Copies): number {
  return Math.max(payload, headers, key);
}

function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, each) => total + each, 0);
}

/** A length past its own limit counts as that limit, so that it gets the plainer refusal. */
function askedLength(field: GraphQLField<unknown, unknown>, node: FieldNode): Count | undefined {
  const argument = field.args.find(({ name }) => LENGTH_ARGUMENTS.includes(name));
  if (argument === undefined) return undefined;
  const given = node.arguments?.find(({ name }) => name.value === argument.name)?.value;
  const isBatch = isListType(getNullableType(argument.type));
  return (variables, { maxBatchMessages, maxPageMessages }) => {
    const value = (given && valueFromASTUntyped(given, variables)) ?? argument.defaultValue;
    if (isBatch) return Math.min(Array.isArray(value) ? value.length : 1, maxBatchMessages);
    return Math.max(0, Math.min(value as number, maxPageMessages));
  };
}

function impliedLength(parent: GraphQLObjectType, name: string): Count | undefined {
  if (parent.name.startsWith("__")) return () => USUAL_LENGTHS[name] ?? 1;
  if (name === "policies") return (_, { maxPolicies }) => maxPolicies;
  return name === "acked" ? (_, { maxBatchMessages }) => maxBatchMessages : undefined;
}
