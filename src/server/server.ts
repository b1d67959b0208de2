import type { Server as NodeServer } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import type { Broker } from "../broker/broker.js";
import { Executor } from "../graphql/executor.js";
import { type PublicHandler, pathOf, Routes } from "./routes.js";
import type { AccessSettings } from "./settings.js";

/** Serves one broker on a listener of its own. */
export class Server {
  readonly #routes: Routes;

  constructor(
    private readonly listener: NodeServer,
    broker: Broker,
    settings: AccessSettings,
  ) {
    const routes = new Routes(broker, new Executor(broker.settings, broker.report), settings);
    const toGraphiQL: PublicHandler = (_, response) => void response.writeHead(302, { location: "graphql" }).end();
    this.#routes = routes;
    listener
      .on("request", (request, response) =>
        routes.handle(request, response, pathOf(request) === "" ? toGraphiQL : undefined),
      )
      .on("upgrade", (request, socket, head) => routes.upgrade(request, socket, head))
      .on("error", broker.report);
  }

  /** Such as `http://127.0.0.1:4000`. */
  get url(): string {
    const { address, port } = this.listener.address() as AddressInfo;
    return `http://${isIPv6(address) ? `[${address}]` : address}:${port}`;
  }

  /** Answers what is under way, then closes each socket in a way that clients retry. The broker stays open. */
  async stop(): Promise<void> {
    const closed = new Promise((resolve) => this.listener.close(resolve));
    await this.#routes.stop();
    this.listener.closeAllConnections();
    await closed;
  }
}
