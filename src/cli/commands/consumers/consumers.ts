import { type Command, Option } from "commander";
import type { Consumer, DeadLetter, DeadLetterSearch } from "../../../client/index.js";
import { badInput } from "../../../model/errors.js";
import { plural } from "../../../model/text.js";
import { callBroker, listFromBroker } from "../../connect.js";
import { action, type ClientFlags, clientCommand, subcommand } from "../../options/client-command.js";
import { timeFlag, toInstant } from "../../options/flags.js";
import { checkKnownId } from "../../options/typed-id.js";
import { exactMessage } from "../../output/message-format.js";
import { printResult } from "../../output/output.js";
import type { Columns, PagedListing } from "../../output/table.js";
import { listPending } from "../jobs.js";
import { addConsumerSettings, noSuchConsumer, withAllSettings } from "./settings.js";

type LetterFlags = ClientFlags & DeadLetterSearch;

interface SeekFlags extends ClientFlags {
  since?: number;
  lastMessageId?: string;
  fromStart?: true;
}

const COLUMNS: Columns<Consumer> = {
  CONSUMER: (consumer) => consumer.name,
  BACKLOG: (consumer) => consumer.backlog,
  "IN FLIGHT": (consumer) => consumer.inFlight,
  WAITING: (consumer) => consumer.waiting,
  DEAD: (consumer) => consumer.deadLetterCount,
  TOPICS: ({ topics, paused }) => `${topics.join(" ")}${paused ? "  (paused)" : ""}`,
};

const DEAD_LETTERS: PagedListing<DeadLetter> = {
  columns: {
    ID: (letter) => letter.message.id,
    TOPIC: (letter) => letter.message.topic,
    ATTEMPTS: (letter) => letter.attempts,
    FAILED: (letter) => letter.failedAt,
    REASON: (letter) => letter.reason,
  },
  cursorOf: (letter) => letter.message.id,
  whenEmpty: "It has no dead letters.",
  toJson: (letter) => ({ ...letter, message: exactMessage(letter.message) }),
};

export function consumersCommand(): Command {
  const consumers = clientCommand(
    "consumers",
    "inspect, change, move and delete consumers, and deal with their dead letters",
    "tailwater consumers",
    "tailwater consumers dead-letters invoicing",
  );
  const add = (usage: string, description: string, example: string): Command =>
    subcommand(consumers, usage, description, `tailwater consumers ${example}`);
  add("list", "list consumers (the default)", "list --json").action(action(list));
  addConsumerSettings(consumers);
  add("pending <name>", "list what is leased or waiting, and why", "pending invoicing").action(action(listPending));
  withSearch(
    add("dead-letters <name>", "list what it has given up on", "dead-letters invoicing --reason timeout --since 1h"),
  ).action(action(deadLetters));
  withSearch(add("redrive <name> [id...]", "retry dead letters: these, or all", "redrive invoicing")).action(
    action(redrive),
  );
  withSearch(add("discard <name> [id...]", "forget dead letters", "discard invoicing --all"))
    .option("--all", "forget all of them")
    .action(action(discard));
  add("seek <name>", "move a consumer, and void its leases and retries", "seek invoicing --since 1h")
    .addOption(timeFlag("--since <time>", "go on from a time ago such as 1h, a date, or now"))
    .option("--last-message-id <id>", "go on after this message")
    .addOption(new Option("--from-start", "go on from the oldest message").conflicts(["since", "lastMessageId"]))
    .action(action(seek));
  add("delete <name>", "delete a consumer; its messages stay", "delete invoicing").action(action(remove));
  return consumers;
}

function withSearch(command: Command): Command {
  return command
    .option("--reason <text>", "only those whose reason holds this text, in any letter case")
    .addOption(timeFlag("--since <time>", "only those that failed since a time ago such as 1h, or a date"))
    .addOption(timeFlag("--until <time>", "only those that failed before this time"));
}

function searchOf({ reason, since, until }: LetterFlags): DeadLetterSearch {
  return { reason, since, until };
}

function isSearch(flags: LetterFlags): boolean {
  return (flags.reason ?? flags.since ?? flags.until) !== undefined;
}

function list(flags: ClientFlags): Promise<void> {
  const whenEmpty = `There are no consumers${flags.token ? " that this token may use" : ""}.`;
  return listFromBroker(flags, (client, page) => withAllSettings((include) => client.consumers({ ...page, include })), {
    cursorOf: ({ name }) => name,
    columns: COLUMNS,
    whenEmpty,
  });
}

function deadLetters(flags: LetterFlags, name: string): Promise<void> {
  const listing = isSearch(flags) ? { ...DEAD_LETTERS, whenEmpty: "No dead letter matches." } : DEAD_LETTERS;
  return listFromBroker(flags, (client, page) => client.deadLetters(name, { ...page, ...searchOf(flags) }), listing);
}

async function redrive(flags: LetterFlags, name: string, ids: string[]): Promise<void> {
  const messageIds = ids.length > 0 ? ids : undefined;
  const redriven = await callBroker(flags, (client, call) =>
    client.redrive(name, { ...call, ...searchOf(flags), messageIds }),
  );
  await printResult(flags, { redriven }, `Redrove ${plural(redriven, "dead letter")}.`);
}

async function discard(flags: LetterFlags & { all?: true }, name: string, ids: string[]): Promise<void> {
  const messageIds = ids.length > 0 ? ids : undefined;
  // A script whose list of ids came out empty must not discard everything.
  const picksSome = messageIds !== undefined || isSearch(flags);
  if (Boolean(flags.all) === picksSome) {
    throw badInput(
      "Give either the ids to discard, or --all. In place of ids, --reason, --since and --until can pick some.",
    );
  }
  const discarded = await callBroker(flags, (client, call) =>
    client.discardDeadLetters(name, { ...call, ...searchOf(flags), messageIds }),
  );
  await printResult(flags, { discarded }, `Discarded ${plural(discarded, "dead letter")}.`);
}

async function seek(flags: SeekFlags, name: string): Promise<void> {
  const { since, lastMessageId = flags.fromStart && "0" } = flags;
  if (since === undefined && lastMessageId === undefined) {
    throw badInput("Say where to, with --since, --last-message-id or --from-start.");
  }
  const consumer = await callBroker(flags, async (client, call) => {
    if (flags.lastMessageId !== undefined) await checkKnownId(client, flags.lastMessageId, call);
    return client.seekConsumer(name, { ...call, since: toInstant(since), lastMessageId });
  });
  await printResult(flags, consumer, `Moved ${name}. Its backlog is ${plural(consumer.backlog, "message")}.`);
}

async function remove(flags: ClientFlags, name: string): Promise<void> {
  if (!(await callBroker(flags, (client, call) => client.deleteConsumer(name, call)))) throw noSuchConsumer(name);
  await printResult(flags, { deleted: name }, `Deleted the consumer ${name}.`);
}
