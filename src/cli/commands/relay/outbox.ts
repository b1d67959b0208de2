import { type Command, Option } from "commander";
import type { Client } from "../../../client/index.js";
import { onAbort, retryWaitMs, sleep } from "../../../client/waiting.js";
import { hasCode } from "../../../model/errors.js";
import { plural } from "../../../model/text.js";
import type { OutboxOptions } from "../../../relays/outbox/relay.js";
import { type Source, SourceError } from "../../../relays/outbox/source.js";
import { callWithTimeout, openClient, reportOutages, withBroker } from "../../connect.js";
import { action, type ClientFlags, subcommand, switchFlag } from "../../options/client-command.js";
import { duration, flag, required, text, wholeNumber } from "../../options/flags.js";
import { CommandError, EXIT_CODES } from "../../output/exit-codes.js";
import { hint, printNotice, printResult, warn } from "../../output/output.js";
import { stopRequested } from "../../stop-request.js";

interface OutboxFlags extends ClientFlags {
  from: string;
  table: string;
  createTable: boolean;
  batch: number;
  interval: number;
  untilEmpty: boolean;
}

export const OUTBOX_EXAMPLE = "tailwater relay outbox --from ./shop.db";

export function addOutboxCommand(relay: Command): void {
  const from = new Option("--from <database>", "the service's SQLite file, or its postgres:// URL");
  subcommand(relay, "outbox", "publish the rows of a service's outbox table in order, and delete them", OUTBOX_EXAMPLE)
    .addOption(required(from))
    .addOption(flag("table", text("name"), "tailwater_outbox", "the table, which on Postgres may be schema.table"))
    .addOption(switchFlag("--create-table", "create the table if it is missing"))
    .addOption(flag("batch", wholeNumber(1, 1000), 500, "the most rows to publish at once"))
    .addOption(flag("interval", duration(1, 3_600_000), 100, "how often to look at an empty table"))
    .addOption(switchFlag("--until-empty", "stop once no row is waiting"))
    .action(action(run));
}

async function run(flags: OutboxFlags): Promise<void> {
  const { openSource } = await import("../../../relays/outbox/open-source.js");
  const source = await openSource(flags.from.trim(), flags.table, warn);
  const stopping = new AbortController();
  stopRequested().then(() => stopping.abort());
  try {
    await prepare(source, flags, stopping.signal);
    const waitUntil = flags.untilEmpty ? undefined : stopping.signal;
    await withBroker(flags, (client) => relay(source, client, flags, stopping.signal), { waitUntil });
  } finally {
    await source.close();
  }
}

const START_ERRORS: Record<Exclude<SourceError["kind"], "busy">, [exitCode: number, advice: string]> = {
  unreachable: [EXIT_CODES.unreachable, "Check that it is running, and check --from."],
  "no database": [EXIT_CODES.notFound, "Check --from."],
  "no table": [EXIT_CODES.notFound, "Check --table, or pass --create-table."],
  unusable: [
    EXIT_CODES.badInput,
    "Check --from, and that the table is as docs/guides/integrations/outbox.md gives it.",
  ],
};

/** A sidecar may start before its database does. What is more likely a mistake, such as a missing table, ends it. */
async function prepare(source: Source, flags: OutboxFlags, signal: AbortSignal): Promise<void> {
  const report = errorReporter("The outbox can be read now.");
  const stopListening = onAbort(signal, () => source.close());
  for (let failures = 1; !signal.aborted; failures++) {
    try {
      if (flags.createTable) await source.create();
      await source.read(1, 1);
      report(undefined);
      break;
    } catch (error) {
      if (!(error instanceof SourceError)) throw error;
      if (signal.aborted) break;
      if (error.kind !== "busy" && (error.kind !== "unreachable" || flags.untilEmpty)) {
        const [exitCode, advice] = START_ERRORS[error.kind];
        throw new CommandError(exitCode, `${error.message} ${advice}`);
      }
      report(error.message);
      await sleep(retryWaitMs(failures), signal);
    }
  }
  stopListening();
}

async function relay(source: Source, first: Client, flags: OutboxFlags, signal: AbortSignal): Promise<void> {
  const { OutboxRelay } = await import("../../../relays/outbox/relay.js");
  let client = first;
  reportOutages(client);
  const publish: OutboxOptions["publish"] = async (inputs, abandon) => {
    try {
      return await callWithTimeout(flags.timeout, client, (call) => client.publishBatch(inputs, call), abandon);
    } catch (error) {
      // A connection keeps the grants that it began with, and the file may hold a better token by now.
      if (hasCode(error, "FORBIDDEN") && flags.tokenFile !== undefined) {
        await client.close();
        client = await openClient(flags);
        reportOutages(client);
      }
      throw error;
    }
  };
  const outbox = new OutboxRelay({
    source,
    publish,
    maxBatchRows: flags.batch,
    intervalMs: flags.interval,
    stopsWhenEmpty: flags.untilEmpty,
    signal,
    onSetAside: ({ id, uid, topic }, reason) =>
      printNotice(flags, { id, uid, topic, reason }, `Row ${id} is set aside: ${reason}`),
    onRetry: errorReporter("Relaying again."),
  });
  hint(`Publishing the rows of ${flags.table}.`);
  const totals = await outbox.run().finally(() => client.close());
  if (outbox.undeleted > 0) {
    warn(`Stopped with ${plural(outbox.undeleted, "published row")} not deleted. Start again within the dedupeWindow.`);
  }
  const repeats = totals.duplicates > 0 ? `, found ${totals.duplicates} published already` : "";
  const summary = `Published ${plural(totals.published, "row")}${repeats}, and set ${totals.setAside} aside.`;
  await printResult(flags, totals, source.mayHideRows ? `${summary} Row security may hide others.` : summary);
}

/** One line when an error first occurs and one when it has cleared, however many retries that takes. */
function errorReporter(atEnd: string): OutboxOptions["onRetry"] {
  let current: string | undefined;
  return (message) => {
    if (message !== current) warn(message === undefined ? atEnd : `${message} Retrying.`);
    current = message;
  };
}
