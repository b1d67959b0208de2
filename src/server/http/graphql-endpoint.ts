import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import { GraphQLError } from "graphql";
import { createYoga, type GraphQLParams, type Plugin, type YogaServerInstance } from "graphql-yoga";
import type { Context } from "../../graphql/context.js";
import type { GraphQLRequest, Operation } from "../../graphql/executor.js";
import { badInput, hasCode } from "../../model/errors.js";
import type { Services } from "../services.js";
import { renderGraphiQL } from "./graphiql.js";
import { BODY_TYPES, mediaTypeOf, readParams } from "./params.js";

interface Exchange {
  req: IncomingMessage;
  signal: AbortSignal;
}

/** Yoga takes the status from `errors`, and the body from `stringify`. */
interface Answer {
  errors?: GraphQLError[];
  stringify(): string;
}

/** What Yoga reads from an error to choose the status. With `spec`, plain JSON clients get 200 instead. */
interface HttpHints {
  status: number;
  spec?: boolean;
  headers?: Record<string, string>;
}

/**
 * Queries and mutations over HTTP. Yoga negotiates content, answers CORS and checks the shape of a request.
 * Parsing and running are ours, and the same as over WebSocket.
 */
export class GraphQLEndpoint {
  readonly #yoga: YogaServerInstance<Exchange, object>;
  readonly #open = new Map<ServerResponse, AbortController>();

  constructor(private readonly services: Services) {
    this.#yoga = createYoga<Exchange>({
      plugins: [this.#plugin()],
      renderGraphiQL,
      landingPage: false,
      logging: false,
      maskedErrors: false,
      multipart: false,
      maxRequestBodySize: false,
      parserAndValidationCache: false,
    });
  }

  handle(request: IncomingMessage, response: ServerResponse): void {
    const controller = new AbortController();
    this.#open.set(response, controller);
    response.once("close", () => {
      this.#open.delete(response);
      controller.abort("gone");
    });
    Promise.resolve(this.#yoga.handle(request, response, { signal: controller.signal })).catch(this.services.report);
  }

  /** Ends the waits, so that they answer with what they have, and resolves once every answer is out. */
  async stop(): Promise<void> {
    for (const controller of this.#open.values()) controller.abort("stopping");
    await Promise.allSettled([...this.#open.keys()].map((response) => once(response, "close")));
  }

  #plugin(): Plugin<object, Exchange> {
    return {
      onRequestParse: ({ serverContext, setRequestParser }) =>
        setRequestParser(() => this.#readParams(serverContext.req)),
      onParams: ({ setParamsHandler }) => setParamsHandler(({ params, context }) => this.#run(params, context)),
      onResultProcess: ({ result }) => {
        // Yoga's own refusals carry codes that are not in our list.
        for (const error of ("errors" in result && result.errors) || []) {
          if (error.extensions.code === "BAD_REQUEST") Object.assign(error.extensions, { code: "BAD_USER_INPUT" });
        }
      },
    };
  }

  async #readParams(request: IncomingMessage): Promise<GraphQLParams> {
    if (request.method === "POST" && !BODY_TYPES.includes(mediaTypeOf(request))) {
      throw this.#refuse(badInput("Send the request with Content-Type: application/json."), { status: 415 });
    }
    try {
      return await readParams(request, this.services.broker.settings);
    } catch (error) {
      throw this.#refuse(error, { status: hasCode(error, "LIMIT_EXCEEDED") ? 413 : 400 });
    }
  }

  async #run(params: GraphQLParams, { req, signal }: Exchange): Promise<Answer> {
    const { broker, executor } = this.services;
    let operation: Operation;
    try {
      operation = executor.prepare(params as GraphQLRequest);
    } catch (error) {
      return this.#refuse(error, { status: 400, spec: true });
    }
    if (operation.type === "subscription") {
      const advice = "Subscriptions run over WebSocket, with the graphql-ws client. Over HTTP, poll history with wait.";
      return this.#refuse(badInput(advice), { status: 400, spec: true });
    }
    if (operation.type === "mutation" && req.method === "GET") {
      return this.#refuse(badInput("A mutation needs a POST request."), { status: 405, headers: { Allow: "POST" } });
    }
    const context: Context = {
      broker,
      user: null,
      resumeId: undefined,
      transport: "http",
      signal,
      pace: (read) => read(),
    };
    const text = await operation.execute(context);
    return { stringify: () => text };
  }

  #refuse(error: unknown, http: HttpHints): Answer & { errors: GraphQLError[] } {
    const errors = this.services.executor.formatErrors(error);
    return {
      errors: errors.map(
        ({ message, extensions }) => new GraphQLError(message, { extensions: { ...extensions, http } }),
      ),
      stringify: () => JSON.stringify({ errors }),
    };
  }
}
