// What the commands that work on a consumer share.
import type { Command } from "commander";
import type { Delivery, HandlerOptions } from "../../../client/index.js";
import { BrokerError, hasCode, messageOf, quote } from "../../../model/errors.js";
import { switchFlag } from "../../options/client-command.js";
import { parsedFlag, withVariable } from "../../options/flags.js";
import { addPatterns } from "../../options/patterns.js";
import { describeGap } from "../../output/message-format.js";
import { printNotice, warn } from "../../output/output.js";

export interface WorkerFlags {
  topics?: string[];
  fromStart: boolean;
  concurrency: number;
}

/** npm and the terminal each pass one Ctrl-C on, so a signal this soon after the first is the same one. */
const SAME_SIGNAL_MS = 500;

export function withCreationFlags(command: Command): Command {
  const topics = "create the consumer on these if it is missing; repeat it, or use commas";
  return command
    .addOption(withVariable(parsedFlag("--topics <patterns>", topics, addPatterns)))
    .addOption(switchFlag("--from-start", "a consumer that this creates starts at the oldest message, not now"));
}

export function workerOptions({ topics, fromStart, concurrency }: WorkerFlags, signal: AbortSignal): HandlerOptions {
  return {
    signal,
    topics,
    lastMessageId: fromStart ? "0" : undefined,
    concurrency,
    onGap: (gap) => warn(describeGap(gap)),
    onError: (error) => warn(messageOf(error)),
  };
}

export function explainMissing(consumer: string, { topics }: WorkerFlags): (error: unknown) => never {
  return (error) => {
    if (!hasCode(error, "NOT_FOUND")) throw error;
    const advice = topics ? "It has been deleted. Run this again to create it." : "Create it with --topics.";
    throw new BrokerError("NOT_FOUND", `There is no consumer ${quote(consumer)}. ${advice}`);
  };
}

export function reportNack(flags: { json: boolean }, { message, attempt }: Delivery, reason: string): void {
  const { id, topic } = message;
  printNotice(
    flags,
    { id, topic, attempt, reason },
    `Message ${id} on ${topic} failed, at attempt ${attempt}: ${reason}`,
  );
}

export function reportLostAck({ message }: Delivery): void {
  warn(`The broker did not take the ack of message ${message.id}, so it may be handled again.`);
}

export function reportLostLease({ message }: Delivery, work: "command" | "post"): void {
  warn(`The lease of message ${message.id} has ended, so its ${work} was cut off. It will be delivered again.`);
}

/** Call it when the first signal comes. */
export function onSecondSignal(listener: () => void): void {
  setTimeout(() => {
    for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, listener);
  }, SAME_SIGNAL_MS).unref();
}
