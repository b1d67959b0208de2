import { isatty } from "node:tty";
import { Command } from "commander";
import { DEFAULT_BROKER_SETTINGS } from "../../../broker/settings.js";
import { badInput, quote } from "../../../model/errors.js";
import { plural } from "../../../model/text.js";
import type { Contents } from "../../../store/backup/verified-copy.js";
import { checkFilePath } from "../../../store/file-path.js";
import { looksLikeAddress } from "../../../store/postgres/connection/target.js";
import { flag, isSwitchedOn, text, variableName } from "../../options/flags.js";
import { printResult, toJsonLine, warn } from "../../output/output.js";

interface FileFlags {
  db: string;
  force?: boolean;
  json?: boolean;
}

export function backupCommand(): Command {
  return fileCommand("backup", "replace the file if it exists")
    .description("copy a SQLite log to one checked file, while its broker runs or not")
    .argument("<file>", "the file to write, or - for stdout")
    .addHelpText(
      "after",
      "\nExamples:\n  tailwater backup --db ./tailwater.db /backups/monday.db\n  tailwater backup - | gzip > monday.db.gz",
    )
    .action(async (file: string, flags: FileFlags) => {
      const { json, ...request } = readFlags(file, flags, "pg_dump");
      if (file === "-" && isatty(1)) throw badInput("A backup is not text. Send it to a file or a pipe.");
      const { runJob } = await import("./run-job.js");
      const contents = await runJob({ kind: "backup", ...request });
      if (file !== "-") await printResult({ json }, contents, `Backed up ${summary(contents)} to ${quote(file)}.`);
      else if (json) process.stderr.write(`${toJsonLine(contents)}\n`);
      else warn(`Backed up ${summary(contents)} to stdout.`);
    });
}

export function restoreCommand(): Command {
  return fileCommand("restore", "replace a database that is there, and keep it under another name")
    .description("check a backup, and put it in the place of a stopped broker's SQLite log")
    .argument("<file>", "the backup, or - for stdin")
    .option("--move", "use up the backup's file, so that its disk needs no room for a copy")
    .addHelpText("after", "\nExample:\n  tailwater restore --db ./tailwater.db --force /backups/monday.db")
    .action(async (file: string, flags: FileFlags & { move?: boolean }) => {
      const { json, ...request } = readFlags(file, flags, "pg_restore");
      if (file === "-" && isatty(0)) throw badInput("Send the backup to stdin, from a file or a pipe.");
      const { runJob } = await import("./run-job.js");
      const restored = await runJob({ kind: "restore", ...request, move: flags.move, now: Date.now() });
      const kept = restored.keptAs === null ? [] : [`The database that was there is now ${quote(restored.keptAs)}.`];
      await printResult({ json }, restored, `Restored ${summary(restored)} to ${quote(flags.db)}.`, ...kept);
    });
}

/** `--force` has no variable, so that a variable left set cannot cause a file to be replaced. */
function fileCommand(name: string, whatForceDoes: string): Command {
  return new Command(name)
    .addOption(flag("db", text("path"), DEFAULT_BROKER_SETTINGS.db, "the broker's SQLite file"))
    .option("--force", whatForceDoes)
    .option("--json", `print the result as JSON (env: ${variableName("json")})`);
}

function readFlags(file: string, flags: FileFlags, postgresTool: string): Required<FileFlags> & { file: string } {
  const { db, force = false, json = isSwitchedOn(variableName("json")) } = flags;
  checkFilePath(db, "--db");
  if (file !== "-") checkFilePath(file, "The backup's name");
  // The error quotes neither value, since a URL may contain a password.
  if (looksLikeAddress(db) || looksLikeAddress(file)) {
    throw badInput(
      `This works on SQLite files only. For Postgres use ${postgresTool}, as docs/guides/operations/backup.md shows.`,
    );
  }
  if (file === "") throw badInput("Give the name of a file, or - for a pipe.");
  if (file.endsWith("/")) throw badInput(`${quote(file)} names a folder. Give the name of a file.`);
  return { file, db, force, json };
}

function summary({ messages, head }: Contents): string {
  return `${plural(messages, "message")}, up to position ${head},`;
}
