import type { Command } from "commander";
import { badInput } from "../../../../model/errors.js";
import { plural } from "../../../../model/text.js";
import { isReserved } from "../../../../model/topics/topics.js";
import { withBroker } from "../../../connect.js";
import { action, type ClientFlags, subcommand } from "../../../options/client-command.js";
import { bytes, parsedFlag, timeFlag, toInstant, wholeNumber } from "../../../options/flags.js";
import { warnOfPatterns } from "../../../options/patterns.js";
import { CommandError, EXIT_CODES } from "../../../output/exit-codes.js";
import { printLines, printSource, toJsonLine, warn } from "../../../output/output.js";

interface InferFlags extends ClientFlags {
  since?: number;
  sample: number;
  sampleBytes: number;
  fresh?: true;
}

const SAMPLE_MESSAGES = 10_000;
const SAMPLE_BYTES = 64 * 2 ** 20;

export function addInferCommand(types: Command): void {
  subcommand(
    types,
    "infer <pattern>",
    "draft types from the newest messages that match a pattern",
    "tailwater types infer 'orders.>' > types.graphql",
  )
    .addOption(
      parsedFlag("--sample <number>", "how many of the newest messages to read", wholeNumber(1, 100_000).parse).default(
        SAMPLE_MESSAGES,
      ),
    )
    .addOption(
      parsedFlag("--sample-bytes <bytes>", "the most payload to read", bytes.parse).default(
        SAMPLE_BYTES,
        bytes.show(SAMPLE_BYTES),
      ),
    )
    .addOption(timeFlag("--since <time>", "read nothing before a time ago such as 10m, or a date"))
    .option("--fresh", "ignore the types that the broker has, instead of adding to them")
    .action(action(infer));
}

async function infer(flags: InferFlags, pattern: string): Promise<void> {
  if (isReserved(pattern)) throw badInput('Topics that begin with "$" are the broker\'s own, and have no types.');
  warnOfPatterns([pattern]);
  // Loaded here, so that other commands do not wait for graphql-js.
  const { inferTypes } = await import("./infer-types.js");
  const options = { ...flags, since: toInstant(flags.since), maxMessages: flags.sample, maxBytes: flags.sampleBytes };
  await withBroker(flags, async (client, timed) => {
    const { storedSdl, sdl, notes, messageCount, isPartial } = await inferTypes(client, timed, pattern, options);
    if (isPartial)
      notes.push("Older messages were not read, and may not fit. Raise --sample or --sample-bytes to read more.");
    for (const note of notes) warn(note);
    if (sdl === "" && storedSdl === "") throw new CommandError(EXIT_CODES.refused, "No topic can have a type.");
    const source = `Drafted from ${plural(messageCount, "message")} on ${pattern}`;
    const comments = [source, ...notes].map((line) => `# ${line}`).join("\n");
    const text = `${[storedSdl.trimEnd(), ...(sdl === "" ? [] : [comments, sdl])].filter(Boolean).join("\n\n")}\n`;
    await (flags.json ? printLines([toJsonLine({ sdl: text, messageCount, isPartial, notes })]) : printSource(text));
  });
}
