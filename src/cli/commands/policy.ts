import type { Command } from "commander";
import type { Policy, PolicyInput } from "../../client/index.js";
import { BrokerError, badInput, quote } from "../../model/errors.js";
import { callBroker, withFields } from "../connect.js";
import { action, type ClientFlags, clientCommand, givenSettings, subcommand } from "../options/client-command.js";
import { bytes, keepingTime, limitFlag, parsedFlag, wholeNumber } from "../options/flags.js";
import { warnOfPatterns } from "../options/patterns.js";
import { printResult } from "../output/output.js";
import { type Listing, printList } from "../output/table.js";

const NEWER_FIELDS = ["requireOwner"] as const;

const LISTING: Listing<Policy> = {
  columns: {
    PATTERN: (policy) => policy.pattern,
    "MAX AGE": (policy) => policy.maxAge ?? "forever",
    "MAX MESSAGES": (policy) => policy.maxMessages,
    "MAX BYTES": (policy) => (policy.maxBytes === null ? null : bytes.show(policy.maxBytes)),
    "WHEN FULL": (policy) => policy.whenFull.toLowerCase().replace("_", "-"),
    "AFTER CLOSE": (policy) => policy.deleteAfterClose,
    DEDUPE: (policy) => policy.dedupeWindow,
    SWITCHES: ({ keepUnacked, deleteWhenAcked, compact, requireOwner }) =>
      [
        keepUnacked && "keep-unacked",
        deleteWhenAcked && "delete-when-acked",
        compact && "compact",
        requireOwner && "require-owner",
      ]
        .filter(Boolean)
        .join(" ") || null,
  },
  whenEmpty: "No policy has been set, so every topic goes by the defaults.",
};

export function policyCommand(): Command {
  const example = "tailwater policy set 'orders.>' --max-age 7d --max-bytes 1GiB";
  const policy = clientCommand("policy", "list, set and delete the rules for keeping messages", example);
  const messageCount = wholeNumber(1, Number.MAX_SAFE_INTEGER);
  subcommand(policy, "list", "list policies (the default)", "tailwater policy list --json").action(action(list));
  subcommand(policy, "set <pattern>", "create a policy, or change the settings given and keep the rest", example)
    .addOption(limitFlag("--max-age <duration>", "how long a message is kept, or forever", keepingTime("maxAge")))
    .addOption(limitFlag("--max-messages <number>", "the most in each topic, or none", messageCount.parse))
    .addOption(limitFlag("--max-bytes <bytes>", "the most in each topic, or none", bytes.parse))
    .addOption(parsedFlag("--when-full <choice>", "drop-oldest or reject-new", parseWhenFull))
    .addOption(
      limitFlag(
        "--delete-after-close <duration>",
        "when a closed topic goes, or never",
        keepingTime("deleteAfterClose"),
      ),
    )
    .addOption(
      parsedFlag(
        "--dedupe-window <duration>",
        "how long an idempotency key is remembered",
        keepingTime("dedupeWindow"),
      ),
    )
    .option("--keep-unacked", "hold what a consumer still needs past its age")
    .option("--no-keep-unacked", "let it go")
    .option("--delete-when-acked", "remove a message once all its topic's consumers have settled it")
    .option("--no-delete-when-acked", "keep it")
    .option("--compact", "keep only the latest message of each key")
    .option("--no-compact", "keep them all")
    .option("--require-owner", "refuse a message that would have no owner")
    .option("--no-require-owner", "take it, as a public message")
    .action(action(set));
  subcommand(policy, "delete <pattern>", "delete a policy", "tailwater policy delete 'orders.>'").action(
    action(remove),
  );
  return policy;
}

function parseWhenFull(text: string): Policy["whenFull"] {
  const choice = text.toUpperCase().replace("-", "_");
  if (choice === "DROP_OLDEST" || choice === "REJECT_NEW") return choice;
  throw badInput("Give drop-oldest or reject-new.");
}

async function list(flags: ClientFlags): Promise<void> {
  const policies = await callBroker(flags, (client, call) =>
    withFields(NEWER_FIELDS, (include) => client.policies({ ...call, include })),
  );
  await printList(flags, [policies], LISTING);
}

async function set(flags: ClientFlags, pattern: string): Promise<void> {
  const settings = givenSettings(flags);
  if (settings.length === 0) throw badInput("Give a setting to change, such as --max-age 7d.");
  warnOfPatterns([pattern]);
  const input: PolicyInput = { ...Object.fromEntries(settings), pattern };
  const policy = await callBroker(flags, (client, call) =>
    withFields(NEWER_FIELDS, (include) => client.putPolicy(input, { ...call, include })),
  );
  await printList(flags, [[policy]], LISTING);
}

async function remove(flags: ClientFlags, pattern: string): Promise<void> {
  if (!(await callBroker(flags, (client, call) => client.deletePolicy(pattern, call)))) {
    throw new BrokerError("NOT_FOUND", `There is no policy ${quote(pattern)}. List them with "tailwater policy".`);
  }
  await printResult(flags, { deleted: pattern }, `Deleted the policy ${pattern}.`);
}
