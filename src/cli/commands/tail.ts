import { type Command, Option } from "commander";
import type { Filter, Gap } from "../../client/index.js";
import { parseFilterTerms } from "../../model/filter/shorthand.js";
import { reportOutages, withBroker } from "../connect.js";
import { action, type ClientFlags, clientCommand, switchFlag } from "../options/client-command.js";
import { addText, parsedFlag, timeFlag, toInstant, withVariable } from "../options/flags.js";
import { warnOfPatterns } from "../options/patterns.js";
import { checkPossibleId } from "../options/typed-id.js";
import { EXIT_CODES } from "../output/exit-codes.js";
import { describeGap, describeMessage, exactMessage } from "../output/message-format.js";
import { hint, printLines, toJsonLine, warn } from "../output/output.js";

interface TailFlags extends ClientFlags {
  since?: number;
  until?: number;
  lastMessageId?: string;
  fromStart: boolean;
  filter?: string[];
  latestPerKey: boolean;
}

export function tailCommand(): Command {
  return clientCommand(
    "tail",
    "print messages as they come, from now unless told otherwise",
    "tailwater tail 'orders.>' --since 10m --filter payload.state=done",
    "tailwater tail '>' --until now --json > everything.ndjson",
  )
    .argument("<pattern...>", "topics or patterns, in quotes: * is one segment and a final > is one or more")
    .addOption(withVariable(timeFlag("--since <time>", "start at a time ago such as 10m, or at a date")))
    .addOption(withVariable(timeFlag("--until <time>", "end at this time: now, 10m ago, +10m ahead, or a date")))
    .addOption(new Option("--last-message-id <id>", "start after this message"))
    .addOption(switchFlag("--from-start", "start at the oldest message that is kept"))
    .addOption(
      withVariable(parsedFlag("--filter <test>", "such as payload.state=done; join tests with and, or", addText)),
    )
    .addOption(switchFlag("--latest-per-key", "begin with the newest message of each key"))
    .action(action(tail));
}

async function tail(flags: TailFlags, patterns: string[]): Promise<void> {
  const { latestPerKey } = flags;
  const [since, until] = [flags.since, flags.until].map(toInstant);
  warnOfPatterns(patterns);
  const filter: Filter | undefined = parseFilterTerms(flags.filter ?? [], { onHint: warn });
  const read = { since, until, latestPerKey, filter, lastMessageId: startOf(flags), onGap: reportGap };
  await withBroker(flags, async (client, timed) => {
    const { lastMessageId } = flags;
    if (lastMessageId !== undefined) await timed((call) => checkPossibleId(client, lastMessageId, call));
    reportOutages(client);
    let isFirst = true;
    for await (const { messages, hasMore } of client.pages(patterns, read)) {
      if (isFirst && messages.length === 0 && !hasMore && until === undefined) hint("Waiting for messages.");
      isFirst = false;
      await printLines(messages.map((each) => (flags.json ? toJsonLine(exactMessage(each)) : describeMessage(each))));
    }
  });
}

function startOf({ lastMessageId, fromStart, since, until }: TailFlags): string | undefined {
  // The default start is now, which would give nothing for an --until in the past.
  const isOfThePast = since === undefined && until !== undefined && until <= Date.now();
  return lastMessageId ?? (fromStart || isOfThePast ? "0" : undefined);
}

function reportGap(gap: Gap): void {
  warn(describeGap(gap));
  process.exitCode = EXIT_CODES.gap;
}
