import { type Command, Option } from "commander";
import { clientCommand } from "../../options/client-command.js";
import { withVariable } from "../../options/flags.js";
import { addOutboxCommand, OUTBOX_EXAMPLE } from "./outbox.js";
import { addWebhookCommand, WEBHOOK_EXAMPLE } from "./webhook.js";

export function relayCommand(): Command {
  const description = "carry events from a service's database, or to someone's endpoint";
  const tokenFile = new Option("--token-file <path>", "holds the token, and is read again at each connect");
  const relay = clientCommand("relay", description, WEBHOOK_EXAMPLE, OUTBOX_EXAMPLE).addOption(withVariable(tokenFile));
  addWebhookCommand(relay);
  addOutboxCommand(relay);
  return relay;
}
