import { Command, Option } from "commander";
import { DEFAULT_BROKER_SETTINGS } from "../../broker/settings.js";
import type { CopyOptions } from "../../store/backup/copy-to-postgres.js";
import { isSwitchedOn, required, variableName } from "../options/flags.js";
import { settingFlag } from "./serve/serve-flags.js";

interface CopyFlags extends Pick<CopyOptions, "from" | "to" | "dbSchema" | "dbTimeout"> {
  json?: boolean;
}

export function copyCommand(): Command {
  return new Command("copy")
    .description("move a stopped SQLite log to Postgres, with its ids, consumers and positions")
    .addOption(required(new Option("--from <file>", "the SQLite file, which keeps its contents")))
    .addOption(required(new Option("--to <url>", "the postgres:// URL; the schema there must be new or empty")))
    .addOption(settingFlag("dbSchema"))
    .addOption(settingFlag("dbTimeout"))
    .option("--json", `print the result as JSON (env: ${variableName("json")})`)
    .addHelpText(
      "after",
      "\nExample:\n  tailwater copy --from ./tailwater.db --to postgres://tailwater@db.example.com/events",
    )
    .action(copy);
}

async function copy(flags: CopyFlags): Promise<void> {
  const { copyToPostgres } = await import("../../store/backup/copy-to-postgres.js");
  const asJson = flags.json || isSwitchedOn(variableName("json"));
  const { dbConnections } = DEFAULT_BROKER_SETTINGS;
  const { target, rows } = await copyToPostgres({
    ...flags,
    dbConnections,
    now: Date.now,
    onProgress: progressPrinter(),
  });
  const summary = `${rows.messages} messages, ${rows.consumers} consumers and ${rows.bookmarks} positions`;
  console.log(asJson ? JSON.stringify({ rows }) : `Copied ${summary} to ${target}.`);
}

/** A terminal gets one line for each table, rewritten as it goes. A log gets a line for each tenth. */
function progressPrinter(): CopyOptions["onProgress"] {
  let lastStep = "";
  return ({ table, copied, total }) => {
    const line = `${table}: ${copied} of ${total} (${Math.floor((100 * copied) / total)}%)`;
    const step = `${table} ${Math.floor((10 * copied) / total)}`;
    if (process.stderr.isTTY) process.stderr.write(`\r${line}${copied === total ? "\n" : ""}`);
    else if (step !== lastStep) console.error(line);
    lastStep = step;
  };
}
