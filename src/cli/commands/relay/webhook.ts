import { type Command, Option } from "commander";
import type { Client } from "../../../client/index.js";
import { formatDuration } from "../../../model/time/duration.js";
import { reportOutages, withBroker } from "../../connect.js";
import { action, type ClientFlags, subcommand, switchFlag } from "../../options/client-command.js";
import { addWords, duration, flag, parsedFlag, required, wholeNumber } from "../../options/flags.js";
import { hint, printNotice, warn } from "../../output/output.js";
import { stopRequested } from "../../stop-request.js";
import {
  explainMissing,
  onSecondSignal,
  reportLostAck,
  reportLostLease,
  reportNack,
  type WorkerFlags,
  withCreationFlags,
  workerOptions,
} from "../consume/worker.js";

interface WebhookFlags extends ClientFlags, WorkerFlags {
  consumer: string;
  to: string;
  secret: string[];
  payload: boolean;
  postTimeout: number;
  maxRetryAfter: number;
}

const HOUR_MS = 3_600_000;
export const WEBHOOK_EXAMPLE =
  "tailwater relay webhook --consumer partner --topics 'orders.>' --to https://example.com/hooks --secret whsec_…";

export function addWebhookCommand(relay: Command): void {
  const description = "post each of a consumer's messages, signed as Standard Webhooks says; 2xx acks it";
  const command = subcommand(relay, "webhook", description, WEBHOOK_EXAMPLE)
    .addOption(required(new Option("--consumer <name>", "the consumer, which several relays may share")))
    // These two are checked later, since commander repeats a value that its parser refuses.
    .addOption(required(new Option("--to <url>", "the endpoint; a user and password in it go as basic auth")))
    .addOption(
      required(parsedFlag("--secret <whsec_…>", "the signing secret; repeat it to sign with several", addWords)),
    );
  withCreationFlags(command)
    .addOption(flag("concurrency", wholeNumber(1, 1000), 1, "how many posts may be under way at once"))
    .addOption(switchFlag("--payload", "post only the payload, under its own content type"))
    .addOption(flag("postTimeout", duration(1, HOUR_MS), 15_000, "how long to wait for the endpoint's status"))
    .addOption(
      flag(
        "maxRetryAfter",
        duration(1, 168 * HOUR_MS),
        HOUR_MS,
        "the longest that a Retry-After or a 410 holds posts back",
      ),
    )
    .action(action(run));
}

async function run(flags: WebhookFlags): Promise<void> {
  const { Endpoint } = await import("../../../webhooks/endpoint.js");
  const { relayWebhooks } = await import("../../../relays/webhook/relay.js");
  const { SHORTEST_SAFE_KEY_BYTES, Signer } = await import("../../../webhooks/signer.js");
  const signer = new Signer(flags.secret);
  const endpoint = new Endpoint(flags.to, flags.postTimeout);
  if (signer.hasShortKey) warn(`A secret has fewer than ${SHORTEST_SAFE_KEY_BYTES} bytes. Change to a longer one.`);

  const [stopping, abandoning] = [new AbortController(), new AbortController()];
  stopRequested().then(() => {
    stopping.abort();
    hint("Stopping after the posts under way. Another Ctrl-C cuts them off.");
    onSecondSignal(() => abandoning.abort());
  });
  const relay = async (client: Client): Promise<void> => {
    reportOutages(client);
    hint(`Posting to ${endpoint.origin}.`);
    await relayWebhooks(client, {
      ...workerOptions(flags, stopping.signal),
      consumer: flags.consumer,
      endpoint,
      signer,
      isPayloadOnly: flags.payload,
      maxRetryAfterMs: flags.maxRetryAfter,
      abandon: abandoning.signal,
      onFailure: (delivery, reason) => reportNack(flags, delivery, reason),
      onAckLost: reportLostAck,
      onLeaseLost: (delivery) => reportLostLease(delivery, "post"),
      onHoldBack: (waitMs, reason) =>
        printNotice(
          flags,
          { waitMs, reason },
          `Posting nothing for ${formatDuration(waitMs)}, since the endpoint answered ${reason}`,
        ),
    })
      .catch(explainMissing(flags.consumer, flags))
      .finally(() => endpoint.close());
  };
  await withBroker(flags, relay, { waitUntil: stopping.signal });
}
