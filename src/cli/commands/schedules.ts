import { type Command, Option } from "commander";
import { RawJson, type Schedule, type ScheduleInput, type ScheduleReference } from "../../client/index.js";
import { isDueOnce, withoutTraceIfTooLarge } from "../../client/tracing.js";
import { charsetOf } from "../../model/content-type.js";
import { BrokerError, badInput, quote } from "../../model/errors.js";
import { stringifyJson } from "../../model/json/json.js";
import { parseDateTime } from "../../model/time/date-time.js";
import { parseDuration } from "../../model/time/duration.js";
import { readTraceContext, withTraceContext } from "../../model/trace-context.js";
import { callBroker, listFromBroker } from "../connect.js";
import { action, type ClientFlags, clientCommand, subcommand } from "../options/client-command.js";
import { keepingTime, parsedFlag } from "../options/flags.js";
import { printResult } from "../output/output.js";
import { aligned, type PagedListing } from "../output/table.js";
import { type Payload, readPayloads } from "./publish/payloads.js";
import { addHeader, chooseInput } from "./publish/publish.js";

interface PutFlags extends ClientFlags, Omit<ScheduleInput, "message"> {
  file?: string;
  key?: string;
  header?: Record<string, string>;
  ttl?: number;
  contentType?: string;
  close?: true;
}

const LISTING: PagedListing<Schedule> = {
  columns: {
    ID: (schedule) => schedule.id,
    NAME: (schedule) => schedule.name,
    USER: (schedule) => schedule.user,
    TOPIC: (schedule) => schedule.message.topic,
    WHEN: describeTiming,
    NEXT: (schedule) => schedule.nextAt,
    PUBLISHED: (schedule) => schedule.publishedCount,
    REFUSED: (schedule) => schedule.refusedCount,
  },
  cursorOf: (schedule) => schedule.id,
  whenEmpty: "There are no schedules.",
  toJson: exactSchedule,
};

export function schedulesCommand(): Command {
  const examples = [
    `tailwater schedules put reminders '{"user": 7}' --after 10m`,
    "tailwater schedules put reports --name nightly --cron '0 3 * * *' --time-zone Europe/Berlin",
  ];
  const schedules = clientCommand("schedules", "publish a message later, once or repeatedly", ...examples);
  subcommand(schedules, "list", "list schedules (the default)", "tailwater schedules list --named")
    .option("--user <user>", "only this user's")
    .option("--named", "only those with a name: your own, or those of --user")
    .action(action(list));
  subcommand(schedules, "put <topic> [json]", "make a schedule, or replace the one of the same name", ...examples)
    .addOption(parsedFlag("--at <time>", "once, at a date such as 2030-01-31T09:00:00Z", parseDateTime))
    .addOption(parsedFlag("--after <duration>", "once, after this long", parseDuration))
    .addOption(parsedFlag("--every <duration>", "each time that this long has passed", parseDuration))
    .option("--cron <pattern>", "whenever this matches: minute, hour, day, month and weekday")
    .option("--time-zone <zone>", "the zone of --cron (default: UTC)")
    .option("--name <name>", "putting a name again replaces its schedule")
    .option("-f, --file <path>", "a file with the payload, or - for stdin")
    .option("--key <key>", "what the message is about")
    .addOption(parsedFlag("--header <name=value>", "a header; repeat it for more", addHeader))
    .addOption(parsedFlag("--ttl <duration>", "deliver to nobody this long after publishing", keepingTime("ttl")))
    .option("--content-type <type>", "unless it is JSON, the payload is text or bytes")
    .addOption(new Option("--close", "close the topic with the message").conflicts(["every", "cron"]))
    .option("--idempotency-key <key>", "makes a second run within 24 hours change nothing")
    .action(action(put));
  subcommand(schedules, "show <name-or-id>", "show a schedule", "tailwater schedules show nightly").action(
    action(show),
  );
  subcommand(schedules, "delete <name-or-id>", "delete a schedule", "tailwater schedules delete nightly").action(
    action(remove),
  );
  return schedules;
}

function list(flags: ClientFlags & { user?: string; named?: true }): Promise<void> {
  const { user, named } = flags;
  return listFromBroker(flags, (client, page) => client.schedules({ ...page, user, named }), LISTING);
}

async function put(flags: PutFlags, topic: string, argument?: string): Promise<void> {
  const { name, at, after, every, cron, timeZone, idempotencyKey, key, header: headers, ttl, close } = flags;
  if ([at, after, every, cron].filter((given) => given !== undefined).length !== 1) {
    throw badInput("Say when, with one of --at, --after, --every and --cron.");
  }
  const { text, contentType } = await readPayload(flags, argument);
  const message = { topic, payload: new RawJson(text), contentType, key, headers, ttl, close };
  const input = { name, at, after, every, cron, timeZone, idempotencyKey };
  const schedule = await callBroker(flags, (client, call) =>
    withoutTraceIfTooLarge(isDueOnce(input) ? readTraceContext(process.env) : undefined, (trace) =>
      client.putSchedule({ ...input, message: { ...message, headers: withTraceContext(headers, trace) } }, call),
    ),
  );
  const next = schedule.nextAt === null ? "It has had its last occurrence." : `It is next due at ${schedule.nextAt}.`;
  await printResult(flags, exactSchedule(schedule), `Put the schedule ${schedule.name ?? schedule.id}. ${next}`);
}

/** Stdin is read only when asked for, since many scheduled messages have no payload. */
async function readPayload(flags: PutFlags, argument: string | undefined): Promise<Omit<Payload, "line">> {
  const { file, contentType } = flags;
  if (argument === undefined && file === undefined) return { text: "null", contentType };
  const { stream, charset } = await chooseInput(flags, argument);
  const payloads: Payload[] = [];
  for await (const group of readPayloads(stream, contentType, charset ?? charsetOf(contentType ?? ""))) {
    if (payloads.push(...group.slice(0, 2)) > 1)
      throw badInput("A schedule has one payload, and the input has several.");
  }
  if (payloads[0] === undefined) throw badInput("The input holds no JSON.");
  return payloads[0];
}

async function show(flags: ClientFlags, nameOrId: string): Promise<void> {
  const schedule = await findBy(nameOrId, (reference) =>
    callBroker(flags, (client, call) => client.schedule(reference, call)),
  );
  const { message, ...state } = exactSchedule(schedule);
  const rows = Object.entries({ ...state, ...message })
    .filter(([, value]) => value !== null)
    .map(([field, value]) => [field, typeof value === "object" ? stringifyJson(value) : String(value)]);
  await printResult(flags, exactSchedule(schedule), ...aligned(rows));
}

async function remove(flags: ClientFlags, nameOrId: string): Promise<void> {
  await findBy(nameOrId, (reference) => callBroker(flags, (client, call) => client.deleteSchedule(reference, call)));
  await printResult(flags, { deleted: nameOrId }, `Deleted the schedule ${nameOrId}.`);
}

/** A name may be a number too, so a number is tried as both. */
async function findBy<Found>(
  nameOrId: string,
  call: (reference: ScheduleReference) => Promise<Found | null | false>,
): Promise<Found> {
  const mayBeId = /^\d{1,16}$/.test(nameOrId) && Number.isSafeInteger(Number(nameOrId));
  const found = (mayBeId && (await call({ id: nameOrId }))) || (await call({ name: nameOrId }));
  if (found) return found;
  const advice =
    'It may have been published. List them with "tailwater schedules", and give the id of one that is not your own.';
  throw new BrokerError("NOT_FOUND", `There is no schedule ${quote(nameOrId)}. ${advice}`);
}

function describeTiming({ at, after, every, cron, timeZone }: Schedule): string {
  if (cron !== null) return `${cron} ${timeZone ?? "UTC"}`;
  if (every !== null) return `every ${every}`;
  return after === null ? `at ${at}` : `after ${after}`;
}

/** The schedule as programs get it: its payload once, with every digit. */
function exactSchedule({ message: { payloadText, ...message }, ...state }: Schedule): { message: object } {
  return { ...state, message: { ...message, payload: new RawJson(payloadText) } };
}
