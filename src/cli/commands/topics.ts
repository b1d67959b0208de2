import { type Command, Option } from "commander";
import type { Topic } from "../../client/index.js";
import { BrokerError, quote } from "../../model/errors.js";
import { callBroker, listFromBroker } from "../connect.js";
import { action, type ClientFlags, clientCommand, subcommand } from "../options/client-command.js";
import { warnOfPatterns } from "../options/patterns.js";
import { printResult } from "../output/output.js";
import type { Columns } from "../output/table.js";

const COLUMNS: Columns<Topic> = {
  TOPIC: (topic) => topic.name,
  MESSAGES: (topic) => topic.messageCount,
  BYTES: (topic) => topic.bytes,
  "LAST ID": (topic) => topic.lastMessageId,
  STATE: (topic) => (topic.closedAt === null ? "open" : "closed"),
};

export function topicsCommand(): Command {
  const topics = clientCommand("topics", "list, close and delete topics", "tailwater topics 'orders.>'");
  subcommand(topics, "list [pattern]", "list topics (the default)", "tailwater topics list 'jobs.*' --closed")
    .addOption(new Option("--closed", "only closed topics").conflicts("open"))
    .option("--open", "only open topics")
    .action(action(list));
  subcommand(topics, "close <topic>", "take no more messages on a topic", "tailwater topics close jobs.41").action(
    action(close),
  );
  subcommand(topics, "delete <topic>", "delete a topic and its messages", "tailwater topics delete jobs.41").action(
    action(remove),
  );
  return topics;
}

function list(flags: ClientFlags & { closed?: true; open?: true }, pattern?: string): Promise<void> {
  if (pattern !== undefined) warnOfPatterns([pattern]);
  const closed = flags.open ? false : flags.closed;
  return listFromBroker(flags, (client, page) => client.topics({ ...page, pattern, closed }), {
    cursorOf: ({ name }) => name,
    columns: COLUMNS,
    whenEmpty: "No topics match.",
  });
}

async function close(flags: ClientFlags, name: string): Promise<void> {
  const topic = await callBroker(flags, (client, call) => client.closeTopic(name, call));
  await printResult(flags, topic, `Closed the topic ${name}.`);
}

async function remove(flags: ClientFlags, name: string): Promise<void> {
  if (!(await callBroker(flags, (client, call) => client.deleteTopic(name, call)))) {
    throw new BrokerError("NOT_FOUND", `There is no topic ${quote(name)}. List them with "tailwater topics".`);
  }
  await printResult(flags, { deleted: name }, `Deleted the topic ${name}.`);
}
