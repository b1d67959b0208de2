import { type Command, Option } from "commander";
import type { CallOptions, Client, Consumer, ConsumerInput, Ordering } from "../../../client/index.js";
import { isNone } from "../../../model/config/none.js";
import { parseRateLimit } from "../../../model/consumers/rate-limit-text.js";
import { BrokerError, badInput, quote } from "../../../model/errors.js";
import { parseFilterTerms } from "../../../model/filter/shorthand.js";
import { parseDuration } from "../../../model/time/duration.js";
import { callBroker, withFields } from "../../connect.js";
import { action, type ClientFlags, givenSettings, subcommand } from "../../options/client-command.js";
import { addText, count, keepingTime, limitFlag, oneOf, parsedFlag } from "../../options/flags.js";
import { addPatterns } from "../../options/patterns.js";
import { checkKnownId } from "../../options/typed-id.js";
import { printResult, warn } from "../../output/output.js";
import { aligned } from "../../output/table.js";

const ORDERINGS = oneOf("ordering", ["none", "key", "all"]);

/** Adds show, set, pause and resume to `tailwater consumers`. */
export function addConsumerSettings(consumers: Command): void {
  const add = (usage: string, description: string, ...examples: string[]): Command =>
    subcommand(consumers, usage, description, ...examples.map((example) => `tailwater consumers ${example}`));
  add("show <name>", "show a consumer's settings and state", "show invoicing").action(action(show));
  add(
    "set <name>",
    "create a consumer, or change the settings given and keep the rest",
    "set invoicing --topics 'orders.>' --ordering key --max-attempts 5",
    "set invoicing --rate-limit 100/1m --filter none",
  )
    .addOption(parsedFlag("--topics <patterns>", "what it reads; repeat it, or use commas", addPatterns))
    .addOption(
      parsedFlag<string[]>("--filter <test>", "such as payload.state=done, or none; repeat it for more", addText),
    )
    .addOption(parsedFlag("--ordering <choice>", "none, key or all", parseOrdering))
    .addOption(parsedFlag("--ack-timeout <duration>", "the length of a lease", keepingTime("ackTimeout")))
    .addOption(limitFlag("--max-attempts <number>", "attempts before a dead letter, or none", count.parse))
    .addOption(parsedFlag<number[]>("--backoff <durations>", "the waits before retries, such as 1s,30s,5m", addWaits))
    .addOption(parsedFlag("--max-in-flight <number>", "the most messages leased at once", count.parse))
    .addOption(limitFlag("--rate-limit <count/duration>", "such as 100/1m, or none", parseRateLimit))
    .addOption(
      limitFlag("--delete-when-idle <duration>", "when an unused one goes, or never", keepingTime("deleteWhenIdle")),
    )
    .option("--paused", "hand out nothing")
    .option("--no-paused", "hand messages out")
    .option("--promiscuous", "take everyone's messages")
    .option("--no-promiscuous", "take only its maker's and nobody's")
    .option("--unacked-only", "leave out messages that ackMessage has marked")
    .option("--no-unacked-only", "take those too")
    .option("--last-message-id <id>", "start a new one after this message")
    .addOption(new Option("--from-start", "start a new one at the oldest message").conflicts("lastMessageId"))
    .action(action(set));
  add("pause <name>", "hand out nothing, and lose nothing", "pause invoicing").action(
    action((flags: ClientFlags, name: string) => setPaused(flags, name, true)),
  );
  add("resume <name>", "end a pause", "resume invoicing").action(
    action((flags: ClientFlags, name: string) => setPaused(flags, name, false)),
  );
}

function addWaits(text: string, earlier: number[] = []): number[] {
  return [...earlier, ...text.split(",").map(parseDuration)];
}

function parseOrdering(text: string): Ordering {
  return ORDERINGS.parse(text).toUpperCase() as Ordering;
}

async function show(flags: ClientFlags, name: string): Promise<void> {
  const consumer = await callBroker(flags, (client, call) => readConsumer(client, name, call));
  if (consumer === null) throw noSuchConsumer(name);
  await printConsumer(flags, consumer);
}

function readConsumer(client: Client, name: string, call: CallOptions): Promise<Consumer | null> {
  return withAllSettings((include) => client.consumer(name, { ...call, include }));
}

export function withAllSettings<Result>(
  read: (include?: readonly ("rateLimit" | "paused")[]) => Promise<Result>,
): Promise<Result> {
  return withFields(["rateLimit", "paused"] as const, read);
}

async function set(flags: ClientFlags & { filter?: string[]; fromStart?: true }, name: string): Promise<void> {
  const { filter, fromStart, ...rest } = flags;
  const settings = givenSettings(rest);
  if (filter !== undefined)
    settings.push(["filter", isNone(filter.join()) ? null : parseFilterTerms(filter, { onHint: warn })]);
  if (fromStart) settings.push(["lastMessageId", "0"]);
  if (settings.length === 0) throw badInput("Give a setting to change, such as --max-attempts 5.");
  const input: ConsumerInput = { ...Object.fromEntries(settings), name };
  const consumer = await callBroker(flags, async (client, call) => {
    const isNew = (await client.consumer(name, call)) === null;
    if (isNew && input.topics === undefined) throw noSuchConsumer(name, "Give --topics to create it.");
    if (isNew && input.lastMessageId && !fromStart) await checkKnownId(client, input.lastMessageId, call);
    if (!isNew && input.lastMessageId !== undefined) {
      warn('The consumer exists, so it keeps its position. Move it with "tailwater consumers seek".');
    }
    const put = await client.putConsumer(input, call);
    return (await readConsumer(client, name, call)) ?? put;
  });
  await printConsumer(flags, consumer);
}

async function setPaused(flags: ClientFlags, name: string, paused: boolean): Promise<void> {
  const consumer = await callBroker(flags, async (client, call) => {
    if ((await client.consumer(name, call)) === null) throw noSuchConsumer(name);
    return client.putConsumer({ name, paused }, call);
  });
  await printResult(flags, consumer, `${paused ? "Paused" : "Resumed"} ${name}.`);
}

function printConsumer(flags: ClientFlags, consumer: Consumer): Promise<void> {
  const { rateLimit } = consumer;
  const shown = { ...consumer, ...(rateLimit && { rateLimit: `${rateLimit.count}/${rateLimit.per}` }) };
  const rows = Object.entries(shown).map(([field, value]) => [field, describeValue(value)]);
  return printResult(flags, consumer, ...aligned(rows));
}

function describeValue(value: unknown): string {
  if (value === null) return "-";
  if (Array.isArray(value)) return value.join(" ");
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

export function noSuchConsumer(name: string, advice = 'List them with "tailwater consumers".'): BrokerError {
  return new BrokerError("NOT_FOUND", `There is no consumer ${quote(name)}. ${advice}`);
}
