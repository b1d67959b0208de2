import type { Client, Delivery, HandlerOptions, Worker } from "../../client/index.js";
import { onAbort } from "../../client/waiting.js";
import type { Endpoint } from "./endpoint.js";
import { type Signer, toRequest } from "./request.js";

export interface WebhookOptions extends HandlerOptions {
  consumer: string;
  endpoint: Endpoint;
  signer: Signer;
  /** Posts the bare payload under its own content type, with no envelope. */
  isPayloadOnly: boolean;
  /** A longer Retry-After is cut to this. */
  maxRetryAfterMs: number;
  /** Cuts off the posts under way, which `signal` would wait for. Their messages keep their attempts. */
  abandon: AbortSignal;
  onFailure(delivery: Delivery, reason: string): void;
  /** The endpoint has the message, and may get it again. */
  onAckLost(delivery: Delivery): void;
}

/** Posts each of a consumer's messages. The client extends each lease for as long as its post takes. */
export function relayWebhooks(client: Client, options: WebhookOptions): Worker {
  const { consumer, endpoint, signer, isPayloadOnly, maxRetryAfterMs, abandon } = options;

  async function post(delivery: Delivery): Promise<void> {
    // Once the lease is lost, another relay may be posting the same message.
    const cutOff = new AbortController();
    const stops = [abandon, delivery.signal].map((signal) => onAbort(signal, () => cutOff.abort()));
    const outcome = await endpoint.post(toRequest(delivery.message, signer, isPayloadOnly), cutOff.signal);
    for (const stop of stops) stop();

    if (outcome.kind === "accepted") {
      if (!(await delivery.ack())) options.onAckLost(delivery);
    } else if (outcome.kind === "cut off") {
      await delivery.release();
    } else {
      const { reason, retryAfterMs } = outcome;
      await delivery.nack({ reason, delay: retryAfterMs && Math.min(retryAfterMs, maxRetryAfterMs) });
      options.onFailure(delivery, reason);
    }
  }

  return client.consume(consumer, post, options);
}
