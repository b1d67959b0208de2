import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import { operationController } from "../../broker/abort.js";
import type { Context } from "../../graphql/context.js";
import type { Services } from "../services.js";

/** One request and its response. */
export interface Exchange {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  /** Aborts when the client has gone, or the server is stopping. */
  readonly signal: AbortSignal;
}

/** The requests that have not been answered in full. */
export class Exchanges {
  readonly #open = new Map<ServerResponse, AbortController>();

  begin(request: IncomingMessage, response: ServerResponse): Exchange {
    const controller = operationController();
    this.#open.set(response, controller);
    response.once("close", () => {
      this.#open.delete(response);
      controller.abort("gone");
    });
    return { request, response, signal: controller.signal };
  }

  /** Ends the waits and streams, so that they answer with what they have, and resolves once every answer is out. */
  async stop(): Promise<void> {
    for (const controller of this.#open.values()) controller.abort("stopping");
    await Promise.allSettled([...this.#open.keys()].map((response) => once(response, "close")));
  }

  terminate(): void {
    for (const response of this.#open.keys()) response.destroy();
  }
}

/** `transport` is how the caller is listed among the connections. */
export function contextFor({ broker }: Services, { request, signal }: Exchange, transport: string): Context {
  const lastEventId = request.headers["last-event-id"]?.toString() || undefined;
  return { broker, user: null, resumeId: undefined, lastEventId, transport, signal, pace: (read) => read() };
}

export function accepts({ headers }: IncomingMessage, mediaType: string): boolean {
  return (headers.accept ?? "").toLowerCase().includes(mediaType);
}
