import type { Command } from "commander";
import type { JobStatus, PendingJob } from "../../client/index.js";
import { BrokerError, quote } from "../../model/errors.js";
import { callBroker, listFromBroker } from "../connect.js";
import { action, type ClientFlags, clientCommand } from "../options/client-command.js";
import { describeMessage, exactMessage } from "../output/message-format.js";
import { printLines, printResult } from "../output/output.js";
import { type Columns, type PagedListing, printList } from "../output/table.js";

const JOB_COLUMNS: Columns<Omit<JobStatus, "consumer">> = {
  STATE: ({ state, waitingFor }) =>
    `${state}${waitingFor === null ? "" : ` for ${waitingFor}`}`.toLowerCase().replace("_", " "),
  ATTEMPT: (job) => job.attempt,
  USER: (job) => job.worker?.user ?? null,
  CONNECTION: (job) => job.worker?.connectionId ?? null,
  UNTIL: (job) => job.until,
  FAILED: (job) => job.failedAt,
  REASON: (job) => job.reason,
};

const PENDING: PagedListing<PendingJob> = {
  columns: { ID: (job) => job.message.id, TOPIC: (job) => job.message.topic, ...JOB_COLUMNS },
  cursorOf: (job) => job.message.id,
  whenEmpty: "It has nothing leased or waiting.",
  toJson: (job) => ({ ...job, message: exactMessage(job.message) }),
};

export function inspectCommand(): Command {
  return clientCommand(
    "inspect",
    "show a message, and where it stands with each consumer",
    "tailwater inspect 1798191828211001",
  )
    .argument("<id>", "the message's id")
    .action(action(inspect));
}

async function inspect(flags: ClientFlags, id: string): Promise<void> {
  const found = await callBroker(flags, (client, call) => client.inspect(id, call));
  if (found === null) {
    throw new BrokerError("NOT_FOUND", `There is no message ${quote(id)}. It may have expired or been removed.`);
  }
  const { message, consumers } = found;
  if (flags.json) return printResult(flags, { message: exactMessage(message), consumers });
  await printLines([describeMessage(message), ""]);
  if (consumers.length === 0)
    return printLines([`No consumer${flags.token ? " that this token may use" : ""} takes its topic.`]);
  await printList(flags, [consumers], { columns: { CONSUMER: (job) => job.consumer, ...JOB_COLUMNS }, whenEmpty: "" });
}

export function listPending(flags: ClientFlags, name: string): Promise<void> {
  return listFromBroker(flags, (client, page) => client.pending(name, page), PENDING);
}
