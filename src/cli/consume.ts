import type { Command } from "commander";
import type { Delivery } from "../client/index.js";
import { BrokerError, hasCode, messageOf, quote } from "../model/errors.js";
import { action, type ClientFlags, clientCommand, parsedFlag, switchFlag, withVariable } from "./client-command.js";
import { reportOutages, withBroker } from "./connect.js";
import { inputFor, variablesFor } from "./consuming/handover.js";
import { Program } from "./consuming/program.js";
import { toJsonLine } from "./escape.js";
import { flag, wholeNumber } from "./flags.js";
import { describeGap } from "./message-format.js";
import { counted, warn } from "./output.js";
import { stopRequest } from "./stop-request.js";

interface ConsumeFlags extends ClientFlags {
  topics?: string[];
  fromStart: boolean;
  concurrency: number;
  payload: boolean;
}

/** npm and the terminal each pass one Ctrl-C on, so a signal this soon after the first is the same one. */
const SAME_SIGNAL_MS = 500;

export function consumeCommand(): Command {
  const addTopics = (text: string, earlier: string[] = []): string[] => [...earlier, ...text.trim().split(/[\s,]+/)];
  const topics = "create the consumer on these if it is missing; repeat it, or use commas";
  return clientCommand(
    "consume",
    "run a command on each of a consumer's messages; exit status 0 acks it, and any other nacks it",
    "tailwater consume invoicing --topics 'orders.>' --concurrency 4 -- ./send-invoice.sh",
  )
    .usage("[options] <name> -- <command...>")
    .argument("<name>", "the consumer")
    .argument("<command...>", "run without a shell, with the message on its stdin as one line of JSON")
    .addOption(withVariable(parsedFlag("--topics <patterns>", topics, addTopics)))
    .addOption(switchFlag("--from-start", "a consumer that this creates starts at the oldest message, not now"))
    .addOption(flag("concurrency", wholeNumber(1, 1000), 1, "how many commands may run at once"))
    .addOption(switchFlag("--payload", "give the command only the payload: JSON, text or bytes"))
    .action(action(consume));
}

function consume(flags: ConsumeFlags, name: string, [file = "", ...args]: string[]): Promise<void> {
  return withBroker(flags, async (client) => {
    const stopping = new AbortController();
    let fault: unknown;
    const stopFor = (error: unknown): void => {
      fault ??= error;
      stopping.abort();
    };
    const program = new Program(file, args, stopFor);

    async function handle(delivery: Delivery): Promise<void> {
      const variables = { ...variablesFor(name, delivery), TAILWATER_URL: flags.url };
      const outcome = await program.run(inputFor(delivery.message, flags.payload), variables);
      if (outcome.kind === "succeeded") {
        if (await delivery.ack()) return;
        warn(`The broker did not take the ack of message ${delivery.message.id}, so it may be handled again.`);
      } else if (
        outcome.kind === "not started" ||
        fault !== undefined ||
        (outcome.wasKilled && stopping.signal.aborted)
      ) {
        // None of these is the message's fault, so it keeps its attempt.
        await delivery.release();
      } else {
        await delivery.nack({ reason: outcome.reason });
        reportNack(flags, delivery, outcome.reason);
      }
    }

    stopRequest().then(() => {
      stopping.abort();
      waitOrKill(program);
    });
    reportOutages(client);
    await client
      .consume(name, handle, {
        signal: stopping.signal,
        topics: flags.topics,
        lastMessageId: flags.fromStart ? "0" : undefined,
        concurrency: flags.concurrency,
        onGap: (gap) => warn(describeGap(gap)),
        onError: (error) => warn(messageOf(error)),
      })
      .catch((error: unknown) => {
        if (!hasCode(error, "NOT_FOUND")) throw error;
        throw new BrokerError("NOT_FOUND", `There is no consumer ${quote(name)}. Create it with --topics.`);
      });
    if (fault !== undefined) throw fault;
  });
}

function reportNack({ json }: ConsumeFlags, { message: { id, topic }, attempt }: Delivery, reason: string): void {
  if (json) process.stderr.write(`${toJsonLine({ id, topic, attempt, reason })}\n`);
  else warn(`Message ${id} on ${topic} failed, at attempt ${attempt}: ${reason}`);
}

function waitOrKill(program: Program): void {
  if (program.running === 0) return;
  warn(`Waiting for ${counted(program.running, "running command")}. Another Ctrl-C kills what is running.`);
  setTimeout(() => {
    for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => program.killAll());
  }, SAME_SIGNAL_MS).unref();
}
