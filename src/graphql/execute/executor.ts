import {
  execute,
  type GraphQLFormattedError,
  type GraphQLResolveInfo,
  isNonNullType,
  locatedError,
  type OperationTypeNode,
} from "graphql";
import type { EventTypes } from "../../broker/event-types/event-types.js";
import type { BrokerSettings } from "../../broker/settings.js";
import { badInput } from "../../model/errors.js";
import { NO_TYPES } from "../../model/event-types/definitions.js";
import type { Context } from "../context.js";
import type { Variables } from "../document.js";
import { errorFormatter, type FormatErrors, RequestErrors } from "../errors.js";
import { growingBatches } from "../event-types/batch-size.js";
import { placeEvents } from "../event-types/deferred-events.js";
import { introspect } from "../event-types/introspection.js";
import { LivePlan } from "../event-types/live-plan.js";
import { Feed, type FeedSource } from "../feed.js";
import { ReadQueue } from "../limits/read-queue.js";
import { ResultSizeLimiter } from "../limits/result-size.js";
import { hasOnlyHash, persistedQueryNotSupported } from "../persisted-queries.js";
import type { ResolveInfo } from "../schema/schema.js";
import type { CompiledRoot, Plan } from "./plan.js";
import type { Result } from "./render.js";
import { createServedSchema, type ServedSchema } from "./served-schema.js";

export interface GraphQLRequest {
  query: string;
  operationName?: string | null;
  variables?: Variables | null;
  extensions?: Record<string, unknown> | null;
}

/** What every transport calls, so that all share one set of plans, limits and errors. */
export class Executor {
  readonly formatErrors: FormatErrors;
  #served: ServedSchema;
  #servedTypes = NO_TYPES;

  constructor(
    private readonly settings: BrokerSettings,
    report: (error: unknown) => void,
    private readonly types: Pick<EventTypes, "current" | "catchUp"> = { current: NO_TYPES, catchUp: () => undefined },
  ) {
    this.#served = createServedSchema(settings);
    this.formatErrors = errorFormatter(report);
  }

  /** The schema of the current types. It is built when it is first needed after a change. */
  get served(): ServedSchema {
    const { current } = this.types;
    if (current !== this.#servedTypes) {
      this.#served.forgetPlans();
      this.#served = createServedSchema(this.settings, current, this.#served.renderCache);
      this.#servedTypes = current;
    }
    return this.#served;
  }

  /** Throws if the request is not valid. Pass what it throws to `formatErrors`. */
  prepare(request: GraphQLRequest): Operation {
    if (hasOnlyHash(request)) throw persistedQueryNotSupported();
    const { query, operationName, variables } = request;
    const plan = this.served.plan(query, operationName);
    const coerced = plan.coerceVariables(variables ?? {});
    plan.cost.check(coerced, this.settings);
    const live = plan.isLasting && plan.cost.usesTypes ? new LivePlan(plan, query, coerced, this) : undefined;
    return new Operation(plan, coerced, this.formatErrors, live);
  }

  /**
   * Like `prepare`, but a request that is not valid gets another try if another broker has just changed the types. There
   * is a promise only while that is being found out.
   */
  prepareWithLatestTypes(request: GraphQLRequest): Operation | Promise<Operation> {
    const { current } = this.types;
    try {
      return this.prepare(request);
    } catch (error) {
      const caughtUp = error instanceof RequestErrors ? this.types.catchUp() : undefined;
      if (caughtUp === undefined) throw error;
      const tryAgain = (): Operation => {
        if (this.types.current === current) throw error;
        return this.prepare(request);
      };
      // While the database is away, the types that this broker has must do.
      return caughtUp.then(tryAgain, tryAgain);
    }
  }
}

/** One for each root field that a document can have by default. A list can repeat an error far more often. */
const MAX_FIELD_ERRORS = 128;

/** A valid request, ready to run. */
export class Operation {
  readonly #root: CompiledRoot | undefined;

  constructor(
    private readonly plan: Plan,
    private readonly variables: Variables,
    private readonly formatErrors: FormatErrors,
    /** Set if users' types may change while it runs, and matter to it. */
    private readonly live?: LivePlan,
  ) {
    this.#root = plan.compiledFor(variables);
  }

  get type(): OperationTypeNode {
    return this.plan.operation.operation;
  }

  get isLasting(): boolean {
    return this.plan.isLasting;
  }

  /** Whether it is a write that reads messages from the log for its result, as `pull` does. */
  get takesMessages(): boolean {
    return this.plan.cost.takesMessages;
  }

  /** Whether its client decides how long it takes: by a wait, or by not reading what it has been sent. */
  get isClientPaced(): boolean {
    return this.type !== "mutation" || this.takesMessages || this.plan.cost.hasManyCopies;
  }

  /** Roughly the memory that its document keeps alive. */
  get weight(): number {
    return this.plan.weight;
  }

  /** Runs a query or a mutation, and never rejects. The first resolvers of operations are called in the order of these calls. */
  async execute(context: Context): Promise<string> {
    const root = this.#root;
    const { cost, deps } = this.plan;
    context.pageCopies = cost.pageCopies;
    const limiter = new ResultSizeLimiter(deps.limits, this.type === "mutation" ? "omit" : "fail");
    let queue: ReadQueue | undefined;
    try {
      const checking = context.broker.revokedTokens.checkIfLagging(context.token);
      if (checking !== undefined) await checking;
      let render: () => string;
      if (root === undefined) {
        queue = new ReadQueue(deps.limits, this.type === "mutation");
        render = await this.#interpret(context, queue, limiter);
      } else {
        const value = await this.#resolve(root, context);
        render = () => this.#result((this.live?.root ?? root).renderData(value, limiter), [], limiter);
      }
      // A caller's large results are rendered one at a time, and only when it has read the last.
      return cost.hasManyCopies ? await context.withBackpressure(async () => render()) : render();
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
    if (root === undefined && this.plan.cost.hasNestedReads) {
      throw badInput("A subscription cannot select a message's consumers. Ask for them with message(id:) or history.");
    }
    if (root === undefined) throw badInput("The subscription selects no field. Remove its @skip or @include.");
    context.pageCopies = this.plan.cost.pageCopies;
    const checking = context.broker.revokedTokens.checkIfLagging(context.token);
    if (checking !== undefined) await checking;
    const source = (await this.#resolve(root, context)) as FeedSource<unknown>;
    const { live } = this;
    if (live === undefined) return new Feed(source, root.renderEvents, context, root.columnRenderer);
    const render: CompiledRoot["renderEvents"] = (...given) => (live.root ?? root).renderEvents(...given);
    const { types, settings } = context.broker;
    const sized = source.size === undefined ? render : growingBatches(render, source.size, settings);
    return new Feed(live.guard(source, types), sized, context);
  }

  explain(error: unknown): GraphQLFormattedError[] {
    const root = this.#root;
    return this.formatErrors(root === undefined ? error : locatedError(error, root.nodes, [root.responseKey]));
  }

  #resolve({ field, nodes, argumentsFrom }: CompiledRoot, context: Context): unknown {
    const args = argumentsFrom(this.variables);
    const { fragments, deps } = this.plan;
    const info: ResolveInfo = { fieldNodes: nodes, variableValues: this.variables, fragments, schema: deps.schema };
    return field.resolve?.(undefined, args, context, info as GraphQLResolveInfo);
  }

  /** Has graphql-js run what is not compiled, such as introspection. Gives a function that renders the result. */
  async #interpret(contextValue: Context, queue: ReadQueue, limiter: ResultSizeLimiter): Promise<() => string> {
    const { plan, variables } = this;
    const introspecting = introspect(
      plan.operation,
      { deps: plan.deps, fragments: plan.fragments, variables },
      limiter,
    );
    const introspection = introspecting && (await introspecting);
    const { data, errors = [] } = await execute({
      schema: plan.deps.schema,
      document: introspection?.document ?? plan.document,
      contextValue,
      rootValue: queue,
      variableValues: variables,
      fieldResolver: (source, _, __, { fieldName }) => queue.count(source[fieldName]),
    });
    if (data != null) Object.assign(data, introspection?.answers);
    if (queue.refusal !== undefined) limiter.noteOmission(queue.refusal);
    return () => {
      const { deps, fragments, cost } = this.live?.plan ?? this.plan;
      if (cost.usesTypes) placeEvents(data, queue, { deps, fragments, variables: this.variables }, limiter);
      return this.#result(limiter.tree(data), errors, limiter);
    };
  }

  #result(data: string, errors: readonly unknown[], limiter: ResultSizeLimiter): string {
    const { omission } = limiter;
    if (omission === undefined && errors.length + limiter.errorCount === 0) return limiter.finish(`{"data":${data}}`);
    const shown = [...errors.slice(0, MAX_FIELD_ERRORS), ...(omission === undefined ? [] : [omission])];
    const all = [...shown.flatMap(this.formatErrors), ...limiter.errors];
    return limiter.finish(`{"errors":${JSON.stringify(all)},"data":${data}}`);
  }
}
