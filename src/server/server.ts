import type { IncomingMessage, Server as NodeServer, ServerResponse } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import type { Duplex } from "node:stream";
import type { Broker } from "../broker/broker.js";
import { Executor } from "../graphql/executor.js";
import { BrokerError, quote, stopping } from "../model/errors.js";
import { GraphQLEndpoint } from "./http/graphql-endpoint.js";
import { refuseUpgrade, sendError, sendJson } from "./http/responses.js";
import { refusalOf } from "./origins.js";
import type { ServerSettings } from "./settings.js";
import { WebSocketEndpoint } from "./ws/websocket-endpoint.js";

/** How long a stop waits for clients to take their last answers. */
const STOP_GRACE_MS = 5000;

/** Serves one broker over HTTP and WebSocket. */
export class Server {
  readonly #listener: NodeServer;
  readonly #graphql: GraphQLEndpoint;
  readonly #webSockets: WebSocketEndpoint;
  #isStopping = false;

  constructor(
    listener: NodeServer,
    private readonly broker: Broker,
    private readonly settings: ServerSettings,
  ) {
    const { report } = broker;
    const services = { broker, executor: new Executor(broker.settings, report), report };
    this.#graphql = new GraphQLEndpoint(services);
    this.#webSockets = new WebSocketEndpoint(services, settings.heartbeat);
    this.#listener = listener
      .on("request", (request, response) => this.#route(request, response))
      .on("upgrade", (request, socket, head) => this.#upgrade(request, socket, head))
      .on("error", report);
  }

  /** Such as `http://127.0.0.1:4000`. */
  get url(): string {
    const { address, port } = this.#listener.address() as AddressInfo;
    return `http://${isIPv6(address) ? `[${address}]` : address}:${port}`;
  }

  /** Answers what is under way, then closes each socket in a way that clients retry. The broker stays open. */
  async stop(): Promise<void> {
    this.#isStopping = true;
    const closed = new Promise((resolve) => this.#listener.close(resolve));
    const deadline = setTimeout(() => {
      this.#listener.closeAllConnections();
      this.#webSockets.terminate();
    }, STOP_GRACE_MS);
    await Promise.all([this.#webSockets.stop(), this.#graphql.stop().then(() => this.#listener.closeAllConnections())]);
    await closed;
    clearTimeout(deadline);
  }

  #route(request: IncomingMessage, response: ServerResponse): void {
    const refusal = this.#refusalOf(request);
    const path = pathOf(request);
    if (refusal !== undefined) sendError(response, refusal);
    else if (path === "/graphql") this.#graphql.handle(request, response);
    else if (path === "/healthz") sendJson(response, 200, { status: "ok" });
    else if (path === "/readyz") this.#sendReadiness(response);
    else if (path === "") response.writeHead(302, { location: "graphql" }).end();
    else sendError(response, notFound(path));
  }

  #sendReadiness(response: ServerResponse): void {
    if (this.broker.isReady) sendJson(response, 200, { status: "ready" });
    else sendJson(response, 503, { status: "unavailable" });
  }

  #upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void {
    const path = pathOf(request);
    const refusal = this.#refusalOf(request) ?? (path === "/graphql" ? undefined : notFound(path));
    if (refusal === undefined) this.#webSockets.upgrade(request, socket, head);
    else refuseUpgrade(socket, refusal);
  }

  #refusalOf(request: IncomingMessage): BrokerError | undefined {
    if (this.#isStopping) return stopping();
    const reason = refusalOf(request.headers, this.settings);
    return reason === undefined ? undefined : new BrokerError("FORBIDDEN", reason);
  }
}

/** Without the query, or a slash at the end. */
function pathOf({ url = "" }: IncomingMessage): string {
  return (url.split("?", 1)[0] as string).replace(/\/$/, "");
}

function notFound(path: string): BrokerError {
  return new BrokerError("NOT_FOUND", `There is nothing at ${quote(path || "/")}. The API is at /graphql.`);
}
