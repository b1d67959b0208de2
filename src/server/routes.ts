import type { IncomingMessage, ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import type { Broker } from "../broker/broker.js";
import type { Executor } from "../graphql/execute/executor.js";
import { BrokerError, badInput, quote, stopping } from "../model/errors.js";
import { Authenticator } from "./access/authenticator.js";
import { answerCors, refusalOf } from "./access/origins.js";
import { discardBody } from "./access/pre-auth-limits.js";
import { MetricsEndpoint } from "./metrics/metrics-endpoint.js";
import type { Services } from "./services.js";
import { Connections } from "./session/connections.js";
import type { AccessSettings } from "./settings.js";
import { getEvents } from "./transports/http/events/get-events.js";
import { postEvents } from "./transports/http/events/post-events.js";
import { answerWebhookValidation, hasSenderAsOrigin } from "./transports/http/events/senders.js";
import { type Exchange, Exchanges } from "./transports/http/exchange.js";
import { GraphQLEndpoint } from "./transports/http/graphql/graphql-endpoint.js";
import { sendGraphiQL, wantsGraphiQL } from "./transports/http/pages/graphiql.js";
import { refuseUpgrade, sendErrors, sendJson } from "./transports/http/responses.js";
import { sendEmptyStream, shouldReconnect } from "./transports/http/sse.js";
import { type Upgrade, webSocketEndpoint } from "./transports/ws/websocket-endpoint.js";
import type { Router } from "./transports/zeromq/router.js";
import { ZeroMQEndpoint } from "./transports/zeromq/zeromq-endpoint.js";

/** How long a stop waits for clients to take their last answers. */
const STOP_GRACE_MS = 5000;

type Handler = (exchange: Exchange) => Promise<void> | void;
/** For what anyone may have, with no token. */
export type PublicHandler = (request: IncomingMessage, response: ServerResponse) => Promise<void> | void;

/** One broker's HTTP and WebSocket routes, below a path. It owns no listener, so it can be mounted on any. */
export class Routes {
  readonly paths: ReadonlySet<string>;
  readonly #services: Services;
  readonly #handlers: Map<string, Handler>;
  readonly #publicHandlers: Map<string, PublicHandler>;
  readonly #exchanges: Exchanges;
  readonly #webSockets: Connections;
  readonly #upgrade: Upgrade;
  readonly #metrics: MetricsEndpoint;
  #zeromq: ZeroMQEndpoint | undefined;
  #stopped: Promise<void> | undefined;

  constructor(
    broker: Broker,
    executor: Executor,
    private readonly settings: AccessSettings,
    /** Empty, or such as "/broker". */
    private readonly base = "",
  ) {
    this.#services = {
      broker,
      executor,
      authenticator: new Authenticator(broker, settings),
      report: broker.report,
      heartbeatMs: settings.heartbeat,
    };
    this.#exchanges = new Exchanges(broker.settings);
    this.#webSockets = new Connections(this.#services);
    this.#upgrade = webSocketEndpoint(this.#webSockets, broker.settings);
    this.#metrics = new MetricsEndpoint(broker);
    const graphql = new GraphQLEndpoint(this.#services, `${base}/graphql`);
    this.#handlers = new Map<string, Handler>([
      [`${base}/graphql`, (exchange) => graphql.handle(exchange)],
      [`${base}/events`, (exchange) => this.#events(exchange)],
      [`${base}/metrics`, (exchange) => this.#metrics.handle(exchange)],
    ]);
    const readiness: PublicHandler = (_, response) =>
      sendJson(response, broker.isReady ? 200 : 503, { status: broker.isReady ? "ready" : "unavailable" });
    this.#publicHandlers = new Map<string, PublicHandler>([
      [`${base}/healthz`, (_, response) => sendJson(response, 200, { status: "ok" })],
      [`${base}/readyz`, readiness],
    ]);
    this.paths = new Set([...this.#handlers.keys(), ...this.#publicHandlers.keys()]);
    // Clients then reconnect, and so reach a node that has the new format.
    broker.formatChanged.then(() => this.stop()).catch(broker.report);
  }

  /** `otherwise` takes a request that may come in, but is for none of the routes. It is asked for no token. */
  async handle(request: IncomingMessage, response: ServerResponse, otherwise?: PublicHandler): Promise<void> {
    const { authenticator, executor } = this.#services;
    const path = pathOf(request);
    const isPage = path === `${this.base}/graphql` && wantsGraphiQL(request);
    const handler = isPage ? undefined : this.#handlers.get(path);
    const isPublic = handler === undefined || request.method === "OPTIONS";
    if (isPublic && authenticator.checksTokens) discardBody(request, this.settings);
    let exchange: Exchange | undefined;
    try {
      const isForEvents = path === `${this.base}/events`;
      this.#checkOrigin(request, isForEvents && hasSenderAsOrigin(request));
      if (isForEvents && answerWebhookValidation(request, response)) return;
      if (answerCors(request, response)) return;
      if (this.#stopped !== undefined) throw stopping();
      if (handler === undefined) {
        const publicHandler = isPage ? sendGraphiQL : (this.#publicHandlers.get(path) ?? otherwise);
        if (publicHandler === undefined) throw this.#notFound(request);
        await publicHandler(request, response);
        return;
      }
      exchange = await this.#exchanges.begin(authenticator, request, response);
      if (exchange !== undefined) await handler(exchange);
    } catch (error) {
      const errors = executor.formatErrors(error);
      if (!isPublic && exchange === undefined && authenticator.checksTokens) discardBody(request, this.settings);
      if (response.headersSent) response.destroy();
      else if (exchange === undefined && shouldReconnect(request, errors)) sendEmptyStream(response);
      else sendErrors(response, errors);
    }
  }

  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void {
    try {
      this.#checkOrigin(request);
      if (this.#stopped !== undefined) throw stopping();
      if (pathOf(request) !== `${this.base}/graphql`) throw this.#notFound(request);
      this.#upgrade(request, socket, head);
    } catch (error) {
      refuseUpgrade(socket, this.#services.executor.formatErrors(error));
    }
  }

  /** Serves the socket's peers under the same rules, until the stop closes it. */
  serveZeroMQ(router: Router): void {
    this.#zeromq = new ZeroMQEndpoint(this.#services, router);
  }

  /** Answers what is under way, then ends each socket and stream in a way that clients retry. The broker stays open. */
  stop(): Promise<void> {
    this.#stopped ??= this.#stop();
    return this.#stopped;
  }

  async #stop(): Promise<void> {
    const deadline = setTimeout(() => {
      this.#exchanges.terminate();
      this.#webSockets.terminate();
      this.#zeromq?.terminate();
    }, STOP_GRACE_MS);
    await Promise.all([this.#webSockets.stop(), this.#zeromq?.stop(), this.#exchanges.stop()]);
    clearTimeout(deadline);
    this.#metrics.stop();
    this.#services.authenticator.close();
  }

  async #events(exchange: Exchange): Promise<void> {
    const { request, response } = exchange;
    if (request.method === "GET") return getEvents(this.#services, exchange);
    if (request.method === "POST") return postEvents(this.#services, exchange);
    response.setHeader("allow", "GET, POST");
    sendErrors(response, this.#services.executor.formatErrors(badInput("Read with GET, and publish with POST.")), 405);
  }

  #checkOrigin(request: IncomingMessage, isFromSender = false): void {
    const reason = refusalOf(request, this.settings, isFromSender);
    if (reason !== undefined) throw new BrokerError("FORBIDDEN", reason);
  }

  #notFound(request: IncomingMessage): BrokerError {
    const path = quote(pathOf(request) || "/");
    return new BrokerError("NOT_FOUND", `There is nothing at ${path}. The API is at ${this.base}/graphql.`);
  }
}

/** Without the query, or a slash at the end. */
export function pathOf({ url = "" }: IncomingMessage): string {
  return (url.split("?", 1)[0] as string).replace(/\/$/, "");
}
