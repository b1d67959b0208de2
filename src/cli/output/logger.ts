import { type Logger, pino } from "pino";
import { messageOf } from "../../model/errors.js";
import type { LogSettings } from "../options/log-settings.js";
import { escapeControls } from "./escape.js";
import { redactor } from "./redaction.js";

type LogRecord = { level: string; stack?: string };

/** How far a chain of causes is followed. It may be a ring. */
const MAX_CAUSES = 5;

/** Writes warnings and errors to stderr, and the rest to stdout. No text that is logged shows any of `secrets`. */
export async function openLogger({ logLevel, logFormat }: LogSettings, secrets: readonly string[]): Promise<Logger> {
  const isReadable = ({ isTTY }: NodeJS.WriteStream): boolean =>
    logFormat === "pretty" || (logFormat === "auto" && isTTY);
  const [toStdout, toStderr] = await Promise.all(
    [process.stdout, process.stderr].map((stream) => (isReadable(stream) ? readableFormat(stream) : jsonFormat)),
  );
  // A full disk or a closed pipe costs log lines, and not the broker.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  const redact = redactor(secrets);
  const write = (line: string): void => {
    const record: LogRecord = JSON.parse(line, (_, value) => (typeof value === "string" ? redact(value) : value));
    if (record.level === "info") console.log("%s", toStdout?.(record));
    else console.error("%s", toStderr?.(record));
  };
  const formatters = { level: (level: string) => ({ level }) };
  return pino({ level: logLevel, timestamp: pino.stdTimeFunctions.isoTime, formatters }, { write });
}

/** Logs what a broker reports: a notice, which is text, or a fault. */
export function logReport(logger: Logger, reported: unknown): void {
  if (typeof reported === "string") logger.warn("%s", reported);
  else logger.error(fieldsOf(reported), "%s", messageOf(reported));
}

/** Node would print the error with all its properties, and not as an entry. */
export function exitOnFault(logger: Logger): void {
  process.on("uncaughtException", (error) => {
    // Even a silent broker says why it died.
    logger.level = "fatal";
    logger.fatal(fieldsOf(error), "%s", messageOf(error));
    process.exit(1);
  });
}

/** An error's other properties are left out, since libraries put their input there. */
function fieldsOf(error: unknown): { errorId?: string; stack: string } {
  const stacks: string[] = [];
  for (let link = error; link !== undefined && stacks.length < MAX_CAUSES; link = (link as Error | null)?.cause) {
    stacks.push((link instanceof Error && link.stack) || messageOf(link));
  }
  return { errorId: (error as { errorId?: string } | null)?.errorId, stack: stacks.join("\ncaused by: ") };
}

function jsonFormat(record: LogRecord): string {
  return escapeControls(JSON.stringify(record));
}

/** Only an entry's first line begins at the margin, so text with a line break in it cannot pass for another entry. */
async function readableFormat(stream: NodeJS.WriteStream): Promise<(record: LogRecord) => string> {
  const { prettyFactory } = await import("pino-pretty");
  const colorize = stream.isTTY === true && stream.hasColors();
  const prettify = prettyFactory({ colorize, hideObject: true, ignore: "pid,hostname", translateTime: "SYS:standard" });
  return ({ stack, ...record }) => {
    const escaped = Object.entries(record).map(([name, value]) => [name, escapeControls(String(value))]);
    const stackLines = stack?.split("\n").map((line) => `    ${escapeControls(line)}`) ?? [];
    return [prettify(Object.fromEntries(escaped)).trimEnd(), ...stackLines].join("\n");
  };
}
