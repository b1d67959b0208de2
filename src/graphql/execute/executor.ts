import {
  type ExecutionResult,
  execute,
  type GraphQLFormattedError,
  type GraphQLResolveInfo,
  isNonNullType,
  locatedError,
  type OperationTypeNode,
} from "graphql";
import type { BrokerSettings } from "../../broker/settings.js";
import { badInput } from "../../model/errors.js";
import type { Limits } from "../../model/limits.js";
import type { Message } from "../../model/message.js";
import type { Context } from "../context.js";
import { errorFormatter, type FormatErrors } from "../errors.js";
import { ResultSizeLimiter } from "../limits/result-size.js";
import { type Info, schema } from "../schema/schema.js";
import { type Feed, withTake } from "../schema/subscriptions.js";
import type { CompiledRoot, Plan } from "./plan.js";
import { PlanCache } from "./plan-cache.js";
import { ReadQueue } from "./read-queue.js";
import { RenderCache } from "./render-cache.js";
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

  constructor(
    private readonly settings: BrokerSettings,
    report: (error: unknown) => void,
  ) {
    this.#plans = new PlanCache(settings);
    this.formatErrors = errorFormatter(report);
  }

  /** Throws if the request is not valid. Pass what it throws to `formatErrors`. */
  prepare({ query, operationName, variables }: GraphQLRequest): Operation {
    const plan = this.#plans.get(query, operationName);
    const checked = checkVariables(plan, variables ?? {}, this.settings);
    plan.cost.check(checked.coerced, this.settings);
    return new Operation(plan, checked, this.settings, this.formatErrors);
  }
}

/** One for each root field that a document can have by default. A list can repeat an error far more often. */
const MAX_FIELD_ERRORS = 128;

const messageResults = new RenderCache<Buffer>();

/** A valid request, ready to run. */
export class Operation {
  readonly #root: CompiledRoot | undefined;

  constructor(
    private readonly plan: Plan,
    private readonly variables: CheckedVariables,
    private readonly limits: Limits,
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

  /** Whether it is a write whose answer is loaded with a message from the log. */
  get takesMessages(): boolean {
    return this.plan.cost.takesMessages;
  }

  /** Whether its client decides how long it takes: by a wait, or by not reading what it has been sent. */
  get mayLinger(): boolean {
    return this.type !== "mutation" || this.takesMessages || this.#hasManyCopies;
  }

  /** Roughly the memory that its document keeps alive. */
  get weight(): number {
    return this.plan.weight;
  }

  get #hasManyCopies(): boolean {
    return this.plan.cost.hasManyCopies;
  }

  /** Runs a query or a mutation, and never rejects. The first resolver is called before this returns. */
  async execute(context: Context): Promise<string> {
    const root = this.#root;
    context.pageCopies = this.plan.cost.pageCopies;
    const limiter = new ResultSizeLimiter(this.limits, this.type === "mutation" ? "omit" : "fail");
    const queue = root === undefined ? new ReadQueue(this.limits, this.type === "mutation") : undefined;
    try {
      const found = await (root === undefined
        ? this.#interpret(context, queue as ReadQueue, limiter)
        : this.#resolve(root, context));
      const write = (): string => {
        if (root === undefined) {
          const { data, errors } = found as ExecutionResult;
          return this.#result(limiter.tree(data), errors ?? [], limiter);
        }
        return this.#result(`{"${root.responseKey}":${root.render(found, false, limiter)}}`, [], limiter);
      };
      // A caller's large results are written one at a time, and only when it has taken the last.
      return this.#hasManyCopies ? await context.withBackpressure(async () => write()) : write();
    } catch (error) {
      const data = root === undefined || isNonNullType(root.field.type) ? null : { [root.responseKey]: null };
      return JSON.stringify({ errors: this.explain(error), data });
    } finally {
      queue?.close();
    }
  }

  /** Starts a subscription. Pass what it or its feed throws to `explain`. */
  async subscribe(context: Context): Promise<Feed<Result>> {
    const root = this.#root;
    if (root === undefined) throw badInput("The subscription selects no field. Remove its @skip or @include.");
    context.pageCopies = this.plan.cost.pageCopies;
    const feed = (await this.#resolve(root, context)) as Feed<unknown>;
    const signature = root.opening + root.signature;
    const isMessage = root.field.name === "messages";
    const { limits } = this;
    const { take } = feed;
    return withTake(feed, async () => {
      const { events, isShared, position, positionAt } = await take();
      // If it throws, the subscription ends with that error, and its position stays before these events.
      const limiter = new ResultSizeLimiter(limits, "fail");
      const render = (event: unknown, sharesParts: boolean): string =>
        limiter.finish(`${root.opening}${root.render(event, sharesParts, limiter)}}}`);
      const encode = (message: Message): Buffer => Buffer.from(render(message, false));
      const results = events.map((event) =>
        isShared && isMessage ? messageResults.get(signature, event as Message, encode) : render(event, isShared),
      );
      return { events: results, isShared, position, positionAt };
    });
  }

  explain(error: unknown): GraphQLFormattedError[] {
    const root = this.#root;
    return this.formatErrors(root === undefined ? error : locatedError(error, root.nodes, [root.responseKey]));
  }

  #resolve({ field, nodes, argumentsFrom }: CompiledRoot, context: Context): unknown {
    const args = argumentsFrom(this.variables.coerced);
    const info: Info = { fieldNodes: nodes, variableValues: this.variables.coerced };
    return field.resolve?.(undefined, args, context, info as GraphQLResolveInfo);
  }

  /** The general way, for what is not compiled: introspection, several root fields, fields that wait. */
  async #interpret(contextValue: Context, queue: ReadQueue, limiter: ResultSizeLimiter): Promise<ExecutionResult> {
    const { document, operation } = this.plan;
    const result = await execute({
      schema,
      document,
      operationName: operation.name?.value,
      contextValue,
      rootValue: queue,
      variableValues: this.variables.given,
      fieldResolver: (source, _, __, { fieldName }) => queue.keep(source[fieldName]),
    });
    if (queue.refusal !== undefined) limiter.noteOmission(queue.refusal);
    return result;
  }

  #result(data: string, errors: readonly unknown[], limiter: ResultSizeLimiter): string {
    const { omission } = limiter;
    if (omission === undefined && errors.length === 0) return limiter.finish(`{"data":${data}}`);
    const shown = [...errors.slice(0, MAX_FIELD_ERRORS), ...(omission === undefined ? [] : [omission])];
    return limiter.finish(`{"errors":${JSON.stringify(shown.flatMap(this.formatErrors))},"data":${data}}`);
  }
}
