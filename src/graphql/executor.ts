import {
  execute,
  type FieldNode,
  type GraphQLFormattedError,
  type GraphQLResolveInfo,
  getArgumentValues,
  isNonNullType,
  locatedError,
  type OperationTypeNode,
} from "graphql";
import { badInput } from "../model/errors.js";
import { stringifyJson } from "../model/json.js";
import type { Limits } from "../model/limits.js";
import type { Message } from "../model/message.js";
import type { Context } from "./context.js";
import { errorFormatter, type FormatErrors } from "./errors.js";
import type { Feed } from "./feeds.js";
import type { CompiledRoot, Plan } from "./plan.js";
import { PlanCache } from "./plan-cache.js";
import { RenderCache } from "./render-cache.js";
import { schema } from "./schema.js";
import { type CheckedVariables, checkVariables, type Variables } from "./variables.js";

export interface GraphQLRequest {
  query: string;
  operationName?: string | null;
  variables?: Variables | null;
}

/** One execution result as JSON: text, or UTF-8 that is shared with other subscribers. */
export type Result = string | Buffer;

/** What every transport calls, so that all share one set of plans, limits and errors. */
export class Executor {
  readonly formatErrors: FormatErrors;
  readonly #plans: PlanCache;

  constructor(limits: Limits, report: (error: unknown) => void) {
    this.#plans = new PlanCache(limits);
    this.formatErrors = errorFormatter(report);
  }

  /** Throws if the request is not valid. Pass what it throws to `formatErrors`. */
  prepare({ query, operationName, variables }: GraphQLRequest): Operation {
    const plan = this.#plans.get(query, operationName);
    return new Operation(plan, checkVariables(plan, variables ?? {}), this.formatErrors);
  }
}

const messageResults = new RenderCache<Buffer>();

/** A valid request, ready to run. */
export class Operation {
  readonly #root: CompiledRoot | undefined;

  constructor(
    private readonly plan: Plan,
    private readonly variables: CheckedVariables,
    private readonly formatErrors: FormatErrors,
  ) {
    this.#root = plan.compiledFor(variables.coerced);
  }

  get type(): OperationTypeNode {
    return this.plan.operation.operation;
  }

  get isLasting(): boolean {
    return this.plan.isLasting;
  }

  /** Runs a query or a mutation, and never rejects. The first resolver is called before this returns. */
  async execute(context: Context): Promise<string> {
    const root = this.#root;
    context.pageCopies = this.plan.pageCopies;
    if (root === undefined) return this.#interpret(context);
    try {
      return renderResult(root, await this.#resolve(root, context), false);
    } catch (error) {
      const data = isNonNullType(root.field.type) ? null : { [root.responseKey]: null };
      return JSON.stringify({ errors: this.formatErrors(locatedError(error, root.nodes, [root.responseKey])), data });
    }
  }

  /** Starts a subscription. Pass what it or its feed throws to `explain`. */
  async subscribe(context: Context): Promise<Feed<Result>> {
    const root = this.#root;
    if (root === undefined) throw badInput("The subscription selects no field. Remove its @skip or @include.");
    context.pageCopies = this.plan.pageCopies;
    const feed = (await this.#resolve(root, context)) as Feed<unknown>;
    const signature = root.opening + root.signature;
    const encode = (message: Message): Buffer => Buffer.from(renderResult(root, message, false));
    const isMessage = root.field.name === "messages";
    return {
      ...feed,
      async take() {
        const { events, isShared, position, positionAt } = await feed.take();
        const results = events.map((event) =>
          isShared && isMessage
            ? messageResults.get(signature, event as Message, encode)
            : renderResult(root, event, isShared),
        );
        return { events: results, isShared, position, positionAt };
      },
    };
  }

  explain(error: unknown): GraphQLFormattedError[] {
    const root = this.#root;
    return this.formatErrors(root === undefined ? error : locatedError(error, root.nodes, [root.responseKey]));
  }

  #resolve({ field, nodes }: CompiledRoot, context: Context): unknown {
    const args = getArgumentValues(field, nodes[0] as FieldNode, this.variables.coerced);
    // No resolver of ours reads its info.
    return field.resolve?.(undefined, args, context, undefined as unknown as GraphQLResolveInfo);
  }

  /** The general way, for what is not compiled: introspection, several root fields, fields that wait. */
  async #interpret(contextValue: Context): Promise<string> {
    const { document, operation } = this.plan;
    const operationName = operation.name?.value;
    const { data, errors } = await execute({
      schema,
      document,
      operationName,
      contextValue,
      variableValues: this.variables.given,
    });
    return stringifyJson({ errors: errors?.flatMap(this.formatErrors), data });
  }
}

function renderResult(root: CompiledRoot, value: unknown, isShared: boolean): string {
  return `${root.opening}${root.render(value, isShared)}}}`;
}
